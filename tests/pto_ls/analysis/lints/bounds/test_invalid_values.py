import pytest

from tests.pto_ls.analysis.lints.marks import check

RING = "!pto.multi_tile_buf<!t, count=2>"
STATEMENTS = [
    (
        "%q = arith.divsi %n, %left : index\n%y = pto.load_scalar %p[%q] : !pto.ptr<f32> -> f32",
        "invalid-value",
        3,
    ),
    ("%y = pto.load_scalar %p[%left] : !pto.ptr<f32> -> f32", "out-of-bounds", 4),
    (f"%slot = pto.multi_tile_get %ring[%i] : {RING} -> !t", "out-of-bounds", 2),
    ("pto.tsetval ins(%left, %x : index, f32) outs(%a : !t)", "out-of-bounds", 4),
]


@pytest.mark.parametrize(("statement", "code", "trips"), STATEMENTS)
@pytest.mark.parametrize("is_faulty", [False, True])
def test_one_trip_too_many(statement, code, trips, is_faulty):
    first, newline, rest = statement.partition("\n")
    marked = first + f" // <- {code}" * is_faulty + newline + rest
    check(f"""%a = at 0 : !t
        %ring = pto.alloc_multi_tile addr = #8192:i64 : {RING}
        scf.for %i = #0 to #{trips + is_faulty} step #1 {{
          %left = arith.subi #3, %i : index
          {marked}
        }}""")


def test_an_event_id_must_be_one_that_the_chip_has():
    check("""scf.for %i = #0 to #9 step #1 {
          pto.set_flag_dyn[<PIPE_V>, <PIPE_S>, %i] // <- invalid-value
          pto.wait_flag_dyn[<PIPE_V>, <PIPE_S>, %i] // <- invalid-value
        }""")


def test_a_declared_tile_needs_an_address():
    check("%a = pto.declare_tile -> !t\nfill %a : !t // <- invalid-value")
