import pto_ls
from compiler.dialect.registry import all_ops
from compiler.frontend.document import PROGRAM_DIVIDER
from pto_ls.analysis.checks.reading import effective_choices, read
from pto_ls.analysis.views.compiled import compiled_view
from pto_ls.analysis.views.memory_map import functions_of, memory_map
from pto_ls.analysis.views.write_flags import flag_edits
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


REGISTERS = kernel(
    'pto.vecscope {\n%m = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>\n}',
    attributes="pto.kernel_kind = #pto.kernel_kind<vector>",
)
THREE = PROGRAM_DIVIDER.join([example("add"), example("softmax"), REGISTERS])


def test_each_program_gets_its_own_options():
    reading = read(THREE, [])
    assert [(o.level, o.backend, o.sync) for o in reading.options] == [
        ("level2", None, "insert"),
        ("level3", None, "insert"),
        ("level2", "vpto", "manual"),
    ]
    assert [program.arch.name for program in reading.document.programs] == ["a5", "a3", "a5"]
    assert pto_ls.check(THREE) == []


def test_an_inferred_arch_follows_its_program_through_an_edit():
    shorter = PROGRAM_DIVIDER.join([REGISTERS, kernel(""), kernel("")])
    reading = read(shorter, [], read(THREE, []))
    assert [program.arch.name for program in reading.document.programs] == ["a5", "a3", "a3"]


def test_views_compile_each_program_with_its_own_options():
    reading = read(PROGRAM_DIVIDER.join([example("add"), example("softmax")]), [])
    assert compiled_view(reading, "cpp").text.count("TLOAD") == 3
    for function in functions_of(reading.document):
        assert not isinstance(memory_map(reading, function), str)
    assert {edit.span.start > len(example("add")) for edit in flag_edits(reading)} == {True, False}


def test_an_op_that_is_being_typed_changes_no_option():
    wanted = read(kernel(""), []).options
    names = [name for name, spec in all_ops().items() if spec.level == "tile"]
    prefixes = {name[:length] for name in names for length in range(3, len(name))}
    # Guessing a name is slow, so only the prefixes that start another level's op are tried.
    others = [name for name, spec in all_ops().items() if spec.level in ("vpto", "vmi")]
    for typed in (p for p in sorted(prefixes) if any(name.startswith(p) for name in others)):
        if typed not in names:
            assert read(kernel(typed), []).options == wanted, typed


def test_a_mistake_in_the_only_vpto_op_keeps_the_back_end():
    (options,) = read(kernel("%x = pto.vadd %a, %b"), []).options
    assert options.backend == "vpto"


def test_ops_declare_the_back_end_and_the_chip_that_they_need():
    def chosen(line):
        choices = effective_choices(read(kernel(line), []))
        return choices["arch"][1], choices["backend"][0]

    assert chosen('pto.dsb "ALL"') == ("the default", "emitc")
    assert chosen("pto.ub.set_mask_norm") == ("the default", "vpto")
    assert chosen("pto.tdump ins(%t") == ("its VPTO or VMI ops", "vpto")
