"""Each op, or path, that the random programs do not reach gives the same numbers when lowered."""

import numpy as np
import pytest

import pto_ls
from tests.compiler.pipeline.vmi.random_programs import OUTPUT, Program, Vector, inputs
from tests.support import compiled


def assert_same_numbers(program, after=""):
    text = program.finished() + after
    lowered = compiled(text, "a5", passes=["vmi-to-vpto"])
    assert "pto.vmi." not in lowered
    outputs = [np.full(OUTPUT, 0xAB, np.uint8) for _ in range(2)]
    for source, output in zip((text, lowered), outputs, strict=True):
        assert not pto_ls.run(pto_ls.parse(source, arch="a5"), "kernel", inputs(0), output, 0)
    assert (outputs[0] != 0xAB).any()
    assert np.array_equal(*outputs)


class StoringEverything(Program):
    def store(self, name, type):
        where = f"{self.output(type)}[{self.number(0)}]"
        self.lines.append(f"pto.vmi.vstore {name}, {where} : {type}, {type.pointer}")

    def generic(self, name, result, *operands):
        names, types = (", ".join(map(str, column)) for column in zip(*operands, strict=True))
        return self.new(f'"pto.vmi.{name}"({names}) : ({types}) -> {result}'), result


@pytest.fixture
def p():
    return StoringEverything(3, laid_out=False)


def some_lanes(p, type):
    """A mask that depends on the data."""
    everywhere = p.op("create_mask", type.mask, (p.number(type.lanes), "index"))
    shifted = (
        p.new(f"pto.vmi.vload {p.input(type)}[{p.number(96)}] : {type.pointer} -> {type}"),
        type,
    )
    return p.op("vcmp", type.mask, p.load(type), shifted, everywhere, attributes='{cmp = "lt"}')


def descending(p, lanes, element="i32", start=255):
    scalar = element.lstrip("su")
    base = p.number(start, scalar), scalar
    return p.op("vci", Vector(lanes, element), base, attributes='{order = "DESC"}')


@pytest.mark.parametrize(("element", "index"), [("f32", "i32"), ("ui16", "ui16")])
def test_gather(p, element, index):
    type = Vector(200, element)
    operands = (p.input(type), type.pointer), descending(p, 200, index), some_lanes(p, type)
    p.vectors.append(p.op("vgather", type, *operands))
    assert_same_numbers(p)


def test_gather_by_bytes(p):
    type, lanes = Vector(100, "f32"), descending(p, 100)
    offsets = p.op("vshls", lanes[1], lanes, (p.number(2, "i16"), "i16"), some_lanes(p, type))
    p.vectors.append(p.op("vgatherb", type, (p.input(type), type.pointer), offsets, p.mask(type)))
    assert_same_numbers(p)


@pytest.mark.parametrize(
    ("element", "index"), [("f32", "i32"), ("f32", "ui16"), ("f16", "i16"), ("ui8", "ui16")]
)
def test_scatter(p, element, index):
    type = Vector(200, element)
    operands = p.load(type), (p.output(type), type.pointer), descending(p, 200, index)
    names, types = zip(*operands, some_lanes(p, type), strict=True)
    p.lines.append(f"pto.vmi.vscatter {', '.join(names)} : {', '.join(map(str, types))}")
    assert_same_numbers(p)


@pytest.mark.parametrize("name", ["masked_load", "expand_load"])
@pytest.mark.parametrize("lanes", [40, 200])
def test_loads_that_pass_lanes_through(p, name, lanes):
    type = Vector(lanes, "si32")
    operands = f"{p.input(type)}[{p.number(8)}], {some_lanes(p, type)[0]}, {p.load(type)[0]}"
    text = f"pto.vmi.{name} {operands} : {type.pointer}, {type.mask}, {type} -> {type}"
    p.vectors.append((p.new(text), type))
    assert_same_numbers(p)


@pytest.mark.parametrize("lanes", [40, 200])
def test_compression(p, lanes):
    type = Vector(lanes, "i32")
    value, mask = p.load(type), some_lanes(p, type)
    p.vectors += [p.op("compress", type, value, mask), p.op("active_prefix_index", type, mask)]
    where = f"{p.output(type)}[{p.number(8)}]"
    p.lines.append(
        f"pto.vmi.compress_store {value[0]}, {where}, {mask[0]} : {type}, {type.pointer}, {type.mask}"
    )
    assert_same_numbers(p)


@pytest.mark.parametrize("lanes", [64, 160])
def test_block_strides(p, lanes):
    type, strides = Vector(lanes, "si32"), f"{p.number(3, 'i16')}, {p.number(1, 'i16')}"
    at = p.number(8)
    value = p.new(f"pto.vmi.vload {p.input(type)}[{at}], {strides} : {type.pointer} -> {type}")
    p.lines.append(
        f"pto.vmi.vstore {value}, {p.output(type)}[{at}], {strides} : {type}, {type.pointer}"
    )
    assert_same_numbers(p)


def test_pairs(p):
    type = Vector(100, "si16")
    mode, at = '{dist_mode = "dintlv"}', p.number(16)
    pair = p.new(
        f"pto.vmi.vload {p.input(type)}[{at}] {mode} : {type.pointer} -> {type}, {type}", 2
    )
    p.lines.append(
        f"pto.vmi.vstore {pair}#1, {pair}#0, {p.output(type)}[{at}], {some_lanes(p, type)[0]} "
        f"{mode} : {type}, {type}, {type.pointer}, {type.mask}"
    )
    assert_same_numbers(p)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_channels(p, count):
    whole, part = Vector(64 * count, "si32"), Vector(64, "si32")
    parts = ", ".join([str(part)] * count)
    split = p.new(f'"pto.vmi.channel_split"({p.load(whole)[0]}) : ({whole}) -> ({parts})', count)
    backwards = ", ".join(f"{split}#{n}" for n in reversed(range(count)))
    p.vectors.append((p.new(f'"pto.vmi.channel_merge"({backwards}) : ({parts}) -> {whole}'), whole))
    assert_same_numbers(p)


@pytest.mark.parametrize(("element", "lanes"), [("si32", 256), ("ui8", 256)])
def test_lanes_picked_by_index(p, element, lanes):
    type = Vector(lanes, element)
    p.vectors.append(p.op("vselr", type, p.load(type), descending(p, lanes, f"i{type.bits}")))
    assert_same_numbers(p)


@pytest.mark.parametrize("name", ["vdhist", "vchist"])
def test_histogram(p, name):
    bins, source = Vector(256, "ui16"), Vector(300, "ui8")
    p.vectors.append(p.op(name, bins, p.load(bins), p.load(source), some_lanes(p, source)))
    assert_same_numbers(p)


@pytest.mark.parametrize("element", ["f16", "f32"])
def test_fused_arithmetic(p, element):
    type = Vector(256, element)
    x, y, mask = p.load(type), p.load(type), some_lanes(p, type)
    slope = p.number(2, element), element
    p.vectors += [
        p.op("vexpdif", Vector(256, "f32"), x, y, mask),
        p.op("vmula", type, x, y, y, mask),
        p.op("vmula", type, x, y, y, mask, attributes='{pmode = "merge"}'),
        p.op("fma", type, y, y, x),
        p.generic("vaxpy", type, x, y, slope, mask),
        p.generic("vlrelu", type, x, slope, mask),
        p.op("vprelu", type, x, y, mask),
    ]
    assert_same_numbers(p)


def test_carries_and_shifts(p):
    type = Vector(100, "i32")
    (x, _), (mask, _) = value, active = p.load(type), some_lanes(p, type)
    results = f"{type}, {type.mask}"
    low = p.new(f"pto.vmi.vaddc {x}, {x}, {mask} : {type}, {results} -> {results}", 2)
    high = p.new(
        f"pto.vmi.vaddcs {x}, {x}, {low}#1, {mask} : {type}, {results}, {type.mask} -> {results}", 2
    )
    count = p.op("vbrc", type, (p.number(5, "i32"), "i32"))
    p.vectors += [(f"{high}#0", type), p.op("vshr", type, value, count, active)]
    assert_same_numbers(p)


@pytest.mark.parametrize("predicate", ["slt", "ult", "eq"])
def test_typed_comparison_reads_the_sign_from_its_predicate(p, predicate):
    type = Vector(64, "i32")
    x, y = p.load(type), descending(p, 64)
    mask = p.new(f'pto.vmi.cmpi "{predicate}", {x[0]}, {y[0]} : {type}, {type} -> {type.mask}')
    p.vectors.append(p.op("select", type, (mask, type.mask), x, y))
    assert_same_numbers(p)


@pytest.mark.parametrize(
    "numbers", [[7] * 80, [n * n - 9 for n in range(80)], [90 - 3 * n for n in range(80)]]
)
def test_constant(p, numbers):
    type = Vector(80, "i32")
    value = f"{{value = dense<{numbers}> : tensor<80xi32>}}"
    p.vectors.append((p.new(f'"pto.vmi.constant"() {value} : () -> {type}'), type))
    assert_same_numbers(p)


@pytest.mark.parametrize(
    "route", ["f16 f8E4M3FN f16", "f32 f8E5M2 bf16 f16", "f32 !pto.hif8 f32", "si32 f16", "si8 f32"]
)
def test_conversions(p, route):
    first, *elements = route.split()
    value = p.load(Vector(256, first))
    for element in elements:
        exact = value[1].element.startswith(("f8", "!", "si"))
        attributes = "" if exact else '{saturate = "SAT"}'
        value = p.op("vcvt", Vector(256, element), value, attributes=attributes)
    p.vectors.append(value)
    assert_same_numbers(p)


def test_tail_loop(p):
    type = Vector(100, "f32")
    value, where = p.load(type), p.output(type)
    zero, step, total = p.number(0), p.number(128), p.number(230, "i32")
    p.new(
        f"scf.for %at = {zero} to {p.number(512)} step {step} iter_args(%left = {total}) -> i32 {{"
    )
    p.lines += [
        f"%mask, %rest = pto.vmi.plt %left : i32 -> {type.mask}, i32",
        f"pto.vmi.vstore {value[0]}, {where}[%at], %mask : {type}, {type.pointer}, {type.mask}",
        "scf.yield %rest : i32 }",
    ]
    assert_same_numbers(p)


def test_values_cross_calls_branches_and_while_loops(p):
    type = Vector(200, "si32")
    both = f"{type}, {type.mask}"
    helper = f"""
        func.func private @helper(%x: {type}, %m: {type.mask}, %n: index) -> {type} {{
          %flag = arith.index_cast %n : index to i32
          cf.switch %flag : i32, [default: ^done(%x : {type}), 0: ^loop(%x, %m : {both})]
        ^done(%result: {type}):
          return %result : {type}
        ^late:
          cf.br ^done(%r#0 : {type})
        ^loop(%start: {type}, %on: {type.mask}):
          %one = arith.constant 1 : index
          %r:2 = scf.while (%i = %n, %v = %start) : (index, {type}) -> ({type}, index) {{
            %more = arith.cmpi sle, %i, %one : index
            scf.condition(%more) %v, %i : {type}, index
          }} do {{
          ^body(%w: {type}, %j: index):
            %sum = pto.vmi.vadd %w, %x, %on : {type}, {both} -> {type}
            %next = arith.addi %j, %one : index
            scf.yield %next, %sum : index, {type}
          }}
          cf.br ^late
        }}"""
    operands = f"{p.load(type)[0]}, {some_lanes(p, type)[0]}, %zero"
    p.vectors.append((p.new(f"func.call @helper({operands}) : ({both}, index) -> {type}"), type))
    assert_same_numbers(p, helper)


@pytest.mark.parametrize(("narrow", "wide"), [("ui8", "i32"), ("si16", "si32"), ("f16", "f32")])
def test_a_load_that_unpacks_pads_with_zeros(p, narrow, wide):
    source, type = Vector(100, narrow), Vector(100, wide)
    place = f'{p.input(source)}[{p.number(32)}] {{dist_mode = "unpack"}}'
    p.vectors.append((p.new(f"pto.vmi.vload {place} : {source.pointer} -> {type}"), type))
    assert_same_numbers(p)


def test_a_pointer_to_a_constant_address_between_blocks(p):
    type = Vector(100, "f32")
    load = f"pto.vmi.vload {p.pointer('f32', 12)}[{p.number(0)}] : {type.pointer} -> {type}"
    p.vectors.append((p.new(load), type))
    assert_same_numbers(p)


@pytest.mark.parametrize("mode", ["SAT", "NOSAT"])
@pytest.mark.parametrize(("wide", "narrow"), [("si16", "si8"), ("ui16", "si8"), ("si16", "ui8")])
def test_integers_are_narrowed_and_widened_again(p, wide, narrow, mode):
    value = p.load(Vector(256, wide))
    cut = p.op("vcvt", Vector(256, narrow), value, attributes=f'{{saturate = "{mode}"}}')
    p.vectors += [cut, p.op("vcvt", value[1], cut)]
    assert_same_numbers(p)


@pytest.mark.parametrize("blocks", [1, 2])
def test_short_rows_that_lie_whole_blocks_apart(p, blocks):
    layout = "contiguous" if blocks == 1 else f"block_deinterleaved = {blocks}"
    type = Vector(64 * blocks, "si32", layout)
    place = f"{p.input(type)}[{p.number(8)}], {p.number(40)} {{group = 8}}"
    p.vectors.append((p.new(f"pto.vmi.vload {place} : {type.pointer} -> {type}"), type))
    assert_same_numbers(p)


@pytest.mark.parametrize(
    "pattern", ['pset "PAT_ALL"', 'pge "PAT_VL8"', 'pge "PAT_VL8" {group = 4}']
)
def test_masks_from_patterns(p, pattern):
    type = Vector(128, "si32")
    mask = p.new(f"pto.vmi.{pattern} : {type.mask}"), type.mask
    p.vectors.append(p.op("vsel", type, mask, p.load(type), descending(p, 128, "si32")))
    assert_same_numbers(p)


def test_the_sign_of_bf16_is_cleared(p):
    halves, type = p.load(Vector(128, "f16")), Vector(128, "bf16")
    magnitude = p.op("vabs", type, p.op("vinterpret_cast", type, halves))
    p.vectors.append(p.op("vinterpret_cast", halves[1], magnitude))
    assert_same_numbers(p)


def test_lanes_of_8_bit_floats_move_as_integers(p):
    bytes, type = Vector(512, "ui8", "deinterleaved = 2"), Vector(512, "f8E5M2", "contiguous")
    floats = p.op("vinterpret_cast", type._replace(layout=bytes.layout), p.load(bytes))
    moved = p.op("ensure_layout", type, floats)
    p.vectors.append(p.op("vinterpret_cast", bytes._replace(layout="contiguous"), moved))
    assert "llvm.hivm.vintlv" in compiled(p.finished(), "a5", backend="vpto", output="llvm")


@pytest.mark.parametrize("lanes", [40, 64, 256])
@pytest.mark.parametrize(("whole", "half"), [("f32", "bf16"), ("si32", "ui16"), ("f16", "si8")])
def test_halves_of_lanes(p, lanes, whole, half):
    wide, narrow = Vector(lanes, whole), Vector(lanes, half)
    pair = p.new(f"pto.vmi.vunzip {p.load(wide)[0]} : {wide} -> {narrow}, {narrow}", 2)
    low, high = (f"{pair}#0", narrow), (f"{pair}#1", narrow)
    p.vectors += [low, high, p.op("vzip", wide, high, low)]
    assert_same_numbers(p)


def test_borrows(p):
    type = Vector(100, "i32")
    (a, _), (b, _), (mask, _) = p.load(type), descending(p, 100, "i32"), some_lanes(p, type)
    results = f"{type.mask} -> {type}, {type.mask}"
    low = p.new(f"pto.vmi.vsubc {b}, {a}, {mask} : {type}, {type}, {results}", 2)
    operands = f"{a}, {b}, {low}#1, {mask} : {type}, {type}, {type.mask}"
    high = p.new(f"pto.vmi.vsubcs {operands}, {results}", 2)
    p.vectors += [(f"{low}#0", type), (f"{high}#0", type)]
    assert_same_numbers(p)


def test_typed_logic_under_a_mask(p):
    type = Vector(100, "ui16")
    both = p.op("xori", type, p.load(type), descending(p, 100, "ui16"), some_lanes(p, type))
    p.vectors += [both, p.op("not", type, both, some_lanes(p, type))]
    assert_same_numbers(p)


def test_block_strides_with_no_repeat_stride(p):
    type, stride, at = Vector(160, "si32"), p.number(3, "i16"), p.number(8)
    mask, address = some_lanes(p, type)[0], f"{type.pointer}, index"
    source, target = f"{p.input(type)}[{at}], {stride}", f"{p.output(type)}[{at}], {stride}"
    first = p.new(f"pto.vmi.vload {source} : {address} -> {type}")
    second = p.new(f"pto.vmi.stride_load {source}, {mask} : {address}, i16, {type.mask} -> {type}")
    p.lines.append(f"pto.vmi.vstore {first}, {target}, {mask} : {type}, {address}, {type.mask}")
    p.vectors.append((second, type))
    assert_same_numbers(p)


@pytest.mark.parametrize("name", ["vintlv", "vdintlv"])
def test_interleaving_under_a_mask(p, name):
    type = Vector(100, "f16")
    operands = f"{p.load(type)[0]}, {p.load(type)[0]}, {some_lanes(p, type)[0]}"
    pair = p.new(f"pto.vmi.{name} {operands} : {type}, {type}, {type.mask} -> {type}, {type}", 2)
    p.vectors += [(f"{pair}#0", type), (f"{pair}#1", type)]
    assert_same_numbers(p)
