import pytest

from tests.support import codes, kernel, round_trip

THREADS = "pto.section.simt<<<8, 2, 1>>> {\n  pto.trap\n}"
FUSED = "%r = pto.fusion_region {\n  pto.yield(%i) : (index) -> ()\n} : index"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (THREADS.replace("8", "-8"), ["attribute-value"]),
        (THREADS.replace("pto.trap", THREADS), ["misplaced-op"]),
        (FUSED.replace("} : index", "} : i32"), ["signature-mismatch"]),
        ("%r = pto.fusion_region {\n  pto.trap\n} : index", ["invalid-region"]),
        ("pto.section.cube {\n  pto.yield() : () -> ()\n}", ["misplaced-op"]),
    ],
)
def test_rules(body, expected):
    assert codes(kernel(body, "%i: index")) == expected


def test_a_thread_function_launches_no_threads():
    assert codes(kernel(THREADS, attributes="pto.simt_entry")) == ["misplaced-op"]


@pytest.mark.parametrize(
    ("body", "printed"),
    [(THREADS, "pto.section.simt<<<8, 2, 1>>> {"), (FUSED, "pto.yield(%arg0) : (index) -> ()")],
)
def test_printing(body, printed):
    assert printed in round_trip(kernel(body, "%i: index"))
