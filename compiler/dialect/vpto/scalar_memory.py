"""Loads, stores and atomic updates of single elements."""

from compiler.chip import Pipe, Space
from compiler.dialect import types
from compiler.dialect.enums import L1CACHE, LD_L2CACHE, SIGNEDNESS, ST_L2CACHE
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.reaches import Bursts, Computed, OperandNumbers
from compiler.dialect.kinds import INDEX, POINTER, Kind, exactly
from compiler.dialect.properties import enum
from compiler.dialect.rules import (
    Elements,
    element_types,
    forbids,
    function_has,
    in_space,
    is_element_of,
    require,
    same_type,
    when,
)
from compiler.dialect.scalar.signatures import BEFORE_SCALAR_OPS
from compiler.dialect.site import Fault, Faults, Place, Site
from compiler.dialect.spec import VPTO_LEVEL, Counterpart
from compiler.dialect.standard.func import KERNEL_MARKS
from compiler.dialect.tile.storage.pointers import load_syntax, store_syntax
from compiler.dialect.types import BF16, F16, F32, PointerType, Type, VectorType
from compiler.dialect.vpto.simt.threads import (
    NO_SIGNEDNESS_ON_FLOATS,
    SIGNEDNESS_CLAUSE,
    inside_simt,
    pair_of,
    runs_per_thread,
)

# By number of lanes, what one access to global memory can move; None is a plain scalar.
_GLOBAL_ELEMENTS: dict[types.Shape | None, Elements] = {
    None: Elements("int8 int16 int32 int64 f16 bf16 f32 f64 fp8 hif8 !pto.hif8x2"),
    (2,): Elements("int8 int16 int32 f16 bf16 f32 fp8"),
    (4,): Elements("fp8"),
    (8,): Elements("fp8"),
}


def _fits_one_access(type: Type) -> bool:
    shape, element = (type.shape, type.element) if isinstance(type, VectorType) else (None, type)
    return shape in _GLOBAL_ELEMENTS and element in _GLOBAL_ELEMENTS[shape].types


def _in_scalar_code_of_kernel(op: Site) -> Faults:
    if runs_per_thread(op):
        message = f"`{op.name}` cannot run in SIMT code, which has `pto.ldg` and `pto.stg`"
        yield Fault("misplaced-op", message)
    elif not any(function_has(op, mark) for mark in KERNEL_MARKS):
        yield Fault("misplaced-op", f"`{op.name}` belongs in a function marked `pto.kernel`")


def _one_element(op: OpLike, number: OperandNumbers) -> Bursts | None:
    """`Element` would say that the access goes through the scalar unit's cache."""
    size, offset = op.element("ptr").bytes, number("offset")
    return None if offset is None else Bursts(offset * size, size)


ACCESS = VPTO_LEVEL.family("Scalar memory access", rules=[is_element_of("value", "ptr")])

_UNCACHED = exactly(types.I8, types.I16, types.I32, types.I64)
UNCACHED = ACCESS.family(
    reaches={"ptr": Computed(_one_element)},
    pipe=Pipe.S,
    rules=[
        forbids("l1cache l2cache", "since it bypasses the cache"),
        in_space("ptr", Space.GM),
        _in_scalar_code_of_kernel,
    ],
)
UNCACHED.op(
    "ld_dev",
    "Reads an integer from global memory, bypassing the scalar unit's data cache.",
    operands={"ptr": POINTER.read, "offset": INDEX},
    results={"value": _UNCACHED},
    syntax=load_syntax(),
)
UNCACHED.op(
    "st_dev",
    "Writes an integer to global memory, bypassing the scalar unit's data cache.",
    operands={"value": _UNCACHED, "ptr": POINTER.write, "offset": INDEX},
    syntax=store_syntax(),
)

_GLOBAL = Kind("a number, a pair of numbers of up to 32 bits, or 4 or 8 fp8", _fits_one_access)
# A policy may be left out, but is printed even where it is the default.
_L1_POLICY, _L2_POLICY = "[= l1cache($l1cache:bare)|=]", "[= l2cache($l2cache:bare)|=]"
_STORE_POLICY = {"l2cache": enum(ST_L2CACHE).defaults_to("nmfv")}
PER_THREAD = ACCESS.family(
    attributes={"l1cache": enum(L1CACHE).defaults_to("cache")},
    pipe=Pipe.V,
    rules=[in_space("ptr", Space.GM), inside_simt],
)
PER_THREAD.op(
    "ldg",
    "Reads an element of global memory from a SIMT thread, under the given cache policies.",
    operands={"ptr": POINTER.read, "offset": INDEX},
    results={"value": _GLOBAL},
    attributes={"l2cache": enum(LD_L2CACHE).defaults_to("nmfv")},
    syntax=load_syntax(_L1_POLICY + _L2_POLICY),
)
PER_THREAD.op(
    "stg",
    "Writes an element of global memory from a SIMT thread, under the given cache policies.",
    operands={"ptr": POINTER.write, "offset": INDEX, "value": _GLOBAL},
    attributes=_STORE_POLICY,
    syntax=store_syntax(_L1_POLICY + _L2_POLICY),
)


def _is_packed(op: Site) -> bool:
    return isinstance(op["value"].type, VectorType)


def _packed_result_is_unused(place: Place) -> Faults:
    if _is_packed(place.op) and (users := place.users("old")):
        message = "an atomic update of a packed pair gives no old value; leave its result unused"
        yield Fault("operand-type", message, "old", see=(users[0], "it is used here"))


_UPDATED = exactly(types.I32, types.I64, F16, BF16, F32, pair_of(F16), pair_of(BF16))
_ATOMIC_TAIL = f"{_L2_POLICY}{SIGNEDNESS_CLAUSE} {{attrs}} : !ptr, "
ATOMIC = ACCESS.family(
    "Atomics",
    atomic=True,
    operands={"ptr": POINTER.update, "value": _UPDATED},
    results={"old": _UPDATED},
    attributes={**_STORE_POLICY, "signedness": enum(SIGNEDNESS).optional},
    syntax=f"$ptr, $value{_ATOMIC_TAIL}!value -> !old",
    rules=[
        same_type("value compare old"),
        in_space("ptr", Space.GM, Space.VEC),
        require(
            "ptr",
            "memory-space",
            "global memory to update an i64",
            lambda type: type != PointerType(types.I64, Space.VEC),
        ),
        NO_SIGNEDNESS_ON_FLOATS,
        when(_is_packed, inside_simt),
    ],
    place_rules=[_packed_result_is_unused],
)
ATOMIC.op("atomic_max", "Raises an element to at least `value` atomically; gives its old value.")
ATOMIC.op("atomic_min", "Lowers an element to at most `value` atomically; gives its old value.")

# These write the same bits with either signedness.
SIGN_BLIND = ATOMIC.family(
    attributes={"signedness": enum(SIGNEDNESS).optional.during(BEFORE_SCALAR_OPS)},
    counterpart=lambda op: Counterpart(op.spec.name, {}, {"signedness": None}),
)
SIGN_BLIND.op("atomic_exch", "Replaces an element atomically, and gives its old value.")
SIGN_BLIND.op("atomic_add", "Adds to an element atomically, and gives its old value.")
SIGN_BLIND.op("atomic_sub", "Subtracts from an element atomically, and gives its old value.")
SIGN_BLIND.op(
    "atomic_cas",
    "Replaces an element atomically if it equals `compare`, and gives its old value.",
    operands={"ptr": POINTER.update, "compare": _UPDATED, "value": _UPDATED},
    syntax=f"$ptr, $compare, $value{_ATOMIC_TAIL}!value=compare -> !old",
)
BITWISE = SIGN_BLIND.family(rules=[element_types("value", "i32 i64")])
BITWISE.op("atomic_and", "Clears the bits that `value` lacks atomically, and gives the old value.")
BITWISE.op("atomic_or", "Sets the bits of `value` atomically, and gives the old value.")
BITWISE.op("atomic_xor", "Flips the bits of `value` atomically, and gives the old value.")
