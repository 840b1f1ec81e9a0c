"""Arithmetic on vector registers, moves of their lanes, reductions and sorts."""

from collections.abc import Callable

from compiler.chip import Space
from compiler.dialect.ir import users
from compiler.dialect.types import RegisterType
from compiler.dialect.vpto.vector.arithmetic import WHOLE_REGISTER
from compiler.emit.llvm.intrinsics import (
    Computed,
    bits_as,
    by_element,
    by_release,
    call_on_bytes,
    coded,
    in_order,
    intrinsic,
    low_bits,
    pto_ops,
    shifted_right,
    word,
)
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.ops.masks import WHICH_HALF
from compiler.emit.llvm.types import pointer_into
from compiler.emit.llvm.values import FLOAT, I8, I16, I32, I64, Value, i32

# The ops that call the intrinsic of their own name with their own operands. `x` leaves inactive
# lanes undefined, and `m` keeps those of the first operand. CANN 9 puts the sign into some names.
_ANY_SIGN = {
    "x": "vabs vexp vln vneg vsqrt vrelu vnot vprelu vlrelu vcpadd",
    "m": "vmadd vusqz",
}
_BY_SIGN = {
    "x": "vadd vsub vmul vdiv vmax vmin vshl vshr vadds vmuls vmaxs vmins vshls vshrs "
    "vcmax vcmin vcgadd vcgmax vcgmin",
    "m": "vmula",
}
_TWO_RESULTS = "vaddc vsubc vaddcs vsubcs vmull"
_PARTS = in_order("EVEN ODD")
EVEN_OR_ODD = coded("part", _PARTS)
_PART_OR_WHOLE = coded("part", _PARTS | {None: _PARTS[WHOLE_REGISTER]})


def _masked(
    stem: str, mode: str, *, by_sign: bool = False, typed: str = "result"
) -> Callable[[Lowering], str]:
    sign = f".{{{typed}:sign}}" if by_sign else ""
    return by_release(
        f"{stem}.{{{typed}:numbers}}.{mode}", f"{stem}{sign}.{mode}.{{{typed}:lanes}}"
    )


def _unmasked(stem: str, typed: str = "result") -> Callable[[Lowering], str]:
    return by_release(f"{stem}.{{{typed}:numbers}}", f"{stem}.{{{typed}:lanes}}")


def _plain(names_by_mode: dict[str, str], *, by_sign: bool) -> dict[str, Lower]:
    return {
        name: intrinsic(_masked(name, mode, by_sign=by_sign))
        for mode, names in names_by_mode.items()
        for name in names.split()
    }


def _bitwise(stem: str) -> Lower:
    on_numbers, on_bytes = _masked(stem, "x"), by_release(f"{stem}.v256u8.x", f"{stem}.x.v256u8")

    def lower(at: Lowering) -> list[Value]:
        element = at.element("result")
        if element in ("f8e4m3", "f8e5m2"):
            return at.call(f"{stem}.x.v256fp8{element[2:]}", at.operands, at.result_types)
        name = on_bytes if at.op.element("result").is_low_precision else on_numbers
        return call_on_bytes(at, name(at), at.operands, at.result_types)

    return lower


def _scalar(operand: str, register: str = "result") -> Computed:
    """Before CANN 9.0.0, a byte is passed in 16 bits."""

    def scalar(at: Lowering) -> Value:
        value = at.operand(operand)
        if value.type != I8 or at.unit.is_cann_9:
            return value
        return at.code.resize(value, I16, signed=not at.op.element(register).is_unsigned)

    return scalar


def _comparison(stem: str, typed: str) -> Callable[[Lowering], str]:
    return by_release(
        f"{stem}.{{cmp_mode}}.{{{typed}:number}}.z",
        f"{stem}.{{cmp_mode}}.{{{typed}:sign}}.z.{{{typed}:lanes}}",
    )


def _duplicate(at: Lowering) -> str:
    from_lane = "vdupm" if at.op.attr("position") == "HIGHEST" else "vdup"
    return _masked(from_lane if isinstance(at.op["input"].type, RegisterType) else "vdups", "z")(at)


def _count(at: Lowering) -> str:
    again = ".{result:number}" if at.op.element("result").is_float else ""
    return by_release("vci.{result:numbers}" + again, "vci.{result:lanes}")(at)


def _permute(at: Lowering) -> Value:
    source, indices = at.operands
    name = _unmasked("vselr")(at)
    if at.op.element("result").is_low_precision:
        name = "vselr.{result:numbers_or_bytes}"
    elif source.type.element == FLOAT:  # passed as integers, whatever the name says
        name = by_release("vselr.v64u32", "vselr.v64f32")(at)
        source = at.code.reinterpret(source, source.type.holding(I32))
    (picked,) = call_on_bytes(at, name, [source, indices], [source.type])
    return at.code.reinterpret(picked, at.result_type)


def _shuffle(stem: str) -> Lower:
    def name(at: Lowering) -> str:
        holds_pairs = at.op.element("low").text == "!pto.bf16x2"
        return f"{stem}.v64i32" if holds_pairs else _unmasked(stem, "low")(at)

    return intrinsic(name)


def _feeds_a_stream(at: Lowering) -> Value:
    """Whether `vsqz` must leave in AR how much `vstur` is to store."""
    return i32(any(user.name == "pto.vstur" for user in users(at.op.result)))


def _exp_of_difference(at: Lowering) -> str:
    interleave = ".interleave" if at.op.element("input").bits == 16 else ""
    return by_release("vexpdif.{input:numbers}f32", f"vexpdif{interleave}.{{input:lanes}}")(at)


def _merged_counts(at: Lowering) -> list[Value]:
    (counts,) = at.call("GET.VMS4.SR", [], [I64])
    return [at.code.resize(at.code.binary("lshr", counts, 16 * n), I16) for n in range(4)]


# The four addresses share one pointer, each in units of 8 bytes.
_MERGED_LISTS = bits_as(
    pointer_into(Space.VEC),
    word({16 * n: low_bits(16, shifted_right(3, bits_as(I64, f"source{n}"))) for n in range(4)}),
)

LOWERINGS = pto_ops(
    {
        **_plain(_ANY_SIGN, by_sign=False),
        **_plain(_BY_SIGN, by_sign=True),
        **{name: intrinsic(f"{name}.{{lhs:numbers}}") for name in _TWO_RESULTS.split()},
        **{name: _bitwise(name) for name in ("vand", "vor", "vxor")},
        "vaxpy": intrinsic(_masked("vaxpy", "m"), "src1", "src0", "alpha", "mask"),
        "vexpdif": intrinsic(_exp_of_difference, "input", "max", "mask", _PART_OR_WHOLE),
        "vcmp": intrinsic(_comparison("vcmp", "src0")),
        "vcmps": intrinsic(_comparison("vcmps", "src"), "src", _scalar("scalar", "src"), "mask"),
        "vbr": intrinsic(
            by_release("vbr.{result:number}.v300", "vbr.{result:lanes}"), _scalar("value")
        ),
        "vdup": intrinsic(_duplicate, _scalar("input"), "mask", i32(1)),
        "vci": intrinsic(_count, _scalar("index"), coded("order", {None: 0, "ASC": 0, "DESC": 1})),
        "vsel": intrinsic(_unmasked("vsel")),
        "vselr": _permute,
        "vsqz": intrinsic(
            by_release("vsqz.{result:numbers}.x.v300", "vsqz.x.{result:lanes}"),
            "input",
            "mask",
            _feeds_a_stream,
        ),
        "vintlv": _shuffle("vintlv"),
        "vdintlv": _shuffle("vdintlv"),
        "vpack": intrinsic(
            by_release("vpack.{src:number}2{result:number}.x", "vpack.x.{src:lanes}"),
            "src",
            WHICH_HALF,
        ),
        **{
            name: intrinsic(
                by_release(f"{name}.{{src:number}}2{{result:number}}", f"{name}.{{result:lanes}}"),
                "src",
                bits_as(I32, "part"),
            )
            for name in ("vsunpack", "vzunpack")
        },
        "vcadd": intrinsic(
            by_release(
                "vcadd.{input:numbers}.x", "vcadd.{input:sign}.x.{result:lanes}.{input:lanes}"
            )
        ),
        "vcbmax": intrinsic(_masked("vcbmax", "x", by_sign=True, typed="input")),
        "vcbmin": intrinsic(_masked("vcbmin", "x", by_sign=True, typed="input")),
        "chistv2": intrinsic("chistv2.m"),
        "dhistv2": intrinsic("dhistv2.m"),
        "vbitsort": intrinsic(
            by_element("source", {"f16": "VBS32.V300.f16", "f32": "VBS32.V300.f32"}),
            "destination",
            "source",
            "indices",
            word({56: "repeat_times"}),
        ),
        "vmrgsort4": intrinsic(
            "VMRGSORT.{destination:number}.V300", "destination", _MERGED_LISTS, "count", "config"
        ),
        "get_vms4_sr": _merged_counts,
    }
)
