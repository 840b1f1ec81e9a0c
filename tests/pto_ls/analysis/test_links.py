from compiler.frontend.document import Document
from pto_ls.analysis.links import source_links
from tests.support import kernel


def test_a_location_links_to_its_line_also_through_an_alias():
    text = kernel('pto.barrier <PIPE_V> loc("a.py":3:1)\npto.barrier <PIPE_V> loc(#b)')
    text += '#b = loc("b.py":7:2)\n#nowhere = loc(unknown)'
    links = {text[slice(*span)]: (to.file, to.line) for span, to in source_links(Document(text))}
    assert links == {
        'loc("a.py":3:1)': ("a.py", 3),
        "loc(#b)": ("b.py", 7),
        'loc("b.py":7:2)': ("b.py", 7),
    }
