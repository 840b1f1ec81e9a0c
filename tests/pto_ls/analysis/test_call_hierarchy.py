from pto_ls.analysis.call_hierarchy import calls, function_at
from tests.support import at_cursor, kernel


def test_a_call_joins_its_function_to_the_one_that_it_names():
    body = "call @fa$0r() : () -> ()\ncall @missing() : () -> ()"
    document, offset = at_cursor("func.func private @far()\n" + kernel(body))
    ((caller, callee, span),) = calls(document)
    assert (caller.symbol, document.text[slice(*span)]) == ("kernel", "@far")
    assert callee is function_at(document, offset)
