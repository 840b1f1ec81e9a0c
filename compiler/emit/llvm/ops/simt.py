"""What a SIMT thread does: queries, exchanges within its warp, arithmetic, and kept registers."""

from collections.abc import Iterator
from typing import cast

from compiler.chip import WARP_LANES
from compiler.dialect import enums
from compiler.dialect.ir import Op
from compiler.dialect.types import VectorType
from compiler.dialect.vpto.simt.conversions import rounding_letter
from compiler.emit.llvm.intrinsics import by_element, coded, intrinsic, low_bits, pto_ops, word
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.types import lowered
from compiler.emit.llvm.values import I32, I64, Type, Value, i32

_QUERIES = {
    **{
        f"{name}_{axis}": "get." + f"{name}.{axis}".replace("_", ".").upper()
        for name in ("tid", "block_dim", "block_idx", "grid_dim")
        for axis in "xyz"
    },
    **{f"lanemask_{k}": f"get.LANEMASK.{k.upper()}" for k in ("eq", "lt", "le", "gt", "ge")},
    "veccoreid": "tpe.get.VECCOREID",
    "laneid": "get.laneID",
    "clock32": "get.CLOCK32",
    "clock64": "get.CLOCK64",
}
# The operand that picks the lane, and the lane at which the search stops.
_SHUFFLES = {
    "idx": ("index", 31),
    "up": ("offset", 0),
    "down": ("offset", 31),
    "bfly": ("mask", 31),
}
_STANDARD = {
    **{name: name for name in ("sqrt", "exp", "log", "pow")},
    "fmax": "maxnum",
    "fmin": "minnum",
}
_FLOAT_LETTERS = {"f32": "f", "f16": "h", "bf16": "y"}
_FIRST_SLOT_REGISTER = 4


def _is_unsigned(at: Lowering) -> bool:
    return bool(at.op.attr("signedness") == "unsigned")


def _product_name(at: Lowering, stem: str) -> str:
    return f"{stem}.ui" if _is_unsigned(at) else f"{stem}.i"


def _signed_name(at: Lowering, operand: str) -> str:
    """`u32`, `f16` or `f16x2`."""
    element = at.op.element(operand)
    if element.is_integer:
        return f"{'u' if _is_unsigned(at) else 's'}{element.bits}"
    is_pair = isinstance(at.op[operand].type, VectorType)
    return at.element(operand) + ("x2" if is_pair else "")


def scalar_name(at: Lowering, operand: str) -> str:
    """The name of a type in the intrinsics of conversions and atomic updates."""
    name = _signed_name(at, operand)
    return {"f16": "fp16", "f32": "fp32"}.get(name, name)


def _shuffle(kind: str, lane: str, last: int) -> Lower:
    def outside(at: Lowering) -> Value:
        return i32(WARP_LANES - at.op.number("width"))

    def bound(at: Lowering) -> Value:
        return i32(at.op.attr("bound") if at.op.has("bound") else last)

    control = word({0: low_bits(5, lane), 8: bound, 16: outside}, I32)
    return intrinsic(f"shfl.{kind}.{{value:overload}}", "value", control)


def _reduction(kind: str) -> Lower:
    return intrinsic(lambda at: f"redux.{kind}.{_signed_name(at, 'value')}")


def _rounding(stem: str) -> Lower:
    names = {element: f"{stem}.{letter}" for element, letter in _FLOAT_LETTERS.items()}
    return intrinsic(by_element("value", names))


_CONVERSION = intrinsic(
    lambda at: f"{scalar_name(at, 'src')}.to.{scalar_name(at, 'dst')}",
    "src",
    lambda at: i32(enums.ROUNDING.cases[rounding_letter(at.op)]),
    coded("saturation", enums.SATURATION),
)


def _high_product(at: Lowering) -> Value:
    code, (lhs, rhs) = at.code, at.operands
    if lhs.type == I32:
        return at.call(_product_name(at, "mulhi"), at.operands, [I32])[0]
    (high,) = at.call("mul64hi.ui", at.operands, [I64])
    if not _is_unsigned(at):
        # Read as unsigned, a negative factor has added the other one to the high half.
        for factor, other in ((lhs, rhs), (rhs, lhs)):
            is_negative = code.compare("slt", factor, 0)
            high = code.select(is_negative, code.binary("sub", high, other), high)
    return high


def _run_from(first: Op) -> Iterator[Op]:
    """The ops of its name that stand together with it; none unless it is their first."""
    if first.prev_op and first.prev_op.name == first.name:
        return
    op: Op | None = first
    while op and op.name == first.name:
        yield op
        op = cast(Op | None, op.next_op)


def _carrier(type: Type) -> Type:
    return I64 if type.bits > 32 else I32


def _pin(at: Lowering, run: list[Op], inputs: list[Value], types: list[Type]) -> list[Value]:
    """Empty assembly, whose constraints tie values to the registers of their slots."""
    registers = (_FIRST_SLOT_REGISTER + op.attr("slot") for op in run)
    outputs = [
        f"={{TPERL{register // 2}}}" if type == I64 else f"={{TPER{register}}}"
        for register, type in zip(registers, types, strict=True)
    ]
    constraints = ",".join([*outputs, *map(str, range(len(inputs)))])
    return at.code.call(f'asm sideeffect "", "{constraints}"', inputs, types)


def _keep(at: Lowering) -> None:
    if run := list(_run_from(at.op)):
        payloads = [at.values[op["payload"]] for op in run]
        kept = [at.code.reinterpret(value, _carrier(value.type)) for value in payloads]
        _pin(at, run, kept, [value.type for value in kept])


def _resume(at: Lowering) -> None:
    if run := list(_run_from(at.op)):
        types = [lowered(op.result.type) for op in run]
        kept = _pin(at, run, [], list(map(_carrier, types)))
        at.bind((op.result for op in run), map(at.code.reinterpret, kept, types))


LOWERINGS = pto_ops(
    {
        **{f"get_{name}": intrinsic(register) for name, register in _QUERIES.items()},
        **{f"vote_{kind}": intrinsic(f"vote.{kind}") for kind in ("all", "any", "uni", "ballot")},
        **{f"shuffle_{kind}": _shuffle(kind, *how) for kind, how in _SHUFFLES.items()},
        **{
            f"redux_{kind}{of}": _reduction(kind)
            for kind in ("add", "max", "min")
            for of in ("", "i", "f")
        },
        **{op: intrinsic(f"llvm.{stem}.{{result:overload}}") for op, stem in _STANDARD.items()},
        **{name: _rounding(name) for name in ("ceil", "floor", "rint", "round")},
        "fma": intrinsic(lambda at: f"ffma.{_signed_name(at, 'result')}.rrr"),
        "prmt": intrinsic("prmt"),
        "mulhi": _high_product,
        "mul_i32toi64": intrinsic(lambda at: _product_name(at, "mul.i32toi64")),
        **dict.fromkeys(["convert", "ftof", "ftoi", "itof"], _CONVERSION),
        "syncthreads": intrinsic("sync.workitems"),
        "threadfence": intrinsic("fence.workitems"),
        "threadfence_block": intrinsic("fenceblock.workitems"),
        "keep": _keep,
        "resume": _resume,
    }
)
