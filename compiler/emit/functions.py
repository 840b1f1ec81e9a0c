"""What kind of function a `func.func` is, and which one an op names."""

from compiler.dialect.ir import Op, module_around
from compiler.dialect.standard.func import KERNEL_MARKS

Symbol = tuple[Op | None, str]  # a module, and a name in it


def has_body(function: Op) -> bool:
    return function.regions[0].first_block is not None


def is_kernel(function: Op) -> bool:
    return any(map(function.has, KERNEL_MARKS))


def is_exported(function: Op) -> bool:
    """`pto.aiv` marks a helper that PyPTO compiles apart, and links into a vector kernel."""
    is_helper = function.has("pto.aiv") and function.attr("sym_visibility") != "private"
    return is_kernel(function) or is_helper or function.attr("pto.visibility") == "external"


def symbol_of(op: Op, attribute: str = "sym_name") -> Symbol:
    """The function that this attribute of the op names."""
    return module_around(op), op.attr(attribute)
