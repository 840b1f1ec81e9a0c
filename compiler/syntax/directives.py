"""The parts of MLIR's own op syntax that a format cannot express: `~name(arguments)`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from compiler.dialect import types
from compiler.dialect.attributes import (
    ArrayAttr,
    DenseArrayAttr,
    DenseAttr,
    DictAttr,
    StringAttr,
    SymbolAttr,
    dynamic_mark,
    spell_dictionary,
)
from compiler.dialect.fields import types_of
from compiler.dialect.spec import ImpliedResult
from compiler.dialect.types import FunctionType, spell_results
from compiler.syntax.attribute_readers import number_value
from compiler.syntax.cursor import Cursor, MismatchError
from compiler.syntax.elements import FormatElement
from compiler.syntax.grammar import fault, span_of
from compiler.syntax.statement import Mention
from compiler.wording import counted

if TYPE_CHECKING:
    from compiler.dialect.ir import Op
    from compiler.syntax.printer import Line


class Directive(FormatElement):
    """A part of a format that is written in Python. Its arguments name the op's parts in it."""

    owns: Sequence[str] = ()

    def __init__(self, *names: str) -> None:
        self.names = names

    def shows(self, op: "Op") -> Iterator[str]:
        return iter((*self.names, *self.owns))

    def has_content(self, op: "Op") -> bool:
        return any(map(op.has, self.shows(op)))


def read_functional_type(cursor: Cursor, operands: Sequence[Mention], result_role: str) -> None:
    """Read `(types) -> types`, with one type for each of `operands`."""
    first = cursor.at
    written = cursor.listed("(", cursor.type)
    if len(written) != len(operands):
        message = f"{counted(len(written), 'type')} for {counted(len(operands), 'operand')}"
        raise fault("operand-count", f"this lists {message}", cursor.since(first))
    for operand, (type, span) in zip(operands, written, strict=True):
        operand.type, operand.type_span = type, span
    cursor.expect("->")
    cursor.result_types(result_role)


class FunctionalType(Directive):
    """`~functional(operands, results)` stands for their types, as `(types) -> types`."""

    def read(self, cursor: Cursor) -> None:
        operands = [mention for mention in cursor.operands if mention.role in self.names]
        read_functional_type(cursor, operands, self.names[-1])

    def print(self, line: "Line") -> None:
        inputs = tuple(value.type for name in self.names[:-1] for value in line.op.all(name))
        line.write(FunctionType(inputs, types_of(line.op.results)).text)


class CalleeType(FunctionalType):
    """A function type as for `~functional`, which is also the type of the first operand."""

    def read(self, cursor: Cursor) -> None:
        super().read(cursor)
        callee, *arguments = cursor.operands
        inputs, outputs = (
            tuple(m.type for m in side if m.type) for side in (arguments, cursor.results)
        )
        callee.type = FunctionType(inputs, outputs)


class ResultList(Directive):
    """`~results(name)`: one type, or any number in parentheses."""

    def read(self, cursor: Cursor) -> None:
        cursor.result_types(self.names[0])

    def print(self, line: "Line") -> None:
        line.write(spell_results(types_of(line.op.results)))


class ResultUnlessImplied(Directive):
    """`~unless_implied(result)`: its type, left out where the op's `ImpliedResult` gives it."""

    def read(self, cursor: Cursor) -> None:
        cursor.give_type([cursor.new_result(self.names[0])])

    def print(self, line: "Line") -> None:
        line.types(line.op.results)

    def has_content(self, op: "Op") -> bool:
        return bool(op.result.type != op.spec.required_fact(ImpliedResult).type_for(op))


class KeywordDictionary(Directive):
    """The remaining attributes, written `attributes {...}`."""

    def read(self, cursor: Cursor) -> None:
        if cursor.accept("attributes"):
            cursor.attributes += cursor.listed("{", cursor.entry)

    def print(self, line: "Line") -> None:
        line.dictionary("attributes ")


class FullDictionary(Directive):
    """`~all_attrs`: as `{attrs}`, but prints defaults too.

    `~all_attrs(written, declared)` also gives one attribute another name in the text.
    """

    def shows(self, op: "Op") -> Iterator[str]:
        return iter(())

    def read(self, cursor: Cursor) -> None:
        if cursor.next.value == "{":
            for entry in cursor.listed("{", cursor.entry):
                cursor.attributes.append(entry._replace(name=_renamed(entry.name, self.names)))

    def print(self, line: "Line") -> None:
        attributes = line.op.attributes.items()
        line.write(spell_dictionary({_renamed(n, self.names[::-1]): a for n, a in attributes}))


def _renamed(name: str, change: Sequence[str]) -> str:
    return change[1] if change and name == change[0] else name


class SymbolName(Directive):
    owns = ("sym_name",)

    def read(self, cursor: Cursor) -> None:
        if cursor.next.type != "SYMBOL":
            raise cursor.mismatch("a name that starts with `@`")
        cursor.set("sym_name", StringAttr(str(cursor.attribute()[0].plain)))

    def print(self, line: "Line") -> None:
        line.write(SymbolAttr(line.op.attr("sym_name")).text)


class FunctionSignature(Directive):
    """A signature, `(%a: type {attrs}, ...) -> (types)`. A declaration may omit the names."""

    owns = ("function_type", "arg_attrs", "res_attrs")

    def read(self, cursor: Cursor) -> None:
        first = cursor.at
        is_named = cursor.peek(1).type == "VALUE"

        def entry(named: bool, results: bool = False) -> tuple[types.Type, DictAttr]:
            if named:
                cursor.arguments.append(cursor.argument())
            type = (cursor.arguments[-1].type if named else None) or cursor.type()[0]
            entries = cursor.listed("{", cursor.entry) if cursor.next.value == "{" else []
            if not results:
                cursor.location()
            return type, DictAttr({entry.name: entry.value for entry in entries})

        inputs = cursor.listed("(", lambda: entry(is_named))
        outputs = []
        if cursor.accept("->"):
            if cursor.next.value == "(":
                outputs = cursor.listed("(", lambda: entry(False, results=True))
            else:
                outputs = [(cursor.type()[0], DictAttr({}))]
        signature = FunctionType(*(tuple(type for type, _ in side) for side in (inputs, outputs)))
        cursor.set("function_type", signature, cursor.since(first))
        for name, side in (("arg_attrs", inputs), ("res_attrs", outputs)):
            if any(entries.value for _, entries in side):
                cursor.set(name, ArrayAttr(tuple(entries for _, entries in side)))

    def print(self, line: "Line") -> None:
        op = line.op
        signature, body = op.attr("function_type"), op.regions[0].first_block

        def entries(written: Sequence[str], name: str) -> str:
            extras = op.attr(name) or [{}] * len(written)
            return ", ".join(
                f"{text} {spell_dictionary(extra)}" if extra else text
                for text, extra in zip(written, extras, strict=False)
            )

        inputs = line.arguments(body.args) if body else [type.text for type in signature.inputs]
        line.write(f"({entries(inputs, 'arg_attrs')})")
        if op.has("res_attrs"):
            line.write(f" -> ({entries([t.text for t in signature.outputs], 'res_attrs')})")
        elif signature.outputs:
            line.write(f" -> {spell_results(signature.outputs)}")


def _assignments(cursor: Cursor, role: str) -> list[tuple[Mention, Mention]]:
    def assignment() -> tuple[Mention, Mention]:
        cursor.arguments.append(argument := cursor.value())
        cursor.expect("=")
        return argument, cursor.operand(role)

    return cursor.listed("(", assignment)


def _type_as(source: Mention, *mentions: Mention) -> None:
    for mention in mentions:
        mention.type, mention.type_span = source.type, source.type_span


class ForHeader(Directive):
    """A loop's header: `%i = %from to %to step %step iter_args(%x = %init) -> (types) : type`."""

    owns = ("lower", "upper", "step", "inits", "results")

    def read(self, cursor: Cursor) -> None:
        counters = [cursor.value()]
        cursor.arguments.append(counters[0])
        for word, role in (("=", "lower"), ("to", "upper"), ("step", "step")):
            cursor.expect(word)
            counters.append(cursor.operand(role))
        if cursor.accept("iter_args"):
            carried = _assignments(cursor, "inits")
            cursor.expect("->")
            first = cursor.at
            cursor.result_types("results")
            if len(carried) != len(cursor.results):
                found = (
                    f"{counted(len(cursor.results), 'type')} for {counted(len(carried), 'value')}"
                )
                raise fault("operand-count", f"this lists {found}", cursor.since(first))
            for result, pair in zip(cursor.results, carried, strict=True):
                _type_as(result, *pair)
        if cursor.accept(":"):
            cursor.give_type(counters)
        else:
            _type_as(Mention("", counters[0].span, type=types.INDEX), *counters)

    def print(self, line: "Line") -> None:
        op, name = line.op, line.name
        counter, *carried = op.body.args
        line.write(f"{name(counter)} = {name(op['lower'])} to {name(op['upper'])}")
        line.write(f" step {name(op['step'])}")
        if carried:
            line.write(f" iter_args({line.assignments(carried, op.all('inits'))})")
            line.write(f" -> ({', '.join(map(str, op.result_types))})")
        if counter.type != types.INDEX:
            line.write(f"  : {counter.type}")
        line.named_arguments = op.body


class WhileHeader(Directive):
    """The header of an `scf.while`: `(%x = %init) : (types) -> types`."""

    owns = ("inits", "results")

    def read(self, cursor: Cursor) -> None:
        carried = _assignments(cursor, "inits") if cursor.next.value == "(" else []
        cursor.expect(":")
        read_functional_type(cursor, cursor.operands, "results")
        for argument, init in carried:
            _type_as(init, argument)

    def print(self, line: "Line") -> None:
        op = line.op
        if op.operands:
            line.write(f"({line.assignments(op.body.args, op.operands)}) ")
        line.write(f": {FunctionType(types_of(op.operands), types_of(op.results))}")
        line.named_arguments = op.body


class SwitchCases(Directive):
    """The regions of a switch: `case 0 {...} case 1 {...} default {...}`."""

    owns = ("cases",)

    def read(self, cursor: Cursor) -> None:
        numbers = []
        while cursor.accept("case"):
            numbers.append(number_value(cursor.take("NUMBER", "a number"), types.I64).value)
            cursor.region("cases*")
        cursor.expect("default")
        cursor.set("cases", DenseArrayAttr(types.I64, tuple(numbers)))
        cursor.region("default")

    def print(self, line: "Line") -> None:
        default, *cases = line.op.regions
        labels = [*(f"case {number}" for number in line.op.attr("cases")), "default"]
        for label, region in zip(labels, [*cases, default], strict=True):
            line.write(f"\n{line.indent}{label} ")
            line.region(region)


def _read_branch(cursor: Cursor, role: str) -> int:
    """Reads `^block(%a, %b : type, type)`, and gives the number of operands."""
    cursor.successor()
    if not cursor.accept("("):
        return 0
    operands = cursor.operand_list(role)
    cursor.expect(":")
    cursor.give_types(operands)
    cursor.expect(")")
    return len(operands)


class BranchTarget(Directive):
    """`~branch(operands, successor number)` stands for a block and the values passed to it."""

    def read(self, cursor: Cursor) -> None:
        _read_branch(cursor, self.names[0])

    def print(self, line: "Line") -> None:
        line.branch(line.op.successors[int(self.names[1])], line.op.all(self.names[0]))


class BranchTable(Directive):
    """The targets of a `cf.switch`: `[default: ^a, 0: ^b(%x : type)]`."""

    owns = ("default_operands", "case_operands", "case_values", "case_operand_segments")

    def read(self, cursor: Cursor) -> None:
        flag = types.element_of(cursor.operands[0].type or types.I32)
        cursor.expect("[", "default", ":")
        _read_branch(cursor, "default_operands")
        values, sizes = [], []
        while cursor.accept(","):
            values.append(number_value(cursor.take("NUMBER", "a number"), flag))
            cursor.expect(":")
            sizes.append(_read_branch(cursor, "case_operands"))
        cursor.expect("]")
        cursor.set("case_operand_segments", DenseArrayAttr(types.I32, tuple(sizes)))
        if values:
            cursor.set(
                "case_values", DenseAttr(tuple(values), types.VectorType((len(values),), flag))
            )

    def print(self, line: "Line") -> None:
        op = line.op
        labels = ["default", *map(str, op.attr("case_values") or ())]
        sizes = [len(op.all("default_operands")), *op.attr("case_operand_segments")]
        start = 1
        line.write("[")
        for label, size, block in zip(labels, sizes, op.successors, strict=True):
            line.write(f"{',' * (label != 'default')}\n{line.indent}  {label}: ")
            line.branch(block, op.operands[start : start + size])
            start += size
        line.write(f"\n{line.indent}]")


class MixedList(Directive):
    """`~mixed(operands, attribute)`: `[%a, 4]`. The attribute marks each operand's place."""

    def read(self, cursor: Cursor) -> None:
        role, name = self.names
        type = cursor.spec.attributes[name].number_type or types.I64

        def item() -> float:
            if cursor.next.type == "NUMBER":
                return number_value(cursor.take("NUMBER", ""), type).value
            cursor.operand(role)
            return dynamic_mark(type)

        first = cursor.at
        cursor.set(name, DenseArrayAttr(type, tuple(cursor.listed("[", item))), cursor.since(first))

    def print(self, line: "Line") -> None:
        values = iter(line.op.all(self.names[0]))
        static = line.op.attribute(self.names[1], DenseArrayAttr)
        mark = dynamic_mark(static.type)
        items = (line.name(next(values)) if n == mark else str(n) for n in static.value)
        line.write(f"[{', '.join(items)}]")


class TypedValue(Directive):
    """`~typed(attribute)`: any attribute with its type, as in `arith.constant 1 : i32`."""

    def read(self, cursor: Cursor) -> None:
        token = cursor.next
        if token.type == "NAME" and token.value not in ("true", "false"):
            raise fault("invalid-literal", f"`{token}` is no constant", span_of(token))
        cursor.set(self.names[0], *cursor.attribute())

    def print(self, line: "Line") -> None:
        line.write(line.op.attributes[self.names[0]].text)


class TypeAttribute(TypedValue):
    """`~type(attribute)`: an attribute that is a type."""

    def read(self, cursor: Cursor) -> None:
        cursor.set(self.names[0], *cursor.type())


class AllTyped(FormatElement):
    """A check, with no text, that no optional clause with an operand's type was left out."""

    def read(self, cursor: Cursor) -> None:
        for operand in cursor.operands:
            if operand.type is None:
                message = f"the list of types has none for `{operand.name}`"
                raise fault("operand-count", message, operand.span)

    def print(self, line: "Line") -> None:
        pass


class Lacking(FormatElement):
    """`~lacking(attribute)`, no text: this form is only for an op without that attribute."""

    def __init__(self, name: str) -> None:
        self.name = name

    def read(self, cursor: Cursor) -> None:
        if any(written.name == self.name for written in cursor.attributes):
            raise MismatchError

    def print(self, line: "Line") -> None:
        line.write("")

    def can_print(self, op: "Op") -> bool:
        return not op.has(self.name)


DIRECTIVES: dict[str, Callable[..., FormatElement]] = {
    "all_attrs": FullDictionary,
    "all_typed": AllTyped,
    "attributes": KeywordDictionary,
    "branch": BranchTarget,
    "branch_table": BranchTable,
    "callee_type": CalleeType,
    "for_header": ForHeader,
    "functional": FunctionalType,
    "lacking": Lacking,
    "mixed": MixedList,
    "results": ResultList,
    "signature": FunctionSignature,
    "switch_cases": SwitchCases,
    "symbol_name": SymbolName,
    "type": TypeAttribute,
    "typed": TypedValue,
    "unless_implied": ResultUnlessImplied,
    "while_header": WhileHeader,
}
