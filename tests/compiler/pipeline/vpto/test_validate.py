import pytest

from tests.compiler.pipeline.vpto.lowering import ALL, LOAD, STORE, VPTO, source
from tests.support import codes


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (f"{ALL}\n{LOAD}\n{STORE}".replace("b32", "b16"), "mask-granularity"),
        (f"pto.vecscope {{ pto.vecscope {{ {ALL}\n{LOAD}\n{STORE} }} }}", "vector-scope"),
    ],
)
def test_what_the_vector_unit_cannot_run_is_refused(body, code):
    assert codes(source(body), **VPTO) == [code]


@pytest.mark.parametrize("limit", ["0 : i32", "4096 : i32", "32 : i64"])
def test_thread_limits_are_checked(limit):
    text = source("").replace("pto.kernel,", f"pto.simt_entry, pto.simt_max_threads = {limit},")
    assert codes(text, "a5", "pipeline", backend="vpto") == ["attribute-value"]
