"""Small arrays and structs on the scalar unit's stack."""

from compiler.dialect import types
from compiler.dialect.kinds import ANY, INDEX, instance_of
from compiler.dialect.properties import integers
from compiler.dialect.rules import describe, one_per_dimension, same_element
from compiler.dialect.site import Fault, Faults, Place, Site
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.signatures import SCALAR
from compiler.dialect.types import EventIdArrayType, LocalArrayType, StructType
from compiler.wording import counted

LOCAL_ARRAY = instance_of("a local array", LocalArrayType)
EVENT_ARRAY = instance_of("an array of event ids", EventIdArrayType)
STRUCT = instance_of("a struct", StructType)


def _path_reaches_value(op: Site) -> Faults:
    field, value = op["s"].type, op["value"]
    for index in op.attr("path"):
        fields = field.fields if isinstance(field, StructType) else ()
        if not 0 <= index < len(fields):
            message = f"the path asks for field {index} of {field}, which has "
            yield Fault("attribute-value", message + counted(len(fields), "field"), "path")
            return
        field = fields[index]
    if isinstance(field, StructType):
        yield Fault("attribute-value", f"the path ends at {field}, but must reach a scalar", "path")
    elif value.type != field:
        message = f"{describe('value', value)} is {value.type}, but that field is {field}"
        yield Fault("operand-type", message, "value", instead=field.text if op.results else None)


def _stays_in_its_scope(place: Place) -> Faults:
    for user in place.users("s"):
        if user.op.spec.is_terminator:
            message = (
                f"`{user.op.name}` passes this struct out of the scope that holds its storage; "
                "declare it further out, and change it in place with `pto.struct_set`"
            )
            yield Fault("misplaced-op", message, see=(user, "it leaves here"))
            return


STACK = TILE_LEVEL.family("Local arrays and structs")
STACK.op(
    "declare_local_array",
    "Declares an array of scalars on the stack, not initialised.",
    results={"array": LOCAL_ARRAY},
    syntax="{attrs} -> !array",
)
ARRAY_ACCESS = STACK.family(
    rules=[one_per_dimension("indices", "array"), same_element("array value result")]
)
ARRAY_ACCESS.op(
    "local_array_get",
    "Reads an element of a local array.",
    operands={"array": LOCAL_ARRAY.read, "indices": INDEX.variadic},
    results={"result": SCALAR},
    syntax="$array[$indices] {attrs} : !array -> !result",
)
ARRAY_ACCESS.op(
    "local_array_set",
    "Writes an element of a local array.",
    operands={"array": LOCAL_ARRAY.write, "indices": INDEX.variadic, "value": SCALAR},
    syntax="$array[$indices], $value {attrs} : !array, !value",
)

STACK.op(
    "declare_eventid_array",
    "Declares an array of event ids, for flags that are chosen at run time.",
    results={"array": EVENT_ARRAY},
    syntax="{attrs} -> !array",
)
STACK.op(
    "eventid_array_get",
    "Reads an event id from an array.",
    operands={"array": EVENT_ARRAY.read, "index": INDEX},
    results={"result": INDEX},
    syntax="$array[$index] {attrs} : !array",
)
STACK.op(
    "eventid_array_set",
    "Writes an event id into an array.",
    operands={"array": EVENT_ARRAY.write, "index": INDEX, "value": INDEX},
    syntax="$array[$index], $value {attrs} : !array",
)

STACK.op(
    "declare_struct",
    "Declares a struct of scalars on the stack, not initialised.",
    results={"s": STRUCT},
    syntax="{attrs} -> !s",
    place_rules=[_stays_in_its_scope],
)
FIELD_ACCESS = STACK.family(attributes={"path": integers(types.I64)}, rules=[_path_reaches_value])
FIELD_ACCESS.op(
    "struct_get",
    "Reads a scalar field of a struct; the path gives a field number for each level.",
    operands={"s": STRUCT.read},
    results={"value": ANY},
    syntax="$s$path {attrs} : !s -> !value",
)
FIELD_ACCESS.op(
    "struct_set",
    "Writes a scalar field of a struct in place; the path gives a field number for each level.",
    operands={"s": STRUCT.write, "value": ANY},
    syntax="$s$path, $value {attrs} : !s, !value",
)
