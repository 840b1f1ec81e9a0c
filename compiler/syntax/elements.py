"""The elements of an op's format. Each reads its part of a statement, and prints it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from compiler.dialect.kinds import Kind
from compiler.dialect.properties import Property
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Attr
from compiler.syntax.cursor import Cursor, MismatchError
from compiler.syntax.grammar import fault

if TYPE_CHECKING:
    from compiler.dialect.ir import Op
    from compiler.syntax.printer import Line

_POINTER = "!pto.ptr"


class FormatElement:
    def read(self, cursor: Cursor) -> None:
        raise NotImplementedError

    def print(self, line: "Line") -> None:
        raise NotImplementedError

    def has_content(self, op: "Op") -> bool:
        """Whether a group that holds this has a reason to be printed."""
        return False

    def can_print(self, op: "Op") -> bool:
        """Whether what it prints of this op would be read back."""
        return True

    def shows(self, op: "Op") -> Iterator[str]:
        """The operands, results and attributes that it prints of this op."""
        return iter(())


class Whitespace(FormatElement):
    def print(self, line: "Line") -> None:
        line.space()


class Literal(FormatElement):
    def __init__(self, text: str) -> None:
        self.text = text

    def read(self, cursor: Cursor) -> None:
        if not cursor.accept(self.text):
            raise MismatchError

    def print(self, line: "Line") -> None:
        line.write(self.text)


class OperandList(FormatElement):
    def __init__(self, name: str, kind: Kind, repeated: bool) -> None:
        self.name = name
        self.kind = kind
        self.repeated = repeated
        self.leave = 0

    def read(self, cursor: Cursor) -> None:
        if self.kind.most is None and not self.repeated:
            cursor.operand_list(self.name, self.leave)
        else:
            cursor.operand(self.name)

    def print(self, line: "Line") -> None:
        values = line.of_this_round(self.name) if self.repeated else line.op.all(self.name)
        line.untyped += values
        line.values(values)

    def has_content(self, op: "Op") -> bool:
        return op.has(self.name)

    def can_print(self, op: "Op") -> bool:
        return self.kind.most is None or op.has(self.name)

    def shows(self, op: "Op") -> Iterator[str]:
        yield self.name


class Types(FormatElement):
    """`!x`, or `!x=y` for one type that several share."""

    def __init__(self, spec: OpSpec, names: Sequence[str], repeated: bool) -> None:
        self.names = names
        self.kind = {**spec.results, **spec.operands}[names[0]]
        self.results = [name for name in names if name not in spec.operands]
        self.repeated = repeated

    def read(self, cursor: Cursor) -> None:
        operands = [mention for mention in cursor.operands if mention.role in self.names]
        if len(self.names) > 1:
            cursor.give_type([*operands, *map(cursor.new_result, self.results)])
        elif self.results:
            self._read_results(cursor)
        elif self.repeated:
            untyped = [mention for mention in operands if mention.type is None]
            if not untyped:
                raise MismatchError
            cursor.give_type(untyped[:1])
        elif operands or self.kind.most is None:
            cursor.give_types(operands)
        else:
            raise MismatchError

    def _read_results(self, cursor: Cursor) -> None:
        is_list = self.kind.most is None
        if not is_list or cursor.at_type():
            cursor.give_type([cursor.new_result(self.names[0])])
            while is_list and cursor.accept(","):
                cursor.give_type([cursor.new_result(self.names[0])])

    def print(self, line: "Line") -> None:
        name = self.names[0]
        values = line.of_this_round(name) if self.repeated else line.op.all(name)
        line.untyped = [value for value in line.untyped if value not in values]
        line.types(values[:1] if len(self.names) > 1 else values)

    def has_content(self, op: "Op") -> bool:
        return op.has(self.names[0])

    def can_print(self, op: "Op") -> bool:
        return self.kind.most is None or op.has(self.names[0])

    def shows(self, op: "Op") -> Iterator[str]:
        return iter(self.results)


class ShortPointerType(Types):
    """`!x:short`: MLIR leaves out the name of a type that the op's declaration fixes."""

    def read(self, cursor: Cursor) -> None:
        if cursor.next.value != "<":
            return super().read(cursor)
        (name,) = self.names
        operands = (mention for mention in cursor.operands if mention.role == name)
        mention = next(operands, None) or cursor.new_result(name)
        mention.type, mention.type_span = cursor.nameless_type(_POINTER)
        return None

    def print(self, line: "Line") -> None:
        line.short_type(line.op[self.names[0]], _POINTER)


class RecentTypes(FormatElement):
    """`!*`: the types of the operands that were written since the last `!*`."""

    def read(self, cursor: Cursor) -> None:
        cursor.give_types(cursor.operands[cursor.typed_up_to :])
        cursor.typed_up_to = len(cursor.operands)

    def print(self, line: "Line") -> None:
        line.types(line.untyped)
        line.untyped = []


class AttributeDictionary(FormatElement):
    def read(self, cursor: Cursor) -> None:
        cursor.dictionary()

    def print(self, line: "Line") -> None:
        line.dictionary()


class Setting(FormatElement):
    """`@name=value`: the keyword before it means this value."""

    def __init__(self, name: str, value: Attr, declared: Property) -> None:
        self.name = name
        self.value = value
        self.declared = declared

    def read(self, cursor: Cursor) -> None:
        cursor.set(self.name, self.value)

    def print(self, line: "Line") -> None:
        line.write("")

    def has_content(self, op: "Op") -> bool:
        return self.can_print(op) and self.value != self.declared.default

    def can_print(self, op: "Op") -> bool:
        return op.attributes.get(self.name, self.declared.default) == self.value

    def shows(self, op: "Op") -> Iterator[str]:
        yield self.name


class RegionField(FormatElement):
    def __init__(self, name: str, index: int) -> None:
        self.name = name
        self.index = index

    def read(self, cursor: Cursor) -> None:
        cursor.region(self.name)

    def print(self, line: "Line") -> None:
        line.region(line.op.regions[self.index])

    def has_content(self, op: "Op") -> bool:
        return op.regions[self.index].first_block is not None


class Concatenation(FormatElement):
    """A part of a format whose elements follow one another."""

    def __init__(self, items: Sequence[FormatElement]) -> None:
        self.items = items
        self.words = [item for item in items if not isinstance(item, Whitespace)]

    def read(self, cursor: Cursor) -> None:
        for word in self.words:
            word.read(cursor)

    def print(self, line: "Line") -> None:
        for item in self.items:
            item.print(line)

    def has_content(self, op: "Op") -> bool:
        return any(word.has_content(op) for word in self.words)

    def can_print(self, op: "Op") -> bool:
        return all(word.can_print(op) for word in self.words)

    def shows(self, op: "Op") -> Iterator[str]:
        for word in self.words:
            yield from word.shows(op)


class Group(FormatElement):
    def __init__(self, alternatives: Sequence[Concatenation]) -> None:
        self.alternatives = alternatives

    def _printed(self, op: "Op") -> Sequence[Concatenation]:
        return [run for run in self.alternatives if run.has_content(op) and run.can_print(op)]

    def print(self, line: "Line") -> None:
        printed = self._printed(line.op)
        for position, run in enumerate(printed):
            line.group(run, continues=position > 0)
        if not printed:
            line.write("")

    def has_content(self, op: "Op") -> bool:
        return any(run.has_content(op) for run in self._printed(op))

    def shows(self, op: "Op") -> Iterator[str]:
        for run in self._printed(op):
            yield from run.shows(op)


class Optional(Group):
    def read(self, cursor: Cursor) -> None:
        any(cursor.attempt(run.read) for run in self.alternatives)

    def _printed(self, op: "Op") -> Sequence[Concatenation]:
        return super()._printed(op)[:1]


class Choice(Group):
    def read(self, cursor: Cursor) -> None:
        if not any(cursor.attempt(run.read) for run in self.alternatives):
            raise MismatchError

    def _printed(self, op: "Op") -> Sequence[Concatenation]:
        return (super()._printed(op) or [r for r in self.alternatives if r.can_print(op)])[:1]

    def can_print(self, op: "Op") -> bool:
        return bool(self._printed(op))


class AnyOrder(Group):
    def read(self, cursor: Cursor) -> None:
        left = list(self.alternatives)
        while found := next((run for run in left if _advances(cursor, run)), None):
            left.remove(found)


class Listed(Group):
    """A group whose parts come in any order, with commas. As in ptoas, one may follow the last."""

    def read(self, cursor: Cursor) -> None:
        left = list(self.alternatives)
        while found := next((run for run in left if _advances(cursor, run)), None):
            left.remove(found)
            if not cursor.accept(","):
                return

    def _printed(self, op: "Op") -> Sequence[Concatenation]:
        return [run for run in self.alternatives if run.can_print(op)]

    def print(self, line: "Line") -> None:
        for position, run in enumerate(self._printed(line.op)):
            line.write("," if position else "")
            line.group(run, continues=position > 0)


_MOST_ROUNDS = 64


class Repeat(Group):
    def read(self, cursor: Cursor) -> None:
        first = cursor.at
        for _ in range(_MOST_ROUNDS + 1):
            if not _advances(cursor, self.alternatives[0]):
                return
        message = f"a clause is repeated more than {_MOST_ROUNDS} times"
        raise fault("limit-exceeded", message, cursor.since(first))

    def print(self, line: "Line") -> None:
        (run,) = self.alternatives
        counted = next(word for word in run.words if isinstance(word, OperandList | Types))
        rounds = len(
            line.op.all(counted.name if isinstance(counted, OperandList) else counted.names[0])
        )
        for line.round in range(rounds):
            line.group(run, continues=line.round > 0)
        if not rounds:
            line.write("")


def _advances(cursor: Cursor, run: Concatenation) -> bool:
    first = cursor.at
    return cursor.attempt(run.read) and cursor.at > first
