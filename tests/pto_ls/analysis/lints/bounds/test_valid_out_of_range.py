import pytest

from compiler.diagnostics import apply_edits
from tests.pto_ls.analysis.lints.marks import check, lint, source


def countdown(use="fill %t : !ragged", upper="#64", mark=""):
    return f"""
        scf.for %row = #0 to {upper} step #16 {{
          %left = arith.subi #40, %row : index
          %rows = arith.minsi %left, #16 : index
          %t = pto.alloc_tile valid_row = %rows : !ragged {mark}
          {use}
        }}"""


def test_a_negative_extent_names_its_trip_and_the_fix_ends_the_loop():
    body = countdown(mark="// <- valid-out-of-range")
    [found] = check(body)
    assert "`%rows` is -8 (on the last trip, %row = 48)" in found.message
    assert lint(apply_edits(source(body), found.fixes[0].edits)) == []


@pytest.mark.parametrize("condition", ["sgt, %left, #0", "slt, %row, %n"])
def test_a_guard_that_may_keep_the_faulty_trip_away_is_respected(condition):
    check(countdown(f"%ok = arith.cmpi {condition} : index\nscf.if %ok {{ fill %t : !ragged }}"))


def test_a_guard_that_does_not_depend_on_the_trip_hides_nothing():
    check(countdown("scf.if %maybe { fill %t : !ragged }", mark="// <- valid-out-of-range"))


def test_a_loop_of_unknown_length_has_no_last_trip():
    check(countdown(upper="%n"))


def test_a_carried_count_is_followed_over_the_trips_that_are_left_out():
    [found] = check("""
        %r = scf.for %i = #0 to #1000 step #1 iter_args(%left = #15000) -> index {
          %rows = arith.minsi %left, #16 : index
          %t = pto.alloc_tile valid_row = %rows : !ragged // <- valid-out-of-range
          fill %t : !ragged
          %next = arith.subi %left, #16 : index
          scf.yield %next : index
        }""")
    assert "is -984 (on the last trip, %i = 999)" in found.message


def test_ranges_that_only_seem_to_overflow_give_no_warning():
    check("""
        scf.for %i = #0 to #100 step #1 {
          %end = arith.addi %i, #16 : index
          %rows = arith.subi %end, %i : index
          %t = pto.alloc_tile valid_row = %rows : !ragged
          fill %t : !ragged
        }""")


def test_set_validshape_replaces_the_extent():
    check("""
        %t = pto.alloc_tile valid_row = #99 valid_col = #64 : !open
        scf.for %rows = #15 to #18 step #1 {
          pto.set_validshape %t, %rows, #64 : !open // <- valid-out-of-range
          fill %t : !open
        }""")
