"""What a template asks of an op. A constraint answers yes, no or unknown (None)."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from compiler.analysis.strides import view_layout
from compiler.chip import Space
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import Scalar, element_of, space_of
from compiler.wording import one_of

Answer = bool | None


class Constraint(NamedTuple):
    wanted: str  # completes "the template needs ..."
    test: Callable[[Op], Answer]


def every(answers: Iterable[Answer]) -> Answer:
    found = set(answers)
    return False if False in found else None if None in found else True


def equal(left: object, right: object) -> Answer:
    """Whether two things are equal, where None stands for one that is not known."""
    return None if left is None or right is None else left == right


def each(names: str, wanted: str, test: Callable[[Value], Answer]) -> Constraint:
    """The test holds for every operand of these names that the op has."""
    listed = ", ".join(f"`{name}`" for name in names.split())
    return Constraint(
        f"{listed} {wanted}",
        lambda op: every(test(value) for name in names.split() for value in op.all(name)),
    )


def in_space(names: str, *spaces: Space) -> Constraint:
    return each(names, f"in {one_of(spaces)}", lambda value: space_of(value.type) in spaces)


def route(source: Space, *targets: Space) -> tuple[Constraint, Constraint]:
    return in_space("src", source), in_space("dst", *targets)


def laid_out(names: str, layouts: str) -> Constraint:
    """Tiles have one of these layouts, such as "ND DN"."""
    accepted = layouts.split()
    return each(
        names, f"laid out {one_of(accepted)}", lambda tile: tile_type(tile).layout in accepted
    )


def viewed_as(names: str, layouts: str) -> Constraint:
    """Views have one of these layouts, such as "nd", written or inferred."""

    def test(view: Value) -> Answer:
        layout = view_layout(view)
        return None if layout is None else layout in layouts.split()

    return each(names, f"with layout {one_of(layouts.split())}", test)


def elements(names: str, wanted: str, test: Callable[[Scalar], bool]) -> Constraint:
    return each(names, f"to hold {wanted}", lambda value: test(element_of(value.type)))


def holding(names: str, spellings: str) -> Constraint:
    accepted = spellings.split()
    return elements(names, one_of(accepted), lambda element: element.spelling in accepted)


def with_attribute(name: str, *values: object) -> Constraint:
    return Constraint(
        f"`{name}` to be {one_of(map(str, values))}", lambda op: op.attr(name) in values
    )


def given(name: str) -> Constraint:
    return Constraint(f"`{name}`", lambda op: op.has(name))


def without(names: str) -> Constraint:
    listed = one_of(f"`{name}`" for name in names.split())
    return Constraint(f"no {listed}", lambda op: not any(map(op.has, names.split())))


# Of a copy that neither scales nor converts.
UNCHANGED = (
    without("fp pre_quant_scalar"),
    Constraint(
        "`src` and `dst` with elements of one size",
        lambda op: op.element("src").bits == op.element("dst").bits,
    ),
)
