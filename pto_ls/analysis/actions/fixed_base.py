"""Applies `pto-canonicalize-integer-address` and `pto-absorb-addptr` to one pointer of the source.

    scf.for %i = ... {
      %i64 = arith.index_cast %i : index to i64
      %bytes = arith.muli %i64, %c4096_i64 : i64
      %p = pto.castptr %bytes : i64 -> !pto.ptr<f16, ub>
      %v = pto.vlds %p[%c0]

becomes

    %p_root = pto.castptr %c0_i64 : i64 -> !pto.ptr<f16, ub>
    scf.for %i = ... {
      %p_offset = arith.muli %i, %c2048 : index
      %v = pto.vlds %p_root[%p_offset]
"""

from collections.abc import Iterator

from compiler.analysis.integer_addresses import IntegerAddresses, outermost_loop
from compiler.analysis.integers import Integers
from compiler.diagnostics import Edit, Fix
from compiler.dialect.types import I64, INDEX, Scalar
from compiler.dialect.vpto.vector.addressing import Addressing
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.integers.affine import Affine
from compiler.syntax.statement import Mention
from pto_ls.analysis.text.editing import (
    constant_name,
    fresh,
    insert_before,
    replace_statement,
    visible_constant,
)
from pto_ls.analysis.text.numbers import trace_written

Written = Definition | None


def offer(document: Document, node: Node, at: int) -> Iterator[Fix]:
    """Offers the action on the statement that makes the pointer, and on an access through it."""
    if node.unit.is_broken or node.unit.diagnostics:
        return
    addressing = _addressing(node)
    base = node.definitions(addressing.base)[0] if addressing else None
    maker = base.node if base and not base.is_argument else node
    is_named = maker.name in ("pto.castptr", "pto.addptr") and maker.results[0].name
    if is_named and (edits := _Rewrite(document, maker).edits()):
        title = f"Replace `{maker.results[0].name}` with a fixed base and an offset"
        yield Fix(title, tuple(edits), safe=True)


def _addressing(node: Node) -> Addressing | None:
    return node.statement.spec.fact(Addressing) if node.statement.spec else None


class _Rewrite:
    def __init__(self, document: Document, maker: Node) -> None:
        self.document = document
        self.maker = maker
        self.pointer = maker.results[0]
        self.integers = Integers(trace_written)
        self.taken = set(maker.unit.value_names)
        self.lines: dict[Node, list[str]] = {}  # to go in front of each statement
        self.used: set[str] = set()  # the names that the new text mentions
        self.dropped: set[tuple[Node, int]] = set()  # where the old text no longer mentions one

    def edits(self) -> list[Edit]:
        absorbing = [node for node, mention in self.pointer.uses if self._absorbs(node, mention)]
        is_cast = self.maker.name == "pto.castptr"
        if not is_cast and not absorbing:
            return []
        parts = self._split() if is_cast else self._operands()
        if parts is None:
            return []
        base, offset = parts
        edits = [edit for node in absorbing for edit in self._absorb(node, base, offset)]
        is_needed = len(absorbing) < len(self.pointer.uses) or not absorbing
        if is_needed and is_cast:
            type = self.pointer.fact.type
            line = f"{self.pointer.name} = pto.addptr {base}, {offset} : {type} -> {type}"
            self.lines.setdefault(self.maker, []).append(line)
        text, dead = self.document.text, self._dead(with_maker=is_cast or not is_needed)
        edits += (replace_statement(text, node, self.lines.pop(node, [])) for node in dead)
        return edits + [insert_before(text, node, lines) for node, lines in self.lines.items()]

    def _absorbs(self, node: Node, mention: Mention) -> bool:
        addressing = _addressing(node)
        return bool(
            addressing
            and addressing.absorbs_addptr(node.op)
            and _mention(node, addressing.base) is mention
        )

    def _operands(self) -> tuple[str, str]:
        base, offset = self.maker.operands
        return self._use(base), self._use(offset)

    def _split(self) -> tuple[str, str] | None:
        type = self.pointer.fact.type
        split = IntegerAddresses(self.integers).split(self.maker.operands[0], type)
        if split is None or not split.elements.terms:  # a constant address is a fixed base
            return None
        home = split.root.block.owner if split.root else None
        early = outermost_loop(self.maker.ancestors(), home) or self.maker
        start = self._use(split.root) if split.root else self._constant(early, 0, I64)
        root = self._add(early, "root", f"pto.castptr {start} : i64 -> {type}")
        return root, self._sum(split.elements)

    def _sum(self, total: Affine[Written]) -> str:
        terms = []
        for atom, factor in total.terms.items():
            term = self._as_index(atom)
            if factor != 1:
                scale = self._constant(self.maker, factor, INDEX)
                term = self._add(self.maker, "offset", f"arith.muli {term}, {scale} : index")
            terms.append(term)
        if total.constant:
            terms.append(self._constant(self.maker, total.constant, INDEX))
        result = terms[0]
        for term in terms[1:]:
            result = self._add(self.maker, "offset", f"arith.addi {result}, {term} : index")
        return result

    def _as_index(self, atom: Written) -> str:
        assert atom
        if not atom.is_argument and atom.node.name in ("arith.index_cast", "arith.index_castui"):
            return self._use(atom.node.operands[0])
        return self._add(self.maker, "index", f"arith.index_cast {self._use(atom)} : i64 to index")

    def _absorb(self, node: Node, base: str, distance: str) -> Iterator[Edit]:
        addressing = _addressing(node)
        assert addressing and addressing.offset
        (own,) = node.definitions(addressing.offset)
        if self.integers.affine(own):
            distance = self._add(node, "offset", f"arith.addi {distance}, {self._use(own)} : index")
        for role, name in ((addressing.base, base), (addressing.offset, distance)):
            mention = _mention(node, role)
            self.dropped.add((node, mention.span.start))
            yield Edit(node.locate(mention.span), name)

    def _use(self, value: Written) -> str:
        assert value
        self.used.add(value.name)
        return value.name

    def _constant(self, place: Node, number: int, type: Scalar) -> str:
        if name := visible_constant(self.document, place, number, type):
            self.used.add(name)
            return name
        return self._define(place, constant_name(number, type), f"arith.constant {number} : {type}")

    def _add(self, place: Node, role: str, computation: str) -> str:
        name = self.pointer.name
        stem = f"%p{name[1:]}" if name[1].isdigit() else name  # a number can have no suffix
        return self._define(place, f"{stem}_{role}", computation)

    def _define(self, place: Node, wanted: str, computation: str) -> str:
        name = fresh(wanted, self.taken)
        self.taken.add(name)
        self.lines.setdefault(place, []).append(f"{name} = {computation}")
        return name

    def _dead(self, with_maker: bool) -> dict[Node, None]:
        """The arithmetic that this rewrite leaves without a use."""
        dead = dict.fromkeys([self.maker] if with_maker else [])
        for node in reversed(self.maker.unit.nodes):
            uses = [use for value in node.results for use in value.uses]
            is_wanted = any(value.name in self.used for value in node.results)
            is_left = any(n not in dead and (n, m.span.start) not in self.dropped for n, m in uses)
            if _is_arithmetic(node) and uses and not is_wanted and not is_left:
                dead[node] = None
        return dead


def _mention(node: Node, role: str) -> Mention:
    return node.statement.mentions(role)[0]


def _is_arithmetic(node: Node) -> bool:
    return node.spec is not None and node.spec.level == "standard" and node.spec.is_pure
