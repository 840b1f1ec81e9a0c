import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pto_ls
from tests.compiler.emit.llvm.harness import assert_assembles
from tests.compiler.simulator.tile_kernels import expand
from tests.compiler.templates.lowering import on_vector_core
from tests.support import kernel


def on_views(body, element="f32", **shapes):
    """Each view is a window of a buffer whose rows are three elements longer."""
    types = {"ping": f"!pto.tile_buf<vec, 4x16x{element}, valid=?x?>"}
    lines = [
        f"%{name} = pto.alloc_tile valid_row = %c4 valid_col = %c16 : {{ping}}"
        for name in ("ping", "sum")
    ]
    for name, shape in shapes.items():
        strides = np.cumprod([1, shape[-1] + 3, *shape[-2:0:-1]])[: len(shape)][::-1]
        sizes, steps, zero = (
            ", ".join(f"%c{n}" for n in each) for each in (shape, strides, [0] * len(shape))
        )
        spelled = "x".join(map(str, (*shape, element)))
        types[name] = f"!pto.partition_tensor_view<{spelled}>"
        lines.append(f"""%{name}_all = pto.make_tensor_view %{name}_gm, shape = [{sizes}], strides = [{steps}] : !pto.tensor_view<{spelled}>
            %{name} = pto.partition_view %{name}_all, offsets = [{zero}], sizes = [{sizes}] : !pto.tensor_view<{spelled}> -> {{{name}}}""")
    parameters = ", ".join(f"%{name}_gm: !pto.ptr<{element}>" for name in shapes)
    return on_vector_core(kernel(expand("\n".join([*lines, body]), types), parameters))


def as_vpto(text, output="vpto"):
    return pto_ls.compile(text, arch="a5", backend="vpto", sync="insert", output=output)


def both_leave(text, given):
    """What the source and its VPTO leave in the buffers, which must be the same."""
    wanted, found = ([array.copy() for array in given] for _ in range(2))
    pto_ls.run(pto_ls.parse(text, "a5"), "kernel", *wanted)
    assert pto_ls.run(pto_ls.parse(as_vpto(text), "a5"), "kernel", *found, races=True) == []
    for want, got in zip(wanted, found, strict=True):
        assert_array_equal(got, want)
    assert_assembles(as_vpto(text, "llvm"))
    return found


def check(body, **shapes):
    generator = np.random.default_rng(0)
    given = [generator.normal(size=(*s[:-1], s[-1] + 3)).astype("f4") for s in shapes.values()]
    found = both_leave(on_views(body, **shapes), given)
    return any((a != b).any() for a, b in zip(given, found, strict=True))


@pytest.mark.parametrize("shape", [(37,), (3, 5), (9, 40), (2, 5, 17)])
@pytest.mark.parametrize("op", ["tget(<>)", "tput(<>) {atomicType = #pto<atomic_type atomic_add>}"])
def test_a_view_of_any_size_goes_through_the_staging_tile(op, shape):
    operands = "%a, %b, buf(%ping) : {a}, {b}, {ping}"
    assert check("pto.comm." + op.replace("<>", operands), a=shape, b=shape)


@pytest.mark.parametrize(("op", "rows"), [("tbroadcast", 6), ("tscatter", 12), ("tgather", 12)])
def test_collectives(op, rows):
    operands = "%own, recv(%ping), group(%a, %b) : {own}, {ping}, {a}, {b}"
    body = f"pto.comm.{op}({operands}) {{root = 1 : i32}}"
    assert check(body, own=(rows, 20), a=(6, 20), b=(6, 20))


@pytest.mark.parametrize("how", ["sum", "min"])
def test_a_reduction_starts_with_the_root(how):
    body = f"""pto.comm.treduce(%own, %sum, recv(%ping), group(%a, %b, %d) : {{own}}, {{ping}}, {{ping}}, {{a}}, {{b}}, {{d}})
        {{reduceOp = #pto<reduce_op {how}>, root = 2 : i32}}"""
    assert check(body, **dict.fromkeys(["own", "a", "b", "d"], (6, 20)))


def test_a_prefetch_reads_all_of_its_view_and_changes_nothing():
    text = on_views("pto.tprefetch ins(<a>) outs(<ping>)", a=(9, 40))
    found = pto_ls.run(pto_ls.parse(as_vpto(text), "a5"), "kernel", np.ones((9, 43), "f4"))
    assert found.counts["pto.copy_gm_to_ubuf"] == 9
    assert found.written == []


@pytest.mark.parametrize(("last", "holds"), [(7, 1), (6, 0)])
def test_a_test_looks_at_every_word(last, holds):
    body = """%goal = arith.constant 7 : i32
        %holds = pto.comm.ttest(%a, %goal : {a}, i32) {cmp = #pto<wait_cmp ge>} -> i1
        %word = arith.extui %holds : i1 to i32
        pto.comm.tnotify(%b, %word : {b}, i32) {notifyOp = #pto<notify_op set>}"""
    given = [np.int32([[8, 9, 0, 0, 0], [9, last, 0, 0, 0]]), np.full(4, 5, np.int32)]
    assert both_leave(on_views(body, "i32", a=(2, 2), b=(1,)), given)[1][0] == holds


def test_a_wait_polls_until_another_block_notifies():
    body = """%block = pto.get_block_idx
        %number = arith.trunci %block : i64 to i32
        %is_second = arith.trunci %block : i64 to i1
        %one = arith.constant 1 : i32
        scf.if %is_second {
          pto.comm.tnotify(%a, %number : {a}, i32) {notifyOp = #pto<notify_op set>}
        } else {
          pto.comm.twait(%a, %one : {a}, i32) {cmp = #pto<wait_cmp eq>}
          %seen = pto.load_scalar %a_gm[%c0] : !pto.ptr<i32> -> i32
          pto.store_scalar %seen, %b_gm[%c0] : !pto.ptr<i32>, i32
        }"""
    text, (a, b) = on_views(body, "i32", a=(1,), b=(1,)), np.zeros((2, 4), np.int32)
    pto_ls.run(pto_ls.parse(as_vpto(text), "a5"), "kernel", a, b, blocks=2, step_limit=1000)
    assert b[0] == 1
    assert_assembles(as_vpto(text, "llvm"))


def test_a_notification_that_adds_is_refused():
    body = """%one = arith.constant 1 : i32
        pto.comm.tnotify(%a, %one : {a}, i32) {notifyOp = #pto<notify_op atomic_add>}"""
    with pytest.raises(pto_ls.CompileError, match=r"that adds.*emitc"):
        as_vpto(on_views(body, "i32", a=(1,)))
