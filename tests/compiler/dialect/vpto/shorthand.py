"""A shorthand for ops with many operands, in which a value's name says what it is.

`%16` is an i64 constant, `%true` an i1, `%f32` a scalar, `%x2xf16` a vector, and `%ub_f32` a
pointer. `*` stands for the types of all such values on its line.
"""

import re

from tests import support

_OWN_FLOATS = ("hif8", "f4E1M2x2", "f4E2M1x2")
_VALUE = re.compile(r"%(-?\d+|true|false|index|(?:b?f|i)\d+|x\d\w+|[a-z0-9]+_\w+)\b")


def _type(name):
    space, _, element = name.rpartition("_")
    if space:
        return f"!pto.ptr<{_type(f'x{element}' if element[0].isdigit() else element)}, {space}>"
    if name in _OWN_FLOATS:
        return f"!pto.{name}"
    if name.startswith("x"):
        return f"vector<{name[1:]}>"
    return "i1" if name in ("true", "false") else name if name[0].isalpha() else "i64"


def _spelled_out(ops):
    return "\n".join(
        line.replace("*", ", ".join(map(_type, _VALUE.findall(line)))) for line in ops.splitlines()
    )


def _function(ops, marked="", parameter=""):
    parameters, constants = [parameter] if parameter else [], []
    for name in dict.fromkeys(_VALUE.findall(ops)):
        if name in ("true", "false"):
            constants.append(f"%{name} = arith.constant {name}")
        elif name[0].isalpha():
            parameters.append(f"%{name}: {_type(name)}")
        else:
            constants.append(f"%{name} = arith.constant {name} : i64")
    return support.kernel("\n".join([*constants, _spelled_out(ops)]), ", ".join(parameters), marked)


def codes(ops, marked="", parameter="", beside=""):
    return support.codes(beside + "\n" + _function(ops, marked, parameter))


def assert_accepted(op, marked=""):
    """The op has no fault, and is printed as it is written here, but for its names."""

    def plain(text):
        return re.sub(r"%[\w-]+", "%", text)

    assert codes(op, marked) == []
    assert plain(_spelled_out(op)) in plain(support.round_trip(_function(op, marked)))
