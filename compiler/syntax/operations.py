"""Reads an op, in custom or generic form, into the parts that its declaration names."""

from collections.abc import Mapping
from functools import cache

from compiler.diagnostics import Diagnostic, Severity, Span
from compiler.dialect import kinds
from compiler.dialect.attributes import DenseArrayAttr, IntAttr
from compiler.dialect.fields import layout_of, share_out
from compiler.dialect.registry import all_ops, lookup
from compiler.dialect.spec import SEGMENTS, OpSpec, Trait
from compiler.syntax import grammar
from compiler.syntax.cursor import END, Cursor, MismatchError
from compiler.syntax.directives import read_functional_type
from compiler.syntax.elements import Concatenation
from compiler.syntax.formats import forms_of
from compiler.syntax.grammar import SyntaxFaultError, fault, span_of
from compiler.syntax.statement import Mention, Statement
from compiler.syntax.terms import name_of
from compiler.wording import closest, counted

SHORT_NAMES = {
    "module": "builtin.module",
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
    "return": "func.return",
    "call": "func.call",
    "call_indirect": "func.call_indirect",
    "constant": "func.constant",
}
# Dialects of which we declare every op, and those that ptoas knows but we do only in part.
_COMPLETE_DIALECTS = {"pto", "arith", "func", "cf", "builtin"}
_PARTIAL_DIALECTS = {"scf", "math", "memref", "llvm", "affine", "tensor", "vector", "emitc"}


@cache
def foreign_op(name: str) -> OpSpec:
    """An op of some other dialect, which the generic form lets us read and print."""
    return OpSpec(
        name,
        "An op that pto-ls does not know.",
        operands={"operands": kinds.ANY.variadic},
        results={"results": kinds.ANY.variadic},
        regions=["regions*"],
        successors=["successors*"],
        traits=Trait.NO_TERMINATOR,
    )


def read_operation(statement: Statement, cursor: Cursor) -> None:
    statement.is_generic = cursor.tokens[0].type == "STRING"
    spec = statement.spec = _declaration(statement, name_of(cursor.tokens[0]))
    if statement.is_generic:
        cursor.restart(spec)
        _read_generic(cursor)
    else:
        _read_custom(statement, cursor, spec)
    if located := cursor.location():
        statement.location, statement.location_span = located
    expect_end(statement, cursor)
    _collect_attributes(statement, cursor, spec)
    _collect_values(statement, cursor, spec)
    statement.successors, statement.regions = cursor.successors, cursor.regions


def _declaration(statement: Statement, name: str) -> OpSpec:
    if spec := lookup(name if statement.is_generic else SHORT_NAMES.get(name, name)):
        return spec
    dialect, span = name.partition(".")[0], statement.name_span
    guess = closest(name, [*all_ops(), *SHORT_NAMES])
    is_typo = guess and abs(len(guess) - len(name)) <= 1 and (name in guess or guess in name)
    is_foreign = statement.is_generic or dialect in _PARTIAL_DIALECTS
    if is_foreign and "." in name and dialect not in _COMPLETE_DIALECTS and not is_typo:
        note = Diagnostic(
            "unsupported", f"pto-ls does not know `{name}`", span, Severity.INFORMATION
        )
        statement.diagnostics = [note]
        if statement.is_generic:
            return foreign_op(name)
        raise MismatchError
    span = Span(span.start + 1, span.end - 1) if statement.is_generic else span
    statement.diagnostics = [fault("unknown-op", f"unknown op `{name}`", span, guess).diagnostic]
    statement.spec = lookup(SHORT_NAMES.get(guess, guess)) if guess else None
    raise MismatchError


def _read_custom(statement: Statement, cursor: Cursor, spec: OpSpec) -> None:
    forms = forms_of(spec)
    if not forms:
        message = f'`{spec.name}` is written only in generic form: `"{spec.name}"(...) : ...`'
        raise fault("syntax", message, statement.name_span)
    if len(forms) > 1:
        for by_kind in (True, False):
            for form, statement.form in zip(forms, spec.forms, strict=True):
                cursor.restart(spec, by_kind)
                if cursor.attempt(form.read) and cursor.next.value in ("", "loc"):
                    return
    # Whichever reads the most; what is left over is reported by the caller.
    best = max(forms, key=lambda form: _reach(cursor, spec, form)) if forms[1:] else forms[0]
    statement.form = spec.forms[forms.index(best)]
    cursor.restart(spec)
    best.read(cursor)


def _reach(cursor: Cursor, spec: OpSpec, form: Concatenation) -> int:
    cursor.restart(spec)
    cursor.attempt(form.read)
    return cursor.at


def _read_generic(cursor: Cursor) -> None:
    cursor.listed("(", lambda: cursor.operand(""))
    if cursor.next.value == "[":
        cursor.listed("[", cursor.successor)
    if cursor.accept("<"):
        cursor.attributes += cursor.listed("{", cursor.entry)
        cursor.expect(">")
    if cursor.next.value == "(":
        names = cursor.spec.regions or [""]
        cursor.listed("(", lambda: cursor.region(names[min(len(cursor.regions), len(names) - 1)]))
    cursor.dictionary()
    cursor.expect(":")
    read_functional_type(cursor, cursor.operands, "")


def _collect_attributes(statement: Statement, cursor: Cursor, spec: OpSpec) -> None:
    found, written = statement.attributes, cursor.attributes
    if renamed := spec.present_names:
        written = [entry._replace(name=renamed.get(entry.name, entry.name)) for entry in written]
    for name, value, span, name_span in written:
        if name in found:
            raise fault("syntax", f"`{name}` is given twice", name_span or span)
        enum = spec.attributes[name].enum if name in spec.attributes else None
        if enum and enum.is_numbered and isinstance(value, IntAttr):
            case = enum.case_numbered(value.value)
            value = spec.attributes[name].wrap(case) if case else value
        if name in spec.attributes and (synonyms := spec.attributes[name].synonyms):
            value = dict(synonyms).get(value, value)
        found[name] = value
    statement.written_attributes = written
    for name, default in spec.stored_defaults.items():
        found.setdefault(name, default)


def _collect_values(statement: Statement, cursor: Cursor, spec: OpSpec) -> None:
    if statement.is_generic:
        operands, results = cursor.operands, cursor.results
        sizes = _generic_sizes(statement, spec, len(operands))
        if share_out(spec.results, len(results)) is None:
            raise _wrong_count(statement, spec.results, len(results), "result")
    else:
        by_role: dict[str, list[Mention]] = {role: [] for role in spec.operands}
        for mention in cursor.operands:
            by_role[mention.role].append(mention)
        operands = [mention for mentions in by_role.values() for mention in mentions]
        sizes = tuple(map(len, by_role.values()))
        results = []
        for role, kind in spec.results.items():
            written = [mention for mention in cursor.results if mention.role == role]
            results += written or [cursor.new_result(role) for _ in range(kind.least)]
    if spec.is_segmented:
        statement.attributes.pop(SEGMENTS, None)
    if statement.results and len(statement.results) != len(results):
        named = counted(len(statement.results), "name")
        message = f"`{spec.name}` has {counted(len(results), 'result')} here, but {named}"
        raise fault("result-count", message, Span(statement.span.start, statement.name_span.end))
    for result, name in zip(results, statement.results, strict=False):
        result.name, result.span = name.name, name.span
    statement.operands, statement.results = operands, results
    statement.layout = layout_of(spec, sizes, len(results))
    if statement.is_generic:
        for role in statement.layout:
            for mention in statement.mentions(role):
                mention.role = role


def _generic_sizes(statement: Statement, spec: OpSpec, count: int) -> tuple[int, ...]:
    least = tuple(kind.least for kind in spec.operands.values())
    may_lack = Trait.LOOSE_SEGMENTS in spec.traits or not spec.segments(least)
    is_left_out = may_lack and SEGMENTS not in statement.attributes
    if is_left_out or not spec.is_segmented:
        if (sizes := share_out(spec.operands, count)) is None:
            raise _wrong_count(statement, spec.operands, count, "operand")
        return sizes
    written = statement.attributes.pop("operand_segment_sizes", statement.attributes.get(SEGMENTS))
    stated = tuple(map(int, written.value)) if isinstance(written, DenseArrayAttr) else ()
    if spec.segments(padded := stated + (0,) * max(len(spec.operands) - len(stated), 0)) == stated:
        stated = padded
    fits = len(stated) == len(spec.operands) and all(
        kind.least <= size <= (kind.most or size)
        for kind, size in zip(spec.operands.values(), stated, strict=True)
    )
    if not fits or sum(stated) != count:
        roles = ", ".join(spec.operands)
        message = f"`{SEGMENTS}` must say how the {counted(count, 'operand')} divide into {roles}"
        raise fault("operand-count", message, statement.name_span)
    return stated


def _wrong_count(
    statement: Statement, declared: Mapping[str, kinds.Kind], count: int, noun: str
) -> SyntaxFaultError:
    roles = ", ".join(
        role + ("..." if kind.most is None else "" if kind.least else "?")
        for role, kind in declared.items()
    )
    message = f"{statement.name} has {counted(count, noun)} here, but takes ({roles})"
    return fault(f"{noun}-count", message, statement.name_span)


def expect_end(statement: Statement, cursor: Cursor) -> None:
    """Refuses leftover text. On a later line that is a half-typed statement, and breaks nothing."""
    if cursor.next is END:
        return
    end, extra = span_of(cursor.tokens[cursor.at - 1]).end, span_of(cursor.next)
    cursor.mismatch("the end of the statement")
    if "\n" not in statement.text[end : extra.start]:
        raise MismatchError
    error = cursor.error()
    if cursor.furthest == cursor.at and not error.fixes:
        message = f"expected an op, but found `{grammar.shortened(statement.quote(extra))}`"
        error = Diagnostic("syntax", message, extra)
    statement.diagnostics = statement.diagnostics or [error]
    statement.span = Span(statement.span.start, end)
