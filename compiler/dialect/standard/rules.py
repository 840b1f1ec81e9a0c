"""What the standard ops share: mostly rules on handing values to a block, function or parent."""

from collections.abc import Mapping, Sequence

from compiler.dialect.site import Body, Fault, Faults, Site
from compiler.dialect.spec import ResultTypes
from compiler.dialect.types import Type, item_type_of
from compiler.wording import counted


def passes(op: Site, name: str, wanted: Sequence[Type], receiver: str) -> Faults:
    """The values called `name` have the types that `receiver` ("the loop carries") has."""
    values = op.all(name)
    if len(values) != len(wanted):
        message = f"{receiver} {counted(len(wanted), 'value')}, but this has {len(values)}"
        yield Fault("signature-mismatch", message)
        return
    for index, (value, type) in enumerate(zip(values, wanted, strict=True)):
        if value.type != type:
            message = f"{value} is {value.type}, but {receiver} {type} here"
            yield Fault("signature-mismatch", message, name, index)


def takes(block: Body, wanted: Sequence[Type], what: str) -> Faults:
    if tuple(block.argument_types) != tuple(wanted):
        found, needed = (", ".join(map(str, types)) for types in (block.argument_types, wanted))
        yield Fault("signature-mismatch", f"{what} takes ({found}), but is given ({needed})")


def element_type_of(operand: str) -> ResultTypes:
    """For `infer`: the result is one element of this operand."""

    def infer(types: Mapping[str, Sequence[Type]], _: object) -> list[Type]:
        return [item_type_of(types[operand][0])]

    return infer
