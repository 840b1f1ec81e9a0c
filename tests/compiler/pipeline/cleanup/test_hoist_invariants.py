from tests.compiler.pipeline.cleanup.bodies import body


def test_invariants_leave_a_loop_but_a_guarded_division_stays():
    text = """%c1 = arith.constant 1 : index
    %r = scf.for %i = %c1 to %n step %c1 iter_args(%acc = %x) -> (index) {
      %square = arith.muli %x, %x : index
      %share = arith.divsi %square, %n : index
      scf.yield %share : index
    }"""
    ops = [line.split()[2] for line in body(text, "loop-invariant-code-motion")[:4]]
    assert ops == ["arith.constant", "arith.muli", "scf.for", "arith.divsi"]
