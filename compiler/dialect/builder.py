"""Creates ops at a place in the IR, all with the origin of the op that they stand for."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self, cast

from xdsl.ir import Block, Operation, Region, SSAValue

from compiler.chip import CoreKind
from compiler.dialect.attributes import number_attr
from compiler.dialect.fields import types_of
from compiler.dialect.ir import Op, Origin, Value, new_block
from compiler.dialect.registry import lookup
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import INDEX, Attr, Scalar, Type

Operands = Value | Iterable[Value] | None


def _several(given: object) -> Sequence[Any]:
    """One, several or none of a part of an op, as a sequence."""
    if given is None:
        return ()
    return (given,) if isinstance(given, SSAValue | Attr) else tuple(cast(Iterable[object], given))


def create(name: str, origin: Origin, /, *operands: Operands, **parts: object) -> Op:
    """An op that stands nowhere yet.

    Operands are given in declared order or by name; each is a value, a list or None. Results are
    given by name, as a type or a list, unless the declaration tells. Attributes are given by
    name, as plain values or attributes. `regions` and `successors` are lists.
    """
    spec = lookup(name)
    assert spec, f"there is no op {name}"
    given = dict(zip(spec.operands, operands, strict=False))
    values = {role: _several(given.get(role) or parts.pop(role, None)) for role in spec.operands}
    results = {role: _several(parts.pop(role, None)) for role in spec.results}
    regions = _several(parts.pop("regions", None))
    regions = regions or [Region() for r in spec.regions if r[-1] != "*"]
    successors = _several(parts.pop("successors", None))
    attributes = spec.stored_defaults | {
        key: value if isinstance(value, Attr) else spec.attributes[key].wrap(value)
        for key, value in parts.items()
        if value is not None
    }
    return Op(
        spec,
        origin,
        [value for several in values.values() for value in several],
        tuple(map(len, values.values())),
        _result_types(spec, results, values, attributes),
        attributes,
        regions,
        successors,
    )


def _result_types(
    spec: OpSpec,
    given: dict[str, Sequence[Type]],
    operands: dict[str, Sequence[Value]],
    attributes: dict[str, Attr],
) -> Sequence[Type]:
    if spec.infer and not any(given.values()):
        return spec.infer({role: types_of(values) for role, values in operands.items()}, attributes)
    found: list[Type] = []
    for role, kind in spec.results.items():
        if given[role] or not kind.least:
            found += given[role]
        else:
            assert kind.only, f"{spec.name} needs a type for {role}"
            found.append(kind.only)
    return found


class Builder:
    """Inserts into `block`, in front of `anchor` or at the end."""

    def __init__(self, block: Block, origin: Origin, anchor: Operation | None = None) -> None:
        self.block = block
        self.origin = origin
        self.anchor = anchor

    @classmethod
    def before(cls, op: Op) -> Self:
        assert op.parent
        return cls(op.parent, op.origin, op)

    @classmethod
    def after(cls, op: Op) -> "Builder":
        assert op.parent
        return cls(op.parent, op.origin, op.next_op)

    @classmethod
    def at_start(cls, block: Block, origin: Origin) -> "Builder":
        return cls(block, origin, block.first_op)

    def insert(self, op: Op) -> Op:
        if self.anchor is None:
            self.block.add_op(op)
        else:
            self.block.insert_op_before(op, self.anchor)
        return op

    def move(self, op: Op) -> None:
        """Move an op here from where it stands."""
        assert op.parent
        self.insert(cast(Op, op.parent.detach_op(op)))

    def op(self, name: str, /, *operands: Operands, **parts: object) -> Op:
        """Make an op as `create` does, and insert it."""
        return self.insert(create(name, self.origin, *operands, **parts))

    def value(self, name: str, /, *operands: Operands, **parts: object) -> Value:
        return self.op(name, *operands, **parts).result

    def constant(self, number: float, type: Scalar = INDEX) -> Value:
        return self.value("arith.constant", value=number_attr(number, type))

    def section(self, core: CoreKind) -> Op:
        """An empty section that only cores of this kind run."""
        return self.op(f"pto.section.{core}", regions=[Region(Block())])

    @contextmanager
    def inside(self, block: Block) -> Iterator[Block]:
        """Insert at the end of `block` for a while."""
        outer = self.block, self.anchor
        self.block, self.anchor = block, None
        try:
            yield block
        finally:
            self.block, self.anchor = outer

    @contextmanager
    def _structured(self, block: Block) -> Iterator[None]:
        with self.inside(block):
            yield
            if block.last_op is None or block.last_op.name != "scf.yield":
                self.op("scf.yield")

    @contextmanager
    def loop(self, lower: Value, upper: Value, step: Value, *inits: Value) -> Iterator[Op]:
        """Build inside a new `scf.for`. Its `body.args` are the counter and the carried values."""
        body = new_block(types_of([lower, *inits]))
        loop = self.op(
            "scf.for", lower, upper, step, inits, results=types_of(inits), regions=[Region(body)]
        )
        with self._structured(body):
            yield loop

    @contextmanager
    def when(self, condition: Value, *results: Type) -> Iterator[Op]:
        """Build inside a new `scf.if`; go on with `otherwise` for its other branch."""
        regions = [Region(Block()), Region()]
        branch = self.op("scf.if", condition, results=results, regions=regions)
        with self._structured(branch.body):
            yield branch

    @contextmanager
    def otherwise(self, branch: Op) -> Iterator[Op]:
        branch.regions[1].add_block(block := Block())
        with self._structured(block):
            yield branch
