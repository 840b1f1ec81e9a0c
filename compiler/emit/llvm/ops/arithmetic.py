"""The `arith` and `math` ops, and those `llvm` ops that touch no memory."""

from compiler.dialect.attributes import DenseAttr, FloatAttr, IntAttr, number_attr
from compiler.emit.llvm.intrinsics import intrinsic
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.types import NoLoweringError, lowered
from compiler.emit.llvm.values import I1, Value, constant, constant_vector, integer, undefined
from compiler.emit.text import listed

_BINARY = {
    **{f"{name}i": name for name in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{f"{name}f": f"f{name}" for name in ("add", "sub", "mul", "div", "rem")},
    **{f"{name}{sign}i": f"{sign}{name}" for name in ("div", "rem") for sign in "su"},
    "shrsi": "ashr",
    "shrui": "lshr",
}
_CASTS = {
    **{f"arith.{name}": name for name in ("sitofp", "uitofp", "fptosi", "fptoui", "bitcast")},
    **{f"llvm.{name}": name for name in ("bitcast", "inttoptr", "ptrtoint", "addrspacecast")},
    "arith.extsi": "sext",
    "arith.extui": "zext",
    "arith.trunci": "trunc",
    "arith.extf": "fpext",
}
_SAME_NAME = "ceil floor round roundeven trunc sqrt exp exp2 log log2 sin cos tanh copysign fma"
_FUNCTIONS = {
    **{f"math.{name}": name for name in _SAME_NAME.split()},
    **{f"arith.{name}{sign}i": f"{sign}{name}" for name in ("max", "min") for sign in "su"},
    **{f"arith.{name}f": name for name in ("maximum", "minimum", "maxnum", "minnum")},
    "math.absf": "fabs",
    "math.powf": "pow",
}


def _scalar(number: IntAttr | FloatAttr) -> Value:
    bits = number.bits if isinstance(number, FloatAttr) else number.value
    return constant(lowered(number.type), bits)


def _constant(at: Lowering) -> Value:
    written, type = at.op.attributes["value"], at.result_type
    if isinstance(written, IntAttr) and type.is_integer:
        return constant(type, written.value)
    if isinstance(written, FloatAttr) and lowered(written.type) == type:
        return _scalar(written)
    if isinstance(written, DenseAttr) and lowered(written.type) == type:
        lanes = list(map(_scalar, written.items))
        return constant_vector(lanes * type.lanes if len(lanes) == 1 else lanes)
    raise NoLoweringError(f"with the value {written} as {at.op.result.type}")


def _binary(opcode: str) -> Lower:
    return lambda at: at.code.binary(opcode, at.operand("lhs"), at.operand("rhs"))


def _cast(opcode: str) -> Lower:
    return lambda at: at.code.cast(opcode, at.operand("input"), at.result_type)


def _index_cast(*, signed: bool) -> Lower:
    return lambda at: at.code.resize(at.operand("input"), at.result_type, signed=signed)


def _compare(opcode: str) -> Lower:
    return lambda at: at.code.compare(
        at.op.attr("predicate"), at.operand("lhs"), at.operand("rhs"), opcode
    )


def _narrow_float(at: Lowering) -> Value:
    if at.op.attr("roundingmode") not in (None, "to_nearest_even"):
        raise NoLoweringError("with a rounding mode; use `pto.ftof`")
    return at.code.cast("fptrunc", at.operand("input"), at.result_type)


def _rounded_division(sign: str, *, upwards: bool) -> Lower:
    """Division truncates, so an inexact quotient on one side of zero is one step short."""

    def lower(at: Lowering) -> Value:
        code, (lhs, rhs) = at.code, at.operands
        quotient = code.binary(f"{sign}div", lhs, rhs)
        is_short = code.compare("ne", code.binary("mul", quotient, rhs), lhs)
        if sign == "s":
            side = code.compare("sge" if upwards else "slt", code.binary("xor", lhs, rhs), 0)
            is_short = code.binary("and", is_short, side)
        return code.binary("add" if upwards else "sub", quotient, code.resize(is_short, lhs.type))

    return lower


def _full_product(*, signed: bool) -> Lower:
    def lower(at: Lowering) -> list[Value]:
        code, type = at.code, at.result_type
        wide = type.holding(integer(2 * type.element.bits))
        lhs, rhs = (code.resize(value, wide, signed=signed) for value in at.operands)
        product = code.binary("mul", lhs, rhs)
        high = code.binary("lshr", product, type.element.bits)
        return [code.resize(product, type), code.resize(high, type)]

    return lower


def _sum_and_carry(at: Lowering) -> list[Value]:
    lhs, rhs = at.operands
    total = at.code.binary("add", lhs, rhs)
    return [total, at.code.compare("ult", total, lhs)]


def _reciprocal_root(at: Lowering) -> Value:
    (root,) = at.call("llvm.sqrt.{result:overload}", at.operands, at.result_types)
    one = number_attr(1, at.op.element("result"))
    return at.code.binary("fdiv", constant(root.type, _scalar(one).bits or 0), root)


def _instruction(opcode: str) -> Lower:
    return lambda at: at.code.compute(at.result_type, f"{opcode} {listed(at.operands)}")


def _same_value(at: Lowering) -> list[Value]:
    if [value.type for value in at.operands] != at.result_types:
        raise NoLoweringError("between types that differ there")
    return at.operands


LOWERINGS: dict[str, Lower] = {
    **{f"arith.{name}": _binary(opcode) for name, opcode in _BINARY.items()},
    **{name: _cast(opcode) for name, opcode in _CASTS.items()},
    **{name: intrinsic(f"llvm.{stem}.{{result:overload}}") for name, stem in _FUNCTIONS.items()},
    "arith.constant": _constant,
    "arith.index_cast": _index_cast(signed=True),
    "arith.index_castui": _index_cast(signed=False),
    "arith.truncf": _narrow_float,
    "arith.cmpi": _compare("icmp"),
    "arith.cmpf": _compare("fcmp"),
    "arith.select": _instruction("select"),
    "arith.negf": _instruction("fneg"),
    "arith.ceildivsi": _rounded_division("s", upwards=True),
    "arith.ceildivui": _rounded_division("u", upwards=True),
    "arith.floordivsi": _rounded_division("s", upwards=False),
    "arith.mulsi_extended": _full_product(signed=True),
    "arith.mului_extended": _full_product(signed=False),
    "arith.addui_extended": _sum_and_carry,
    "math.absi": intrinsic("llvm.abs.{result:overload}", "operand", constant(I1, 0)),
    "math.rsqrt": _reciprocal_root,
    "llvm.mlir.constant": _constant,
    "llvm.mlir.undef": lambda at: undefined(at.result_type),
    "llvm.extractelement": _instruction("extractelement"),
    "llvm.insertelement": _instruction("insertelement"),
    "builtin.unrealized_conversion_cast": _same_value,
}
