"""`arith`. Integers wrap and have no sign, so each op casts them to the reading that it needs."""

from compiler.dialect.fields import scalar_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import F64, Scalar
from compiler.emit.cpp.spelling import NoSpellingError, cpp_type
from compiler.emit.cpp.variables import declaration, passed_to
from compiler.emit.cpp.writer import Emit, Writer

_SIGNED = {
    "divsi": "{0} / {1}",
    "remsi": "{0} % {1}",
    "ceildivsi": "{0} / {1} + ({0} % {1} != 0 && ({0} < 0) == ({1} < 0))",
    "floordivsi": "{0} / {1} - ({0} % {1} != 0 && ({0} < 0) != ({1} < 0))",
    "shrsi": "{0} >> {1}",
    "maxsi": "{0} < {1} ? {1} : {0}",
    "minsi": "{0} < {1} ? {0} : {1}",
    "andi": "{0} & {1}",
    "ori": "{0} | {1}",
    "xori": "{0} ^ {1}",
    **dict.fromkeys(["extsi", "trunci", "index_cast", "sitofp"], "{0}"),
}
# Signed overflow is undefined in C++, so whatever can overflow is computed without a sign.
_UNSIGNED = {
    "addi": "{0} + {1}",
    "subi": "{0} - {1}",
    "muli": "{0} * {1}",
    "divui": "{0} / {1}",
    "remui": "{0} % {1}",
    "ceildivui": "{0} / {1} + ({0} % {1} != 0)",
    "shli": "{0} << {1}",
    "shrui": "{0} >> {1}",
    "maxui": "{0} < {1} ? {1} : {0}",
    "minui": "{0} < {1} ? {0} : {1}",
    **dict.fromkeys(["extui", "index_castui", "uitofp"], "{0}"),
}
_IS_NEGATIVE = "__builtin_signbit((float){0})"
_FLOAT = {
    "addf": "{0} + {1}",
    "subf": "{0} - {1}",
    "mulf": "{0} * {1}",
    "divf": "{0} / {1}",
    "negf": "-{0}",
    "maxnumf": "{0} != {0} || {0} < {1} ? {1} : {0}",
    "minnumf": "{0} != {0} || {1} < {0} ? {1} : {0}",
    # These two pass a NaN on, and put -0 below +0.
    "maximumf": "{1} != {1} || {0} < {1} || ({0} == {1} && " + _IS_NEGATIVE + ") ? {1} : {0}",
    "minimumf": "{1} != {1} || {1} < {0} || ({0} == {1} && !" + _IS_NEGATIVE + ") ? {1} : {0}",
}
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_FLOAT_PREDICATES = {
    "false": "false",
    "true": "true",
    **{f"o{name}": f"{{0}} {sign} {{1}}" for name, sign in _RELATIONS.items()},
    "one": "{0} < {1} || {0} > {1}",
    "ord": "{0} == {0} && {1} == {1}",
    "uno": "{0} != {0} || {1} != {1}",
    "ueq": "!({0} < {1} || {0} > {1})",
    "une": "{0} != {1}",
    "ult": "!({0} >= {1})",
    "ule": "!({0} > {1})",
    "ugt": "!({0} <= {1})",
    "uge": "!({0} < {1})",
}


def _bits(value: Value) -> int:
    if not isinstance(value.type, Scalar):
        raise NoSpellingError(value.type)
    return value.type.bits


def _signed(w: Writer, value: Value) -> str:
    if _bits(value) == 1:
        return f"(-(int32_t){w[value]})"
    return f"(int{_bits(value)}_t){w[value]}" if scalar_type(value).is_unsigned else w[value]


def _unsigned(w: Writer, value: Value) -> str:
    """A value as unsigned, in 32 bits or more: C++ promotes what is narrower to a signed `int`."""
    bits = _bits(value)
    cast = "" if bits == 1 else f"(uint{bits}_t)"
    return f"{'(uint32_t)' if bits < 32 else ''}{cast}{w[value]}"


def _define_narrowed(w: Writer, result: Value, expression: str) -> None:
    operand = f"({expression})" if " " in expression else expression
    is_bit = _bits(result) == 1  # a cast to `bool` would look at all bits
    w.define(result, f"{operand} & 1" if is_bit else f"({cpp_type(result.type)}){operand}")


def _on_integers(formula: str, is_signed: bool) -> Emit:
    read = _signed if is_signed else _unsigned

    def emit(w: Writer, op: Op) -> None:
        expression = formula.format(*(read(w, operand) for operand in op.operands))
        if is_signed and _bits(op.result) >= 32 and op.result.type == op.operands[0].type:
            w.define(op.result, expression)
        else:
            _define_narrowed(w, op.result, expression)

    return emit


def _on_floats(formula: str) -> Emit:
    return lambda w, op: w.define(op.result, formula.format(*(w[value] for value in op.operands)))


def _remainder(w: Writer, op: Op) -> None:
    function, type = ("fmod", "double") if op.result.type == F64 else ("fmodf", "float")
    w.define(op.result, f"__builtin_{function}(({type}){w[op['lhs']]}, ({type}){w[op['rhs']]})")


def _float_function(function: str) -> Emit:
    def emit(w: Writer, op: Op) -> None:
        suffix, type = ("", "double") if op.result.type == F64 else ("f", "float")
        w.define(op.result, f"__builtin_{function}{suffix}(({type}){w[op['operand']]})")

    return emit


def _magnitude(w: Writer, op: Op) -> None:
    value, bits = _signed(w, op["operand"]), _unsigned(w, op["operand"])
    _define_narrowed(w, op.result, f"{value} < 0 ? 0 - {bits} : {bits}")


def _compare_integers(w: Writer, op: Op) -> None:
    predicate = op.attr("predicate")
    read = {"u": _unsigned, "s": _signed}.get(predicate[0], Writer.__getitem__)
    w.define(op.result, f"{read(w, op['lhs'])} {_RELATIONS[predicate[-2:]]} {read(w, op['rhs'])}")


def _compare_floats(w: Writer, op: Op) -> None:
    _on_floats(_FLOAT_PREDICATES[op.attr("predicate")])(w, op)


def _select(w: Writer, op: Op) -> None:
    variable = declaration(w, op.result)
    chosen, other = (passed_to(w, op[name], op.result) for name in ("true_value", "false_value"))
    w.line(f"{variable} = {w[op['condition']]} ? {chosen} : {other};")


def _convert(w: Writer, op: Op) -> None:
    if op.attr("roundingmode") not in (None, "to_nearest_even"):
        raise op.unsupported(f"with rounding `{op.attr('roundingmode')}` in C++")
    w.define(op.result, f"({cpp_type(op.result.type)}){w[op['input']]}")


def _float_to_integer(w: Writer, op: Op) -> None:
    sign = "u" if op.name == "arith.fptoui" else ""
    _define_narrowed(w, op.result, f"({sign}int{max(_bits(op.result), 32)}_t){w[op['input']]}")


def _bitcast(w: Writer, op: Op) -> None:
    source = w.temporary("bits", cpp_type(op["input"].type), w[op["input"]])
    w.line(f"{declaration(w, op.result)};")
    w.line(f"__builtin_memcpy(&{w[op.result]}, &{source}, sizeof({source}));")


def _add_with_carry(w: Writer, op: Op) -> None:
    lhs, rhs = (_unsigned(w, operand) for operand in op.operands)
    _define_narrowed(w, op["sum"], f"{lhs} + {rhs}")
    w.define(op["overflow"], f"{_unsigned(w, op['sum'])} < {lhs}")


def _multiply_wide(w: Writer, op: Op) -> None:
    bits, is_signed = _bits(op["lhs"]), op.name == "arith.mulsi_extended"
    if bits > 32:
        type = "__int128" if is_signed else "unsigned __int128"
    else:
        type = "int64_t" if is_signed else "uint64_t"
    lhs, rhs = ((_signed if is_signed else _unsigned)(w, operand) for operand in op.operands)
    product = w.temporary("product", type, f"({type}){lhs} * ({type}){rhs}")
    _define_narrowed(w, op["low"], product)
    _define_narrowed(w, op["high"], f"{product} >> {bits}")


_BY_NAME: dict[str, Emit] = {
    **{name: _on_integers(formula, is_signed=True) for name, formula in _SIGNED.items()},
    **{name: _on_integers(formula, is_signed=False) for name, formula in _UNSIGNED.items()},
    **{name: _on_floats(formula) for name, formula in _FLOAT.items()},
    "constant": lambda w, op: None,  # the writer declares it when it is first used
    "remf": _remainder,
    "cmpi": _compare_integers,
    "cmpf": _compare_floats,
    "select": _select,
    **dict.fromkeys(["extf", "truncf"], _convert),
    **dict.fromkeys(["fptosi", "fptoui"], _float_to_integer),
    "bitcast": _bitcast,
    "addui_extended": _add_with_carry,
    **dict.fromkeys(["mulsi_extended", "mului_extended"], _multiply_wide),
}
EMITTERS = {f"arith.{name}": emit for name, emit in _BY_NAME.items()}
# What the scalar `pto` ops need of `math`. The chip always rounds to even, so `rint` does.
_FUNCTIONS = {"absf": "fabs", "roundeven": "rint", **{n: n for n in ("round", "floor", "ceil")}}
EMITTERS |= {f"math.{name}": _float_function(function) for name, function in _FUNCTIONS.items()}
EMITTERS["math.absi"] = _magnitude
