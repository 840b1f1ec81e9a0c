"""Pointers, structs, and loads, stores and atomic updates of single elements."""

from compiler.chip import Space
from compiler.dialect import enums, types
from compiler.dialect.attributes import dynamic_mark
from compiler.dialect.types import item_type_of, space_of
from compiler.emit.llvm.intrinsics import Computed, bits_as, coded, intrinsic, pto_ops
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.ops.simt import scalar_name
from compiler.emit.llvm.types import NoLoweringError, lowered, stored
from compiler.emit.llvm.values import HALF, I32, I64, Type, Value, i32, i64
from compiler.emit.text import listed

_STORE_POLICY = coded("l2cache", enums.ST_L2CACHE)
_GLOBAL_CARRIERS = {8: I32, 16: HALF, 32: I32, 64: I64}  # what `stg` takes, by the value's width
_COMPUTED_INDEX = dynamic_mark(types.I32)  # in `rawConstantIndices`


def _element_address(at: Lowering) -> Value:
    element = stored(item_type_of(at.op["ptr"].type))
    return at.code.advance(at.operand("ptr"), element, at.operand("offset"))


def _field_address(at: Lowering) -> Value:
    base, path = at.operand("s"), listed(map(i32, (0, *at.op.attr("path"))))
    return at.code.compute(base.type, f"getelementptr {stored(at.op['s'].type)}, {base}, {path}")


def _indexed_address(at: Lowering) -> Value:
    computed, raw = iter(at.all("indices")), at.op.attr("rawConstantIndices")
    indices = [next(computed) if n in (None, _COMPUTED_INDEX) else i32(n) for n in raw]
    parts = listed([lowered(at.op.attr("elem_type")), at.operand("base"), *indices])
    inbounds = "inbounds " if at.op.has("inbounds") else ""
    return at.code.compute(at.result_type, f"getelementptr {inbounds}{parts}")


def _alignment(at: Lowering, type: Type) -> int:
    natural = type.bytes & -type.bytes  # the largest power of two that divides the size
    return at.op.attr("alignment") or natural


def _qualifier(at: Lowering) -> str:
    if at.op.attr("ordering"):
        raise NoLoweringError("with an atomic ordering")
    return "volatile " if at.op.has("volatile_") else ""


def _load(address: Computed) -> Lower:
    def lower(at: Lowering) -> Value:
        type = at.result_type
        text = f"load {_qualifier(at)}{type}, {address(at)}, align {_alignment(at, type)}"
        return at.code.compute(type, text)

    return lower


def _store(address: Computed) -> Lower:
    def lower(at: Lowering) -> None:
        value = at.operand("value")
        at.code.do(
            f"store {_qualifier(at)}{value}, {address(at)}, align {_alignment(at, value.type)}"
        )

    return lower


def _allocate(at: Lowering) -> Value:
    element = lowered(at.op.attr("elem_type"))
    text = f"alloca {element}, {at.operand('count')}, align {_alignment(at, element)}"
    return at.code.compute(at.result_type, text)


def _cast_pointer(at: Lowering) -> Value:
    return at.code.reinterpret(at.operands[0], at.result_type)


def _load_global(at: Lowering) -> Value:
    type, policy = at.result_type, coded("l2cache", enums.LD_L2CACHE)(at)
    carrier = I64 if type.bits == 64 else I32
    (bits,) = at.call(f"ldg.{{l1cache}}.s{type.bits}", [_element_address(at), policy], [carrier])
    return at.code.reinterpret(bits, type)


def _store_global(at: Lowering) -> None:
    bits = lowered(at.op["value"].type).bits
    value = bits_as(_GLOBAL_CARRIERS[bits], "value")
    intrinsic(f"stg.{{l1cache}}.b{bits}", _element_address, value, _STORE_POLICY)(at)


def _uncached_address(at: Lowering) -> Value:
    if not at.unit.is_cann_9:
        raise NoLoweringError("except for A5 with `--cann-output-version=9.0.0` or later")
    return _element_address(at)


def _load_uncached(at: Lowering) -> Value:
    (bits,) = at.call("LD.DEV.u{value:bits}.GM", [_uncached_address(at), i64(0)], [I64])
    return at.code.resize(bits, at.result_type)


def _atomic(operation: str) -> Lower:
    def lower(at: Lowering) -> list[Value]:
        memory = "G" if space_of(at.op["ptr"].type) is Space.GM else "S"
        name = f"atom.{operation.upper()}.{memory}.{scalar_name(at, 'value')}"
        return at.call(name, [*at.operands, _STORE_POLICY(at)], at.result_types)

    return lower


LOWERINGS: dict[str, Lower] = {
    "llvm.alloca": _allocate,
    "llvm.getelementptr": _indexed_address,
    "llvm.load": _load(lambda at: at.operand("address")),
    "llvm.store": _store(lambda at: at.operand("address")),
    **pto_ops(
        {
            "addptr": _element_address,
            **dict.fromkeys(["castptr", "ptrtoint", "inttoptr"], _cast_pointer),
            **dict.fromkeys(["load", "load_scalar"], _load(_element_address)),
            **dict.fromkeys(["store", "store_scalar"], _store(_element_address)),
            "declare_struct": lambda at: at.code.slot(stored(at.op.result.type)),
            "struct_get": _load(_field_address),
            "struct_set": _store(_field_address),
            "ldg": _load_global,
            "stg": _store_global,
            "ld_dev": _load_uncached,
            "st_dev": intrinsic(
                "ST.DEV.u{value:bits}", bits_as(I64, "value"), _uncached_address, i64(0)
            ),
            **{
                f"atomic_{name}": _atomic(name)
                for name in ("exch", "add", "sub", "max", "min", "cas", "and", "or", "xor")
            },
        }
    ),
}
