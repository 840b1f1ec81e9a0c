"""Mixed kernels give the same numbers as VPTO, with no race and no flag left set."""

import random
import re
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pto_ls
from tests.compiler.emit.llvm.harness import assert_assembles
from tests.compiler.simulator.tile_kernels import NZ, ZN, expand, numbers, zeros

MOST_ENTRIES = 11
TYPES = {
    "mat": f"!pto.tile_buf<mat, 32x32xf16, {NZ}>",
    "left": f"!pto.tile_buf<left, 32x32xf16, {NZ}>",
    "right": f"!pto.tile_buf<right, 32x32xf16, {ZN}>",
    "acc": f"!pto.tile_buf<acc, 32x32xf32, {NZ}, fractal=1024>",
}
TO_VECTOR, TO_CUBE, BOTH_WAYS = 1, 2, 3


class Queue(NamedTuple):
    direction: int
    split: int = 0
    slots: int = 2
    in_gm: bool = False
    frees_last: bool = True
    popped: str = "f32"

    @property
    def part(self):
        return [(32, 32), (16, 32), (32, 16)][self.split]


def window(name, view, row, col, shape, element):
    return f"""%{name} = pto.partition_view {view}, offsets = [{row}, {col}], sizes = [%c{shape[0]}, %c{shape[1]}]
        : !pto.tensor_view<?x?x{element}> -> {{{name}}}"""


def free(queue):
    text = f"pto.tfree(%q : !pto.pipe) {{split = {queue.split}}}"
    if queue.frees_last:
        return text
    return f"""%next = arith.addi %i, %c1 : index
        %goes_on = arith.cmpi slt, %next, %n : index
        scf.if %goes_on {{
          {text}
        }}"""


def push(queue, tile):
    return f"pto.tpush(%{tile}, %q : {{{tile}}}, !pto.pipe) {{split = {queue.split}}}"


def pop(queue, tile):
    return f"""%{tile} = pto.declare_tile -> {{{tile}}}
        pto.tpop(%{tile}, %q : {{{tile}}}, !pto.pipe) {{split = {queue.split}}}"""


def cube_body(queue):
    """Squares each matrix, which it loads or pops, and stores or pushes the square."""
    loads = f"""{window("whole", "%in", "%row", "%c0", (32, 32), "f16")}
        %mat = pto.alloc_tile : {{mat}}
        pto.tload ins(<whole>) outs(<mat>)"""
    stores = f"""{window("square", "%out", "%row", "%c0", (32, 32), "f32")}
        pto.tstore ins(<acc>) outs(<square>)"""
    return f"""{loads if queue.direction == TO_VECTOR else pop(queue, "mat")}
        %left = pto.alloc_tile : {{left}}
        %right = pto.alloc_tile : {{right}}
        %acc = pto.alloc_tile : {{acc}}
        pto.tmov ins(<mat>) outs(<left>)
        pto.tmov ins(<mat>) outs(<right>)
        {"" if queue.direction == TO_VECTOR else free(queue)}
        pto.tmatmul ins(<left right>) outs(<acc>)
        {stores if queue.direction == TO_CUBE else push(queue, "acc")}"""


def vector_body(queue):
    """Pushes its part of each matrix, or pops and stores its part of each square, or both."""
    corner = [("%row", "%c0"), ("%lower", "%c0"), ("%row", "%shift")][queue.split]
    place = """%core = pto.get_subblock_idx
        %number = arith.index_cast %core : i64 to index
        %shift = arith.muli %number, %c16 : index
        %lower = arith.addi %row, %shift : index"""
    boxing = f"""%boxed = pto.alloc_tile : {{boxed}}
        pto.tmov ins(<rows>) outs(<boxed>)
        {push(queue, "boxed")}"""
    sends = f"""{window("source", "%in", *corner, queue.part, "f16")}
        %rows = pto.alloc_tile : {{rows}}
        pto.tload ins(<source>) outs(<rows>)
        {push(queue, "rows") if queue.in_gm else boxing}"""
    receives = f"""{pop(queue, "entry")}
        {window("target", "%out", *corner, queue.part, queue.popped)}
        pto.tstore ins(<entry>) outs(<target>)
        {free(queue)}"""
    steps = (
        (place, queue.split),
        (sends, queue.direction & TO_CUBE),
        (receives, queue.direction & 1),
    )
    return "\n".join(step for step, is_taken in steps if is_taken)


def setup(queue, kind):
    lines, buffers = [], []
    for way, space, consumer in ((TO_VECTOR, "vec", "vector"), (TO_CUBE, "mat", "cube")):
        if queue.direction & way:
            reserve = (
                f"size = {4096 * queue.slots}, location = #pto.address_space<{space}>, auto = true"
            )
            lines.append(
                f'%{space}_slots = pto.reserve_buffer {{name = "{space}", {reserve}}} -> i32'
                if kind == consumer
                else f'%{space}_slots = pto.import_reserved_buffer {{name = "{space}", peer_func = @{consumer}}} -> i32'
            )
            buffers.append(f"%{space}_slots : i32")
    route, memory = ("l2g2l", ["%fifo : !pto.ptr<f32>"]) if queue.in_gm else ("l2l", [])
    settings = f"dir_mask = {queue.direction}, slot_size = 4096, slot_num = {queue.slots}"
    operands = ", ".join(memory + buffers)
    return "\n".join(
        [*lines, f"%q = pto.initialize_{route}_pipe {{{settings}}}({operands}) -> !pto.pipe"]
    )


def mixed_kernel(queue, edit=lambda text: text):
    part = "x".join(map(str, queue.part))
    types = {
        **TYPES,
        "rows": f"!pto.tile_buf<vec, {part}xf16>",
        "boxed": f"!pto.tile_buf<vec, {part}xf16, {NZ}>",
        "entry": f"!pto.tile_buf<vec, {part}x{queue.popped}>",
        "whole": "!pto.partition_tensor_view<32x32xf16>",
        "square": "!pto.partition_tensor_view<32x32xf32>",
        "source": f"!pto.partition_tensor_view<{part}xf16>",
        "target": f"!pto.partition_tensor_view<{part}x{queue.popped}>",
    }
    text, rows = "", f"%c{32 * MOST_ENTRIES}"
    for kind, body in (("cube", cube_body(queue)), ("vector", vector_body(queue))):
        loop = f"""{setup(queue, kind)}
            %in = pto.make_tensor_view %x, shape = [{rows}, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?xf16>
            %out = pto.make_tensor_view %y, shape = [{rows}, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?x{queue.popped}>
            scf.for %i = %c0 to %n step %c1 {{
              %row = arith.muli %i, %c32 : index
              {body}
            }}"""
        text += f"""func.func @{kind}(%x: !pto.ptr<f16>, %y: !pto.ptr<{queue.popped}>, %fifo: !pto.ptr<f32>, %n: index)
            attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{
            {expand(edit(loop), types)}
            return
        }}\n"""
    return text


X = numbers(32 * MOST_ENTRIES, 32, np.float16)
SQUARES = np.vstack([m @ m for m in X.astype(np.float32).reshape(-1, 32, 32)])


def as_vpto(text, output="vpto"):
    return pto_ls.compile(text, arch="a5", backend="vpto", sync="insert", output=output)


def result_of(text, entries, dtype=np.float32, **options):
    y, fifo = np.zeros(SQUARES.shape, dtype), zeros(8, 1024)
    found = pto_ls.run(pto_ls.parse(text, "a5"), "cube", X, y, fifo, entries, **options)
    assert found == []
    assert found.counts["pto.set_intra_block"] == found.counts["pto.wait_intra_block"]
    return y


def assert_squares(text, *counts):
    lowered = as_vpto(text)
    for entries in counts:
        found = result_of(lowered, entries, races=True)
        assert_array_equal(found[: 32 * entries], SQUARES[: 32 * entries])
        assert not found[32 * entries :].any()
    return found


@pytest.mark.parametrize("seed", range(18))
def test_random_queues(seed):
    chance, direction = random.Random(seed), seed % 3 + 1
    in_gm = direction != BOTH_WAYS and seed >= 9
    slots, frees_last = chance.choice([1, 2, 3, 4, 6, 8]), chance.random() < 0.7
    text = mixed_kernel(Queue(direction, seed // 3 % 3, slots, in_gm, frees_last))
    entries = chance.randint(slots + 1, MOST_ENTRIES)
    found = assert_squares(text, chance.randint(0, slots), entries)
    assert_array_equal(found, result_of(text, entries))


def test_five_slots_are_not_overrun_though_credits_come_in_twos():
    assert_squares(mixed_kernel(Queue(TO_VECTOR, slots=5)), 5, 6, MOST_ENTRIES)


def test_a_tile_that_is_declared_once_moves_from_slot_to_slot():
    def hoisted(text):
        declaration = "%entry = pto.declare_tile -> {entry}"
        return declaration + "\n" + text.replace(declaration, "") if declaration in text else text

    assert_squares(mixed_kernel(Queue(TO_VECTOR, split=1), hoisted), 5)


def test_flags_and_pipes_are_those_of_the_library():
    vector, cube = as_vpto(mixed_kernel(Queue(BOTH_WAYS, split=1))).split("func.func")[1:]

    def flags(text):
        return set(re.findall(r"pto\.(set|wait)_intra_block <PIPE_(\w+)>, (\d+)", text))

    own = [("wait", "V", 0), ("set", "V", 1), ("set", "MTE3", 2), ("wait", "MTE3", 3)]
    assert flags(vector) == {(verb, pipe, str(flag)) for verb, pipe, flag in own}
    own = [("set", "FIX", 0), ("wait", "FIX", 1), ("wait", "MTE1", 2), ("set", "MTE1", 3)]
    assert flags(cube) == {(v, p, str(flag + core)) for v, p, flag in own for core in (0, 16)}


def test_a_mixed_kernel_reaches_llvm():
    modules = as_vpto(mixed_kernel(Queue(BOTH_WAYS)), "llvm").split("; ModuleID")[1:]
    assert len(modules) == 2
    for module in modules:
        assert "SET.INTRA.BLOCK" in module
        assert_assembles("; ModuleID" + module)


@pytest.mark.parametrize(
    ("quant", "element", "dtype"),
    [
        ("f32_f16", "f16", np.float16),
        ("qf322b8_pre_scalar", "si8", np.int8),
        ("qf322b8_pre_scalar", "ui8", np.uint8),
    ],
)
def test_the_fixpipe_converts_entries(quant, element, dtype):
    epilogue = f"#pto.acc_push_epilogue<layout = nz2nd, quant = {quant}, relu = normal_relu>"
    scale = "%scale = arith.constant 0.5 : f32\npto.set_quant_scalar(%scale : f32) {id = 0}\n"

    def by_id(text):
        side = "aic" if "tpush" in text else "aiv"
        setup = f"""pto.{side}_initialize_pipe {{id = 0, dir_mask = 1, slot_size = 4096, slot_num = 2,
            nosplit = true, acc_push_epilogue = {epilogue}}}(c2v_consumer_buf = %vec_slots : i32)"""
        for old, new in [
            (r"%q = .*", setup),
            (r"pto.tpush.*", scale * ("scalar" in quant) + "pto.tpush_to_aiv(<acc>) {split = 0}"),
            (r"pto.declare_tile.*\n.*", "pto.tpop_from_aic {split = 0} -> {entry}"),
            (r"pto.tfree.*", "pto.tfree_from_aic {split = 0}"),
        ]:
            text = re.sub(old, new, text)
        return text

    text = mixed_kernel(Queue(TO_VECTOR, popped=element), by_id)
    wanted = result_of(text, 3, dtype)
    assert wanted.any()
    assert_array_equal(result_of(as_vpto(text), 3, dtype, races=True), wanted)


@pytest.mark.parametrize("split", [0, 1, 2])
def test_entries_may_be_views_of_slots_in_global_memory(split):
    queue = Queue(TO_VECTOR, split)
    rows, cols = queue.part

    def by_views(text):
        is_cube = "tpush" in text
        shape = (32, 32) if is_cube else (rows, cols)
        slot = f"!pto.tensor_view<{shape[0]}x{shape[1]}xf32>"
        part = "{square}" if is_cube else "{target}"
        cut = f"%part = pto.partition_view %e, offsets = [%c0, %c0], sizes = [%c{shape[0]}, %c{shape[1]}] : {slot} -> {part}"
        how = f"{{split = {split}}}"
        setup = f"""%slots = pto.make_tensor_view %fifo, shape = [%c{shape[0]}, %c{shape[1]}], strides = [%c32, %c1] : {slot}
            pto.{"aic" if is_cube else "aiv"}_initialize_pipe {{dir_mask = 1, slot_size = 4096, slot_num = 2}}(gm_slot_tensor = %slots : {slot})"""
        fills = f"""%e = pto.talloc_to_aiv {how} -> {slot}
            {cut}
            pto.tstore ins(<acc>) outs(%part : {part})
            pto.tpush_to_aiv(%e : {slot}) {how}"""
        loads = f"""pto.alloc_tile : {{entry}}
            %e = pto.tpop_from_aic {how} -> {slot}
            {cut}
            pto.tload ins(%part : {part}) outs(<entry>)"""
        for old, new in [
            (r"%vec_slots = .*\n.*", setup),
            (r"pto.tpush\(.*", fills),
            (r"pto.declare_tile.*\n.*", loads),
            (r"pto.tfree.*", f"pto.tfree_from_aic(%e : {slot}) {how}"),
        ]:
            text = re.sub(old, new, text)
        return text

    y, lowered = zeros(*SQUARES.shape), pto_ls.parse(as_vpto(mixed_kernel(queue, by_views)), "a5")
    assert pto_ls.run(lowered, "cube+vector", X, y, zeros(2, 1024), MOST_ENTRIES) == []
    assert_array_equal(y, SQUARES)


def test_a_push_against_the_direction_of_its_queue_is_refused():
    def reversed_(text):
        return text.replace("dir_mask = 1", "dir_mask = 2")

    with pytest.raises(pto_ls.CompileError, match="its queue runs from vector to cube"):
        as_vpto(mixed_kernel(Queue(TO_VECTOR), reversed_))


@pytest.mark.parametrize("split", [0, 1])
def test_a_kernel_may_call_the_functions_of_both_cores(split):
    types = "!pto.ptr<f16>, !pto.ptr<f32>, !pto.ptr<f32>, index"
    text = f"""func.func @both(%x: !pto.ptr<f16>, %y: !pto.ptr<f32>, %fifo: !pto.ptr<f32>, %n: index) attributes {{pto.entry}} {{
        func.call @cube(%x, %y, %fifo, %n) : ({types}) -> ()
        func.call @vector(%x, %y, %fifo, %n) : ({types}) -> ()
        return
    }}\n""" + mixed_kernel(Queue(BOTH_WAYS, split)).replace("func.func", "func.func private")
    y = zeros(*SQUARES.shape)
    assert pto_ls.run(pto_ls.parse(as_vpto(text), "a5"), "both", X, y, zeros(1, 8), 3) == []
    assert_array_equal(y[:96], SQUARES[:96])
    assert as_vpto(text, "llvm").count("define void @both_mix_ai") == 2


@pytest.mark.parametrize(
    ("split", "in_gm", "pushed", "first", "second"),
    [
        (0, False, (20, 24), (20, 24), (20, 24)),
        (1, False, (20, 24), (10, 24), (10, 24)),
        (0, True, (19, 21), (19, 21), (19, 21)),
        (2, True, (19, 22), (19, 11), (19, 11)),
        (3, True, (19, 21), (10, 21), (9, 21)),
        (4, True, (19, 21), (19, 11), (19, 10)),
    ],
)
def test_only_the_valid_part_travels(split, in_gm, pushed, first, second):
    queue = Queue(TO_VECTOR, split and (split - 1) % 2 + 1, in_gm=in_gm)
    acc = TYPES["acc"].replace("xf32", "xf32, valid=?x?")
    entry = f"!pto.tile_buf<vec, {queue.part[0]}x{queue.part[1]}xf32, valid=?x?>"
    resize = "pto.set_validshape %acc, %c{}, %c{} : {{acc}}\n".format
    choice = (
        "%is_first = arith.cmpi eq, %number, %c0 : index"
        if split
        else "%is_first = arith.constant true"
    )
    sizing = f"""{choice}
        %height = arith.select %is_first, %c{first[0]}, %c{second[0]} : index
        %width = arith.select %is_first, %c{first[1]}, %c{second[1]} : index
        pto.set_validshape %entry, %height, %width : {{entry}}\n"""

    def sized(text):
        text = text.replace(
            "alloc_tile : {acc}", "alloc_tile valid_row = %c32 valid_col = %c32 : {acc}"
        )
        text = text.replace("pto.tpush", resize(*pushed) + "pto.tpush")
        text = text.replace("pto.tpop", sizing + "pto.tpop").replace("{acc}", acc)
        return re.sub(r"split = \d", f"split = {split}", text).replace("{entry}", entry)

    text = mixed_kernel(queue, lambda text: sized(text).replace("(<entry>)", f"(%entry : {entry})"))
    text = text.replace(f"%acc : {TYPES['acc']}", f"%acc : {acc}")
    wanted = result_of(text, 3)
    assert_array_equal(wanted[: first[0], : first[1]], SQUARES[: first[0], : first[1]])
    assert_array_equal(result_of(as_vpto(text), 3, races=True), wanted)
