"""Vector scopes: the regions in which vector and mask registers live."""

from compiler.dialect.fields import types_of
from compiler.dialect.interfaces.flow import Once
from compiler.dialect.kinds import ANY
from compiler.dialect.site import Fault, Faults, Place
from compiler.dialect.spec import Trait
from compiler.dialect.standard.rules import takes
from compiler.dialect.vpto.vector.rules import VECTOR_UNIT

# The scalar unit issues these, so each of them ends a vector scope.
SYNCHRONISATION = frozenset(
    f"pto.{name}"
    for name in "set_flag wait_flag set_flag_dyn wait_flag_dyn record_event wait_event "
    "get_buf rls_buf get_buf_dyn rls_buf_dyn barrier barrier_sync tsync sync.set sync.wait syncall "
    "cmo.cacheinvalid fence.barrier_all dsb dcci syncthreads threadfence threadfence_block".split()
)


def _body_takes_captures(scope: Place) -> Faults:
    (blocks,) = scope.regions
    if blocks:
        yield from takes(blocks[0], types_of(scope.op.operands), f"the body of `{scope.name}`")
    else:
        yield Fault("invalid-region", f"the body of `{scope.name}` is empty, but needs a block")


def _holds_no_synchronisation(scope: Place) -> Faults:
    for inner in scope.walk():
        if inner.name in SYNCHRONISATION:
            message = f"`{inner.name}` synchronises, so it must stand outside `{scope.name}`"
            yield Fault("misplaced-op", message, place=inner, see=(scope, "the scope starts here"))


SCOPE = VECTOR_UNIT.family(
    "Vector scopes",
    regions=["body"],
    flow=Once(is_sealed=True),
    traits=Trait.SINGLE_BLOCK | Trait.NO_TERMINATOR,
    place_rules=[_body_takes_captures, _holds_no_synchronisation],
)
SCOPE.op(
    "vecscope",
    "Runs its body on the vector unit as one piece. No register lives beyond it.",
    syntax="$body {attrs}",
)
SCOPE.op(
    "strict_vecscope",
    "A vector scope whose body sees only the values that are passed to it.",
    operands={"captures": ANY.variadic},
    syntax="($captures) $body {attrs} : (!captures) -> ()",
    traits=Trait.ISOLATED,
)
