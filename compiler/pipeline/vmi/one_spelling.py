"""Brings the two spellings of VMI to the one set of ops that the later passes know.

What computes keeps its `v...` form, whose mask the hardware applies for free. `vload` and `vstore`
become the op for their access pattern. Ops that are made of others are taken apart.
"""

from collections.abc import Callable, Sequence

from compiler.chip import Space
from compiler.dialect.builder import Builder, Operands
from compiler.dialect.fields import types_of, vector_type, vmi_type
from compiler.dialect.ir import Op, Value, named
from compiler.dialect.types import (
    BF16,
    F32,
    I16,
    I32,
    INDEX,
    VmiMaskType,
    VmiVectorType,
    element_of,
    lane_count,
    space_of,
)
from compiler.dialect.vpto.instructions import signed, unsigned
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vmi.logical_values import holds_logical_values, is_generator, logical
from compiler.pipeline.vmi.lowering.conversions import is_one_step

_VMI = "pto.vmi."
# Each op, and the ops that take the same operands and mean the same.
_SYNONYMS = {
    **{f"v{name}": f"{name}f {name}i" for name in "add sub mul min max neg abs".split()},
    **{f"v{name}": name for name in "sqrt exp ln relu".split()},
    **{f"v{name}": f"{name}i mask_{name}" for name in ("and", "or", "xor")},
    **{
        f"vc{name}": " ".join(f"{by}reduce_{name}{of}" for by in ("", "group_") for of in "fi")
        for name in ("add", "max", "min")
    },
    "vdiv": "divf",
    "vshl": "shli",
    "vshr": "shrui shrsi",
    "vnot": "not mask_not",
    "vmula": "fma",
    "vsel": "select",
    "vcvt": "truncf fptosi fptoui trunci extf extsi extui sitofp",
    "vinterpret_cast": "bitcast",
    "vbrc": "broadcast group_broadcast",
    "vci": "iota group_iota",
    "vscatter": "scatter",
}
_RENAMED = {_VMI + old: _VMI + new for new, olds in _SYNONYMS.items() for old in olds.split()}


def run(module: Op, compilation: Compilation) -> None:
    if holds_logical_values(module):
        respell(module)


def respell(module: Op) -> None:
    for op in module.nested():
        if op.spec.level == "vmi":
            _check_memory(op)
        if op.name in _RENAMED:
            _rewrite(op, _renamed)
    for op in module.nested(*_REWRITES):
        _rewrite(op, _REWRITES[op.name])
    for op in module.nested():
        if is_generator(op) and not vmi_type(op.result).layout:
            _copy_for_each_use(op)


def _rewrite(op: Op, rewrite: Callable[[Builder, Op], Sequence[Value] | None]) -> None:
    if (results := rewrite(Builder.before(op), op)) is not None:
        pairs = zip(results, op.results, strict=True)
        op.replace_with(*(named(new, old.name_hint) for new, old in pairs))


def _copy_for_each_use(op: Op) -> None:
    """A shared constant would tie together the layouts of otherwise unrelated values."""
    for use in list(op.result.uses)[1:]:
        use.operation.operands[use.index] = Builder.before(op).insert(op.clone()).result


def _check_memory(op: Op) -> None:
    for role, buffer, _ in op.effects():
        if (space := space_of(buffer.type)) not in (Space.VEC, None):
            message = f"the {role} is in {space.hardware_name}, but registers reach only ub"
            raise op.error("memory-space", f"{message}; copy the data there first")


def _renamed(build: Builder, op: Op) -> Sequence[Value]:
    attributes = {
        "group" if name == "num_groups" else name: value for name, value in op.attributes.items()
    }
    operands: Sequence[Value] = op.operands
    if op.name == "pto.vmi.fma":
        operands = op["acc"], op["lhs"], op["rhs"]
    result = {"result": op.result.type} if op.results else {}
    new: Sequence[Value] = build.op(_RENAMED[op.name], *operands, **result, **attributes).results
    return new


def _make(build: Builder, name: str, *operands: Operands, **parts: object) -> Sequence[Value]:
    results: Sequence[Value] = build.op(_VMI + name, *operands, **parts).results
    return results


def _zero_extended(build: Builder, vector: Value, bits: int) -> Value:
    """Unsigned integers of so many bits, which hold the bits of each lane in their low end."""
    lanes, have = lane_count(vector.type), element_of(vector.type).bits
    (plain,) = _make(build, "vinterpret_cast", vector, result=VmiVectorType(lanes, unsigned(have)))
    if have == bits:
        return plain
    return _make(build, "vcvt", plain, result=VmiVectorType(lanes, unsigned(bits)))[0]


def _load(build: Builder, op: Op) -> Sequence[Value]:
    address, mode, groups = (op["source"], op["offset"]), op.attr("dist_mode"), op.attr("group")
    type = vector_type(op.result)
    if mode == "unpack":
        if type.element.bits < op.element("source").bits:
            message = f"unpacking widens, but this loads {op.element('source')} as {type.element}"
            raise op.error("element-type", message)
        narrow = VmiVectorType(type.lanes, op.element("source"))
        (loaded,) = _make(build, "load", *address, result=narrow)
        padded = _zero_extended(build, loaded, type.element.bits)
        return _make(build, "vinterpret_cast", padded, result=type)
    if mode == "dintlv":
        return _make(build, "deinterleave_load", *address, low=type, high=type)
    if op.has("block_stride"):
        strides = op["block_stride"], op.get("repeat_stride") or build.constant(0, I16)
        return _make(build, "stride_load", *address, *strides, _all_on(build, type), result=type)
    if mode == "brc":
        name, groups = "group_broadcast_load", groups or 1
    elif groups:
        name = "group_slot_load" if groups == type.lanes else "group_load"
    else:
        return _make(build, "load", *address, result=type)
    stride = op.get("stride") or build.constant(0)
    return _make(build, name, *address, stride, num_groups=groups, result=type)


def _store(build: Builder, op: Op) -> Sequence[Value] | None:
    values, mask = op.all("values"), op.get("mask")
    where = (*values, op["destination"], op["offset"])
    if op.has("group"):
        return _make(build, "group_store", *where, op["stride"], num_groups=op.attr("group"))
    if op.has("block_stride"):
        repeat = op.get("repeat_stride") or build.constant(0, I16)
        mask = mask or _all_on(build, vector_type(values[0]))
        return _make(build, "stride_store", *where, op["block_stride"], repeat, mask)
    if len(values) == 2:  # only `vstore` can interleave under a mask
        return None if mask else _make(build, "interleave_store", *where)
    return _make(build, "masked_store", *where, mask) if mask else _make(build, "store", *where)


def _scatter(build: Builder, op: Op) -> None:
    """The instruction takes offsets that are as wide as the elements."""
    if op.element("offsets").bits < (bits := op.element("value").bits):
        op.set_operands("offsets", _zero_extended(build, op["offsets"], bits))


def _block_store(build: Builder, op: Op) -> Sequence[Value]:
    *where, mask = op.operands
    return _make(build, "stride_store", *where, build.constant(0, I16), mask)


def _with_repeat_stride(build: Builder, op: Op) -> None:
    if not op.has("repeat_stride"):
        op.set_operands("repeat_stride", build.constant(0, I16))


def _shifted(build: Builder, name: str, vector: Value, bits: int) -> Value:
    count, everywhere = build.constant(bits, I16), _all_on(build, vector_type(vector))
    return _make(build, name, vector, count, everywhere, result=vector.type)[0]


def _unzip(build: Builder, op: Op) -> Sequence[Value]:
    type, bits = op["low"].type, op.element("low").bits
    whole, plain = _zero_extended(build, op["source"], 2 * bits), unsigned(bits)

    def low_half(vector: Value, result: Value) -> Value:
        narrow = VmiVectorType(lane_count(type), plain)
        (half,) = _make(build, "vcvt", vector, result=narrow, saturate="NOSAT")
        return _make(build, "vinterpret_cast", half, result=result.type)[0]

    return low_half(whole, op["low"]), low_half(_shifted(build, "vshrs", whole, bits), op["high"])


def _zip(build: Builder, op: Op) -> Sequence[Value]:
    bits = op.element("low").bits
    low, high = (_zero_extended(build, half, 2 * bits) for half in op.operands)
    (joined,) = _make(build, "vor", low, _shifted(build, "vshls", high, bits), result=low.type)
    return _make(build, "vinterpret_cast", joined, result=op.result.type)


def _all_on(build: Builder, vector: VmiVectorType) -> Value:
    type = VmiMaskType(vector.lanes, vector.element.bits, vector.layout)
    return _make(build, "create_mask", build.constant(vector.lanes), result=type)[0]


def _masked_load(build: Builder, op: Op) -> Sequence[Value]:
    type, source, mask = op.result.type, op["source"], op["mask"]
    if op.has("indices"):
        loaded = _make(build, "vgather", source, op["indices"], mask, result=type)
    else:
        loaded = _make(build, "load", source, op["offset"], result=type)
    return _make(build, "vsel", mask, loaded, op["passthru"], result=type)


def _pattern(build: Builder, op: Op) -> Sequence[Value]:
    type, groups, count = op.result.type, op.attr("group"), op.attr("pattern").partition("_VL")[2]
    active = build.constant(int(count or lane_count(type)))
    if not (count and groups):
        return _make(build, "create_mask", active, result=type)
    if groups < 0 or lane_count(type) % groups:
        raise op.error(
            "lane-count", f"`group` is {groups}, but must divide {lane_count(type)} lanes"
        )
    sizes = {"num_groups": groups, "group_size": lane_count(type) // groups}
    return _make(build, "create_group_mask", active, result=type, **sizes)


def _tail_mask(build: Builder, op: Op) -> Sequence[Value]:
    left, type = op["scalar"], op["mask"].type
    taken = build.value("arith.minsi", left, build.constant(lane_count(type), I32), result=I32)
    count = build.value("arith.index_cast", taken, result=INDEX)
    mask = _make(build, "create_mask", count, result=type)
    return *mask, build.value("arith.subi", left, taken, result=I32)


def _conversion(build: Builder, op: Op) -> Sequence[Value] | None:
    """What the hardware cannot convert at once goes through 32 bits, which loses nothing."""
    value, type = op["source"], vector_type(op.result)
    if is_one_step(element_of(value.type), type.element):
        return None
    if (element_of(value.type), type.element) == (signed(32), BF16):  # it would round twice
        raise op.unsupported("from si32 to bf16; convert to f32 first")
    for stop in (signed(32), F32) if element_of(value.type).is_integer else (F32,):
        if stop not in (element_of(value.type), type.element):
            (value,) = _make(build, "vcvt", value, result=VmiVectorType(type.lanes, stop))
    if value is op["source"]:
        return None
    narrows = {"saturate": op.attr("saturate") or "NOSAT", "rounding": op.attr("rounding")}
    return _make(build, "vcvt", value, result=type, **(narrows if type.element != F32 else {}))


def _select(build: Builder, op: Op) -> Sequence[Value] | None:
    """No instruction chooses between registers by a scalar."""
    if not logical(op.results):
        return None
    with build.when(op["condition"], *types_of(op.results)) as branch:
        build.op("scf.yield", op["true_value"])
    with build.otherwise(branch):
        build.op("scf.yield", op["false_value"])
    return list(branch.results)


_REWRITES: dict[str, Callable[[Builder, Op], Sequence[Value] | None]] = {
    "pto.vmi.vload": _load,
    "pto.vmi.vstore": _store,
    "pto.vmi.vscatter": _scatter,
    "pto.vmi.vsstb": _block_store,
    "pto.vmi.stride_load": _with_repeat_stride,
    "pto.vmi.stride_store": _with_repeat_stride,
    "pto.vmi.vunzip": _unzip,
    "pto.vmi.vzip": _zip,
    "pto.vmi.masked_load": _masked_load,
    "pto.vmi.gather": _masked_load,
    "pto.vmi.pset": _pattern,
    "pto.vmi.pge": _pattern,
    "pto.vmi.plt": _tail_mask,
    "pto.vmi.vcvt": _conversion,
    "arith.select": _select,
}
