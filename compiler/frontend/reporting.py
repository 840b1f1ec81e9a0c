"""Turns a rule's fault into a diagnostic: what to underline, what to point to, and the fix."""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix, Related, Severity, Span
from compiler.dialect.site import Fault
from compiler.dialect.types import TILE_DEFAULTS, TileType, Type, spell_shape
from compiler.frontend.tree import Definition, Node
from compiler.syntax.statement import Mention
from compiler.wording import one_of


def placed(diagnostic: Diagnostic, node: Node) -> Diagnostic:
    """A diagnostic of a statement, counted from the start of the node's unit."""
    fixes = tuple(
        fix._replace(edits=tuple(Edit(node.in_unit(span), text) for span, text in fix.edits))
        for fix in diagnostic.fixes
    )
    return replace(diagnostic, span=node.in_unit(diagnostic.span), fixes=fixes)


def pointer_to(definition: Definition, note: str = "is defined here") -> Related:
    return Related(definition.node.in_unit(definition.mention.span), f"`{definition.name}` {note}")


def spelled_like(type: Type, written: str) -> str:
    """`type` in the spelling that the user chose for the text that it replaces."""
    if isinstance(type, TileType) and "loc=" in written.replace(" ", ""):
        return type.spell_long()
    return type.text


def report(fault: Fault, node: Node) -> Diagnostic:
    """Spans count from the start of the node's unit."""
    at_fault = fault.place if isinstance(fault.place, Node) else node
    statement = at_fault.statement
    span, related, replaced = statement.name_span, [], None
    mentions = statement.mentions(fault.at or "")[fault.position :]
    if mentions:
        mention, definition = mentions[0], at_fault.definitions(fault.at or "")[fault.position :]
        if statement.layout[mention.role][0]:
            span, replaced = mention.type_span or mention.span, mention.type_span
        elif fault.code == "type-mismatch" and definition[0]:
            return _mismatch(at_fault, mention, definition[0])
        else:
            span = mention.span
            related = [pointer_to(value) for value in definition[:1] if value]
    elif written := statement.written(fault.at or ""):
        span = replaced = written.span
    shift = at_fault.unit.offset - node.unit.offset
    fixes: tuple[Fix, ...] = ()
    if fault.instead and replaced:
        edit = Edit(at_fault.in_unit(replaced), fault.instead)
        fixes = (Fix(f"Change to `{fault.instead}`", (edit,), fault.code == "wrong-version"),)
    if fault.see and isinstance(other := fault.see[0], Node):
        related.append(Related(other.name_span.shifted(-at_fault.unit.offset), fault.see[1]))
    found = Diagnostic(
        fault.code, fault.message, at_fault.in_unit(span), related=tuple(related), fixes=fixes
    )
    return found.shifted(shift)


def report_warning(fault: Fault, node: Node) -> Diagnostic:
    """A warning is about the name of an attribute, and `instead` is another name."""
    written = node.statement.written(fault.at or "")
    assert written
    span = node.in_unit(written.name_span or written.span)
    fixes = [Fix(f"Change to `{name}`", (Edit(span, name),)) for name in [fault.instead] if name]
    return Diagnostic(fault.code, fault.message, span, Severity.WARNING, fixes=tuple(fixes))


def _mismatch(node: Node, use: Mention, definition: Definition) -> Diagnostic:
    actual, span = definition.fact.type, use.type_span or use.span
    assert use.type
    fixes: tuple[Fix, ...] = ()
    sharers = [
        m for m in (*node.statement.operands, *node.statement.results) if m.type_span == span
    ]
    if len(sharers) == 1:
        edit = Edit(node.in_unit(span), spelled_like(actual, node.statement.quote(span)))
        fixes = (Fix(f"Write the type of `{use.name}`", (edit,)),)
    else:
        span = use.span
    message = type_disagreement(use.name, actual, use.type)
    return Diagnostic(
        "type-mismatch", message, node.in_unit(span), related=(pointer_to(definition),), fixes=fixes
    )


def type_disagreement(name: str, actual: Type, written: Type) -> str:
    """Tile types run to 130 characters, so only name what differs."""
    if not (isinstance(actual, TileType) and isinstance(written, TileType)):
        return f"`{name}` is {actual}, but is used as {written}"
    ours, theirs = _traits(actual), _traits(written)
    differing = [key for key in ours if ours[key] != theirs[key]]
    found, used = (
        one_of((f"{key} {side[key]}" for key in differing), "and") for side in (ours, theirs)
    )
    return f"`{name}` has {found}, but the type written for it has {used}"


def _traits(tile: TileType) -> dict[str, object]:
    return {
        "memory": tile.space,
        "element type": tile.element,
        "shape": spell_shape(tile.shape),
        "valid shape": spell_shape(tile.valid),
        **{key: getattr(tile, key) for key in TILE_DEFAULTS},
    }


def at(
    node: Node, code: str, message: str, span: Span | None = None, *related: Related
) -> Diagnostic:
    return Diagnostic(
        code, message, node.in_unit(span or node.statement.name_span), related=related
    )
