"""Types: filled in from the operands, since they run to 130 characters, or built piece by piece."""

import re
from collections.abc import Iterable, Iterator, Sequence

from compiler import chip
from compiler.dialect import types
from compiler.dialect.enums import ENUMS
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import FunctionType, Type
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.frontend.verdicts import UNKNOWN_TYPE
from compiler.syntax.attribute_readers import VMI_LAYOUT_OPTIONS
from compiler.syntax.terms import Vocabulary
from compiler.syntax.type_readers import POINTER_SPACES, TILE_NUMBERS, TILE_WORDS
from pto_ls.analysis.completion.items import Item
from pto_ls.analysis.text.places import visible_values
from pto_ls.analysis.text.probing import Expected, expected_after

_SKELETONS = {
    "!pto.tile_buf": "${1:vec}, ${2:16}x${3:64}x${4:f32}",
    "!pto.tensor_view": "${1:?x?}x${2:f32}",
    "!pto.partition_tensor_view": "${1:16x64}x${2:f32}",
    "!pto.ptr": "${1:f32}, ${2:gm}",
    "!pto.vreg": "${1:64}x${2:f32}",
    "!pto.mask": "${1|b32,b16,b8|}",
    "!pto.vmi.vreg": "${1:128}x${2:f32}",
    "!pto.vmi.mask": "${1:128}x${2:pred}",
    "!pto.multi_tile_buf": "${1:vec}, ${2:16}x${3:64}x${4:f32}, count=${5:2}",
}
_OPEN_TERM = re.compile(r"([!#][\w.]+)<((?:[^<>%]|<[^<>]*>)*)\Z")
_LONG_KEYS = ("loc", "dtype", "rows", "cols", "v_row", "v_col", *types.TILE_DEFAULTS)
_TILE_VALUES: dict[str, Iterable[object]] = {
    **TILE_WORDS,
    **TILE_NUMBERS,
    "loc": chip.ON_CHIP_SPACES,
    "dtype": types.SCALAR_NAMES,
}
_JOINERS = {",": ", ", "->": " -> ", "to": " to "}
_MOST_FILLED = 24


def as_written(value: Definition) -> str:
    """In the spelling of its definition, which may be an alias or the long form."""
    span = value.mention.type_span
    written = value.node.statement.quote(span) if span else ""
    return written if written.startswith("!") and "\n" not in written else str(value.fact.type)


def written_types(
    document: Document,
    offset: int,
    node: Node,
    prefix: str,
    expected: Sequence[Expected],
    vocabulary: Vocabulary,
) -> Iterator[Item]:
    """As many of the types that follow as the operands decide, in one item."""
    spec = node.statement.spec
    is_call = node.name == "func.call" and prefix.rstrip().endswith(":")
    if spec is None or not (is_call or any(each.types_for for each in expected)):
        return
    if is_call:
        callee = node.lookup(prefix.partition("@")[2].partition("(")[0].strip())
        signature = callee.statement.attributes.get("function_type") if callee else None
        filled = signature.text if isinstance(signature, FunctionType) else ""
    else:
        names = set(re.findall(r"%[\w$.#-]+", prefix))
        values = {v.name: v for v in visible_values(document, offset) if v.name in names}
        filled = _filled(spec, prefix, values, vocabulary)
    if filled:
        yield Item(filled, "type", "from the operands", " " * (not prefix[-1].isspace()) + filled)


def _filled(
    spec: OpSpec, prefix: str, values: dict[str, Definition], vocabulary: Vocabulary
) -> str:
    filled = joiner = ""
    for _ in range(2 * _MOST_FILLED):
        forms = expected_after(f"{prefix} {filled}{joiner}", spec, vocabulary)
        expected = next((each for each in forms if _fits(spec, each, values)), None)
        if expected and expected.types_for:
            if not (type := _type_for(spec, expected, values)):
                break
            filled, joiner = filled + joiner + type, ""
        elif expected and not joiner and not expected.is_complete and expected.words:
            if not (joiner := _JOINERS.get(expected.words[-1], "")):
                break
        elif (
            expected
            and not joiner
            and any(not m.type for m in expected.written)
            and "," in expected.words
        ):
            joiner = ", "  # an optional operand that is there has a type too
        else:
            break
    return filled


def _fits(spec: OpSpec, form: Expected, values: dict[str, Definition]) -> bool:
    known = ((m.role, values[m.name].fact.type) for m in form.written if m.name in values)
    return all(spec.operands[role].accepts(type) for role, type in known if role in spec.operands)


def _type_for(spec: OpSpec, expected: Expected, values: dict[str, Definition]) -> str | None:
    mention = expected.types_for[0]
    if mention.role not in spec.results:
        value = values.get(mention.name)
        return as_written(value) if value and value.fact.type is not UNKNOWN_TYPE else None
    kind = spec.results[mention.role]
    if kind.only or not kind.least or kind.accepts(types.NONE):
        return kind.only.text if kind.only else None
    # A result of an operand's kind most often has that operand's type.
    operands = (values[m.name] for m in expected.written if m.name in values)
    return next((as_written(value) for value in operands if kind.accepts(value.fact.type)), None)


def any_type(node: Node | None, vocabulary: Vocabulary) -> Iterator[Item]:
    """Those that the function has, the latest first, and then the skeletons."""
    statements = [other.statement for other in reversed(node.unit.nodes)] if node else []
    used = {term: (s, span) for s in statements for span, term in s.terms if isinstance(term, Type)}
    written = (statement.quote(span) for statement, span in used.values())
    yield from (Item(text, "type") for text in written if text[0] == "!" and "\n" not in text)
    yield from (
        Item(name, "type", str(meaning))
        for name, meaning in vocabulary.aliases.items()
        if name[0] == "!"
    )
    yield from (
        Item(f"{name}<…>", "type", "", f"{name}<{inner}>", True)
        for name, inner in _SKELETONS.items()
    )
    yield from (Item(name, "type") for name in (*types.SCALAR_NAMES, *map(str, types.HANDLES)))


def parameters(prefix: str) -> list[Item] | None:
    """None if `prefix` does not end inside the `<...>` of a type or attribute."""
    found = _OPEN_TERM.search(prefix[-400:])
    if not found:
        return None
    *earlier, current = (part.strip() for part in found[2].split(","))
    return [Item(str(word), "case") for word in _parameter_words(found[1], earlier, current)]


def _parameter_words(name: str, earlier: list[str], current: str) -> Iterable[object]:
    if name[1:] in ENUMS:
        return ENUMS[name[1:]].cases
    if name == "#pto":
        bare = {full[4:]: enum for full, enum in ENUMS.items() if enum.style == "bare"}
        return bare[current].cases if current in bare else bare
    if name == "#pto.vmi.layout":
        return (
            VMI_LAYOUT_OPTIONS.get(earlier[0].split(" ")[0], ()) if earlier else VMI_LAYOUT_OPTIONS
        )
    if name == "!pto.ptr":
        return POINTER_SPACES if earlier else types.SCALAR_NAMES
    if name == "!pto.mask":
        return ["b8", "b16", "b32"]
    if not name.endswith("tile_buf"):
        return ()
    if current.endswith("="):
        return _TILE_VALUES.get(current[:-1].strip(), ())
    if not earlier:
        return [*chip.ON_CHIP_SPACES, "loc="]
    if earlier[0].startswith("loc"):
        return [f"{key}=" for key in _LONG_KEYS[len(earlier) :][:1]]
    given = {part.partition("=")[0].strip() for part in earlier}
    return [
        f"{key}=" for key in ("valid", *types.TILE_DEFAULTS) if key not in given and earlier[1:]
    ]
