"""The gathers and scatters by index that the library has."""

from compiler.chip import Arch, ByIsa, Space
from compiler.dialect.fields import OpLike
from compiler.dialect.routines import Limit, compiles_only, works_only
from compiler.dialect.rules import (
    attribute_in,
    describe,
    element_types,
    on_a2a3,
    on_a5,
    unless,
    when,
    where,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.tile.movement.library.transfers import ATOMIC_TYPES, IGNORES_GAPS
from compiler.dialect.tile.movement.library.views import has_no_gaps, in_layout
from compiler.dialect.tile.movement.routes import indexes_elements
from compiler.dialect.tile.rules import identical_valid_shape, laid_out
from compiler.dialect.types import spell_shape


def misreads_column_of_indices(op: OpLike, arch: Arch) -> bool:
    """A5 accepts a column of an ND tile as the indices of rows, but reads them as one run."""
    index, rows = op.tile("idx"), op.tile("src").valid[0]
    is_column = index.layout == "ND" and index.valid == (rows, 1) and rows != 1
    return ByIsa(a2a3=False, a5=is_column and not indexes_elements(op))[arch.isa]


def _lists_in_one_row(name: str) -> Rule:
    def rule(op: Site) -> Faults:
        index, rows = op.tile("idx").valid, op.tile(name).valid[0]
        if rows and all(index) and index != (1, rows):
            yield _misfit(op, name, f"1x{rows}")

    return rule


def _lists_in_one_line(name: str) -> Rule:
    """A5 compares the numbers in the types, in which a `?` equals only a `?`."""

    def rule(op: Site) -> Faults:
        index, rows = op.tile("idx").valid, op.tile(name).valid[0]
        if 0 not in (rows, *index) and index not in ((1, rows), (rows, 1)):
            yield _misfit(op, name, f"{spell_shape((1, rows))} or {spell_shape((rows, 1))}")

    return rule


def _misfit(op: Site, name: str, wanted: str) -> Fault:
    message = (
        f"{describe('idx', op['idx'])} has valid shape {spell_shape(op.tile('idx').valid)} in its "
        f"type, but `{op.name}` needs {wanted} for the rows of {describe(name, op[name])}"
    )
    return Fault("valid-shape", message, "idx")


def _takes_whole_rows(name: str) -> Rule:
    def rule(op: Site) -> Faults:
        width, cols = op.shape("mem")[-1:], op.tile(name).valid[1:]
        if 0 not in (*width, *cols) and width != cols:
            message = (
                f"the types give {describe('mem', op['mem'])} {spell_shape(width)} columns and "
                f"{describe(name, op[name])} {spell_shape(cols)} valid ones; they must be the same"
            )
            yield Fault("valid-shape", message, name)

    return rule


def limits(name: str) -> tuple[Limit, ...]:
    """For the op whose tile of data has this name."""
    in_vec = (
        on_a2a3(
            laid_out("idx", "ND"),
            attribute_in("scatterAtomicOp", ["none", "add"]),
            where("scatterAtomicOp", "add", element_types(name, ATOMIC_TYPES)),
            unless(indexes_elements, _lists_in_one_row(name)),
        ),
        on_a5(
            when(
                indexes_elements,
                when(lambda op: 0 not in op.tile(name).valid, identical_valid_shape(f"{name} idx")),
                otherwise=[_lists_in_one_line(name), _takes_whole_rows(name)],
            )
        ),
    )
    return (
        compiles_only(
            on_a2a3(in_layout("mem", "ND")),
            when(
                lambda op: op.tile(name).space is Space.VEC,
                *in_vec,
                otherwise=[in_layout("mem", "ND")],
            ),
        ),
        works_only(
            unless(indexes_elements, has_no_gaps("mem", lambda *_: -1)), otherwise=IGNORES_GAPS
        ),
    )
