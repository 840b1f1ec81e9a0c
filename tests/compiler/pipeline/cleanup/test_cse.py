from tests.compiler.pipeline.cleanup.bodies import body


def test_cse_reuses_an_outer_value_but_not_one_from_another_branch():
    text = """%c = arith.cmpi eq, %x, %n : index
    %outer = arith.addi %x, %n : index
    %r = scf.if %c -> (index) {
      %a = arith.addi %x, %n : index
      %b = arith.muli %a, %outer : index
      scf.yield %b : index
    } else {
      %b = arith.muli %outer, %outer : index
      scf.yield %b : index
    }"""
    after = "\n".join(body(text, "cse"))
    assert (after.count("arith.addi"), after.count("arith.muli")) == (1, 2)


def test_two_readings_of_the_clock_stay_two():
    text = "%a = pto.get_clock32 : i32\n%b = pto.get_clock32 : i32\n%r = arith.subi %b, %a : i32"
    assert "\n".join(body(text, "cse", type="i32")).count("get_clock32") == 2


def test_a_block_reuses_values_of_the_entry_block_only():
    text = """%c = arith.cmpi eq, %x, %n : index
    %first = arith.addi %x, %n : index
    cf.cond_br %c, ^side, ^end(%first : index)
    ^side:
      %square = arith.muli %x, %x : index
      cf.br ^end(%square : index)
    ^end(%given: index):
      %again = arith.addi %x, %n : index
      %other = arith.muli %x, %x : index
      %r = arith.subi %again, %other : index"""
    after = "\n".join(body(text, "cse"))
    assert (after.count("arith.addi"), after.count("arith.muli")) == (1, 2)
