"""Compiles the `syntax` of an op's declaration into elements, on first use.

The format language is explained in `compiler.dialect.spec`.
"""

import re
from functools import cache

from compiler.dialect.attributes import UNIT
from compiler.dialect.spec import OpSpec
from compiler.syntax import elements as e
from compiler.syntax.directives import DIRECTIVES
from compiler.syntax.spellings import AttributeField

_PART = re.compile(
    r"""(?P<space>\s+) | (?P<open>\[[?=&,*]) | (?P<close>[?=&,*]\]) | (?P<bar>\|)
      | \$(?P<field>\w+)(?::(?P<spellings>[a-z/]+))?
      | !(?P<types>\*|\w+(?:=\w+)*)(?P<short>:short)? | (?P<dictionary>\{attrs\})
      | @(?P<setting>\w+)(?:=(?P<value>[\w-]+))?
      | ~(?P<directive>\w+)(?:\((?P<arguments>[\w, ]*)\))?
      | (?P<literal>->|[A-Za-z_][\w.]*|"[^"]*"|\d+|.)""",
    re.VERBOSE,
)
_GROUPS: dict[str, type[e.Group]] = {
    "?": e.Optional,
    "=": e.Choice,
    "&": e.AnyOrder,
    ",": e.Listed,
    "*": e.Repeat,
}


@cache
def forms_of(spec: OpSpec) -> tuple[e.Concatenation, ...]:
    return tuple(_compile(spec, form) for form in spec.forms)


def attribute_field(spec: OpSpec, name: str) -> AttributeField | None:
    """How the op's syntax spells an attribute that has its own place in it."""
    waiting: list[e.FormatElement] = list(forms_of(spec))
    for element in waiting:
        if isinstance(element, AttributeField) and element.name == name:
            return element
        waiting += getattr(element, "words", None) or getattr(element, "alternatives", ())
    return None


def _compile(spec: OpSpec, form: str) -> e.Concatenation:
    # For each open group: its mark, and its alternatives so far.
    stack: list[tuple[str, list[list[e.FormatElement]]]] = [("", [[]])]
    for part in _PART.finditer(form):
        mark, alternatives = stack[-1]
        if part["open"]:
            stack.append((part["open"][1], [[]]))
        elif part["bar"]:
            alternatives.append([])
        elif part["close"]:
            stack.pop()
            stack[-1][1][-1].append(_GROUPS[mark]([_run(items) for items in alternatives]))
        else:
            repeated = any(mark == "*" for mark, _ in stack)
            alternatives[-1].append(_element(spec, part, repeated))
    if len(stack) > 1:
        raise ValueError(f"a group is not closed in the syntax of {spec.name}")
    return _run(stack[0][1][0])


def _run(items: list[e.FormatElement]) -> e.Concatenation:
    while items and isinstance(items[-1], e.Whitespace):
        items.pop()
    words = [item for item in items if not isinstance(item, e.Whitespace)]
    if words and getattr(words[0], "text", "") == ",":  # `[? , $x ?]` is spaced for the eye only
        items = items[items.index(words[0]) :]
    for position, item in enumerate(words):
        if isinstance(item, e.OperandList):  # in `$values, $last` the list must leave one over
            rest = words[position + 1 :]
            for comma, after in zip(rest[::2], rest[1::2], strict=False):
                if getattr(comma, "text", "") != "," or not isinstance(after, e.OperandList):
                    break
                item.leave += after.kind.most is not None
    return e.Concatenation(items)


def _element(spec: OpSpec, part: re.Match[str], repeated: bool) -> e.FormatElement:
    if part["space"]:
        return e.Whitespace()
    if part["literal"]:
        return e.Literal(part["literal"])
    if part["dictionary"]:
        return e.AttributeDictionary()
    if part["types"] == "*":
        return e.RecentTypes()
    if part["short"]:
        return e.ShortPointerType(spec, [part["types"]], repeated)
    if part["types"]:
        return e.Types(spec, part["types"].split("="), repeated)
    if part["directive"]:
        return DIRECTIVES[part["directive"]](*re.findall(r"\w+", part["arguments"] or ""))
    if name := part["setting"]:
        declared, word = spec.attributes[name], part["value"]
        plain = {"true": True, "false": False}.get(word, word) if not declared.enum else word
        value = declared.wrap(int(word) if declared.number_type else plain) if word else UNIT
        return e.Setting(name, value, declared)
    name = part["field"]
    if name in spec.operands:
        return e.OperandList(name, spec.operands[name], repeated)
    if name in spec.attributes:
        return AttributeField(name, spec.attributes[name], part["spellings"])
    if name in spec.regions:
        return e.RegionField(name, spec.regions.index(name))
    raise ValueError(f"the syntax of {spec.name} names `{name}`, which is not declared")
