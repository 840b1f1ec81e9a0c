import pytest

import pto_ls
from compiler.pipeline.options import Options
from pto_ls.api.validating import validate_program
from tests.compiler.pipeline.vpto.fusion.chains import OPTIONS, Chain, random_chain

SHAPE = 8, 64


def work(chain):
    return " ".join(name for name in chain.fused().split() if not name.endswith("_flag"))


def squared_plus_one(chain, shape=SHAPE, **more):
    x = chain.load(0, shape, **more)
    square = chain.op("tmul", x, x, into=1)
    return square, chain.op("tadds", square, 1.0, into=2)


def test_a_chain_loads_and_stores_once():
    chain = Chain()
    chain.store(squared_plus_one(chain)[1])
    assert work(chain) == "vecscope vlds vmul vadds vsts"


def test_rows_that_are_not_known_are_fused_too():
    chain = Chain()
    result = squared_plus_one(chain, valid=(chain.unknown(5), 64))[1]
    chain.store(chain.reduce("trowsum", result, 3))
    assert work(chain) == "vecscope vlds vmul vadds vcadd vsts"


def test_a_result_that_is_read_under_another_name_is_stored():
    chain = Chain()
    chain.store(squared_plus_one(chain)[1])
    chain.store(chain.tile(1, (4, 128)))
    assert work(chain) == "vecscope vlds vmul vsts vadds vsts"


def test_a_result_that_a_load_overwrites_is_not_stored():
    chain = Chain()
    chain.store(squared_plus_one(chain)[1])
    chain.store(chain.load(1, SHAPE))
    assert work(chain) == "vecscope vlds vmul vadds vsts"


def test_a_result_that_a_load_overwrites_in_part_is_stored():
    chain = Chain()
    square, result = squared_plus_one(chain)
    chain.store(result)
    chain.load(1, (4, 64))
    chain.store(square)
    assert work(chain).count("vsts") == 2


def test_a_result_that_the_next_trip_reads_is_stored():
    chain = Chain()
    carried = chain.load(1, SHAPE)
    chain.start_loop()
    chain.store(carried)
    chain.store(squared_plus_one(chain)[1])
    chain.lines.append("}")
    assert work(chain).count("vsts") == 2


def test_what_a_hand_written_instruction_may_read_is_stored():
    chain = Chain()
    chain.store(squared_plus_one(chain)[1])
    chain.parameters.append("%out: !pto.ptr<f32>")
    zero, address = chain.constant(0), chain.constant(16384, "i64")
    chain.lines += [
        f"%p = pto.castptr {address} : i64 -> !pto.ptr<f32, ub>",
        f"%x = pto.load_scalar %p[{zero}] : !pto.ptr<f32, ub> -> f32",
        f"pto.store_scalar %x, %out[{zero}] : !pto.ptr<f32>, f32",
    ]
    assert work(chain).count("vsts") == 2


def softmax(cols):
    chain = Chain()
    x = chain.load(0, (8, cols))
    shifted = chain.op("trowexpandsub", x, chain.reduce("trowmax", x, 1), into=2)
    powers = chain.op("texp", shifted, into=2)
    chain.store(chain.op("trowexpanddiv", powers, chain.reduce("trowsum", powers, 1), into=3))
    return chain


def test_a_softmax_of_short_rows_is_one_loop():
    names = [name for name in work(softmax(64)).split() if name != "vbitcast"]
    assert " ".join(names) == "vecscope vlds vcmax vdup vsub vexp vcadd vdup vdiv vsts"


def test_a_softmax_of_long_rows_has_a_barrier_after_each_reduction():
    names = work(softmax(512))
    assert (names.count("vecscope"), names.count("mem_bar")) == (1, 2)


def test_fused_loops_reach_llvm_ir():
    assert "vdup" in softmax(64).compiled(output="llvm")


def test_a_packed_value_loses_its_high_end_as_in_memory():
    chain = Chain()
    narrow = chain.convert(chain.load(0, SHAPE, "i32"), "i16", 1)
    chain.store(chain.convert(narrow, "f32", 2))
    assert work(chain).count("vsts") == 1


def test_a_read_of_other_rows_waits_for_the_whole_result():
    chain = Chain()
    result = squared_plus_one(chain)[1]
    chain.store(chain.op("tcolexpandmul", result, chain.tile(1, (1, 64)), into=3))
    assert "mem_bar" in work(chain)


def test_waits_stay_in_front_of_a_group_and_flags_go_behind_it():
    chain = Chain()
    first, second = chain.load(0, SHAPE), chain.load(1, SHAPE)
    total = chain.op("tadd", chain.op("tabs", first, into=2), second, into=3)
    chain.store(total)
    chain.store(chain.op("tneg", total, into=4))
    before, inside = chain.fused().split(" vecscope ")
    assert before.count("wait_flag") == 2
    assert inside.startswith("vlds vabs vlds vadd vsts vneg vsts set_flag")


@pytest.mark.parametrize("seed", range(12))
def test_random_chains_give_the_same_bits_and_do_not_race(seed):
    assert random_chain(seed).fused()


def test_a_fused_kernel_is_valid_against_its_source():
    options = Options("a5", output="vpto", op_fusion=True, **OPTIONS)
    (found,) = validate_program(pto_ls.parse(softmax(160).text, "a5"), options)
    assert found.same, found.message


def test_later_passes_take_fused_loops_and_the_ir_stays_valid():
    names = softmax(160).fused(verify=True, soft_post_update=True, memory_barriers=True)
    assert names.count("vecscope") == 1


def test_a_long_chain_is_cut_into_several_loops():
    chain = Chain()
    x = chain.load(0, SHAPE)
    for number in range(30):
        x = chain.op("tsubs", x, number + 1.5, into=0)
    chain.store(x)
    assert work(chain).count("vsts") == 2
