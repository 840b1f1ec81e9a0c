from tests.compiler.pipeline.cleanup.bodies import body


def test_a_loop_of_one_trip_and_a_known_branch_dissolve():
    text = """%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%acc = %x) -> (index) {
      %first = arith.cmpi eq, %i, %c0 : index
      %v = scf.if %first -> (index) { scf.yield %n : index } else { scf.yield %acc : index }
      scf.yield %v : index
    }"""
    assert body(text, "canonicalize") == ["return %arg1 : index"]


def test_a_value_that_a_loop_only_passes_on_is_not_carried():
    text = """%c1 = arith.constant 1 : index
    %same, %r = scf.for %i = %c1 to %n step %c1 iter_args(%a = %x, %b = %x) -> (index, index) {
      %sum = arith.addi %a, %b : index
      scf.yield %a, %sum : index, index
    }"""
    assert "iter_args(%arg3 = %arg0) -> (index)" in body(text, "canonicalize")[1]


def test_a_loop_of_no_trips_gives_what_it_was_given():
    text = """%c1 = arith.constant 1 : index
    %r = scf.for %i = %n to %n step %c1 iter_args(%acc = %x) -> (index) { scf.yield %i : index }"""
    assert body(text, "canonicalize") == ["return %arg0 : index"]
