import pytest

from tests.pto_ls.analysis.lints.marks import check, mark


@pytest.mark.parametrize(
    ("op", "address", "arch", "is_harmful"),
    [
        ("tneg", 4096, "a3", False),
        ("tneg", 3840, "a3", False),
        ("tneg", 4352, "a3", True),
        ("trecip", 4096, "a3", True),
        ("trecip", 4096, "a5", False),
        ("trecip", 8192, "a3", False),
    ],
)
def test_working_in_place(op, address, arch, is_harmful):
    check(
        f"""%a = at 4096 : !t
        %b = at {address} : !t
        fill %a : !t
        pto.{op} ins(%a : !t) outs(%b : !t) {mark("overlapping-operands", is_harmful)}""",
        arch,
    )
