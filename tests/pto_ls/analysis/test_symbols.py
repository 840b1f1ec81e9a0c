from compiler.frontend.document import Document
from pto_ls.analysis.symbols import function_names, symbols
from tests.support import example


def shown(found):
    return [(symbol.name, symbol.detail, *shown(symbol.children)) for symbol in found]


def test_the_outline_has_aliases_functions_loops_and_tiles_but_no_location():
    *aliases, module = shown(symbols(Document(example("add") + '#here = loc("a.py":1:1)')))
    assert [name for name, _ in aliases] == ["!tile", "!window", "!tensor"]
    _, _, (name, _, *inside) = module
    assert name == "add"
    assert inside == [
        ("%left", "vec, 16x256xf32"),
        ("%right", "vec, 16x256xf32"),
        ("scf.for", "%row"),
    ]


def test_functions_are_found_without_parsing():
    text = "// func.func @old\n  func.func private @new("
    assert [(name, text[slice(*span)]) for name, span in function_names(text)] == [("new", "@new")]
