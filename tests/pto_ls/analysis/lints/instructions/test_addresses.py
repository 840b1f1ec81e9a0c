import pytest

from tests.pto_ls.analysis.lints.instructions.kernels import P, check, simulated


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("fetch @48, 32L, 1L, 0L //", "misaligned-access"),
        ("fetch @0, 40L, 2L, 48L //", "misaligned-access"),
        ("fetch @262112, 64L, 1L, 0L //", "out-of-bounds"),
        ("fetch @0, 64L, 3L, 131072L //", "out-of-bounds"),
        ("fetch @0, 32L, 70000L, 0L //", "field-overflow"),
        ("fetch @0, 32L, 2L, -32L //", "out-of-bounds field-overflow"),
        ("SCOPE\nLOOP 40 by 4\nstore %one, @0[%i], %few //\n} }", "misaligned-access"),
        ("SCOPE\nLOOP 65600 by 64\nstore %one, @0[%i], %few //\n} }", "out-of-bounds"),
        ("SCOPE\n%v = load @0[3] //\nstore %v, @512[0], %all }", "misaligned-access"),
        (f"pto.store %x, @262144[0] : {P}, f32 //", "out-of-bounds"),
    ],
)
def test_the_check_reports_what_a_run_does(body, code):
    marked = body.replace("//", " ".join(f"// <- {each}" for each in code.split()))
    check(marked)
    assert code.split()[0] in simulated(marked)


@pytest.mark.parametrize(
    "body",
    [
        "fetch @32, 40L, 3L, 40L",
        "fetch @0, 40L, 1L, 7L",
        "fetch @262112, 32L, 1L, 0L",
        'SCOPE\n%v = load @0[3] {dist = "BRC_B32"}\nstore %v, @512[0], %all }',
        "SCOPE\nstore %one, @262112[0], %few }",
    ],
)
def test_what_the_instruction_can_take_is_quiet(body):
    check(body)
    assert not simulated(body)


def test_the_witness_names_the_trip():
    (found,) = check("SCOPE\nLOOP 40 by 4\nstore %one, @0[%i], %few // <- misaligned-access\n} }")
    assert found.message == (
        "this writes from byte 16 of UB on (on the second trip, %i = 4), but `pto.vsts` needs a "
        "multiple of 32, such as 0 or 32"
    )
