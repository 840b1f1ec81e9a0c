from pto_ls.analysis.checks.reading import effective_choices, read
from pto_ls.configuration import Layer
from tests.support import example, kernel


def test_a_file_says_what_it_needs():
    def chosen(text, *layers):
        return [value for value, _ in effective_choices(read(text, layers)).values()]

    assert chosen(example("softmax")) == ["a2a3", "level3", "emitc", "insert"]
    assert chosen(
        example("add").replace(
            "    return", "pto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]\nreturn"
        )
    ) == ["a5", "level2", "emitc", "manual"]
    assert chosen(kernel('%m = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>')) == [
        "a5",
        "level2",
        "vpto",
        "manual",
    ]
    assert chosen(example("softmax"), Layer("", {"level": "level1"}))[1] == "level1"
