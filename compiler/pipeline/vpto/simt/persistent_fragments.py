"""Keeps the elements of an `llvm.alloca {pto.persistent}` in registers between SIMT sections.

The first section that uses such a fragment stores its elements. It and every later section end
by keeping them in slots, and the later ones begin by resuming them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, constant_of, functions, ops_in, producer, users
from compiler.dialect.types import BF16, F16, F32, I32, Scalar, Type, VectorType, element_of
from compiler.dialect.vpto.simt.threads import SLOT_COUNT
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.simt.outline_sections import dimensions

_CODE = "persistent-fragment"
_SECTION = "pto.section.simt"


class _Element(NamedTuple):
    fragment: Op
    number: int


@dataclass
class _Plan:
    accesses: dict[Op, list[_Element]]  # what each load and store touches
    slots: dict[_Element, int]
    resumed: dict[Op, list[_Element]]  # by section
    next_slot: int


def run(module: Op, compilation: Compilation) -> None:
    for function in functions(module):
        if fragments := [op for op in function.nested("llvm.alloca") if op.has("pto.persistent")]:
            # A slot that the source uses itself may hold 64 bits, and so take the next one too.
            by_hand = (op.attr("slot") + 2 for op in function.nested("pto.keep", "pto.resume"))
            sections = function.nested(_SECTION)
            plan = _Plan({}, {}, {section: [] for section in sections}, max(by_hand, default=0))
            for fragment in fragments:
                _add_fragment(plan, fragment)
            for section in sections:
                _rewrite(section, plan)
            remove_dead_code(function)
            for fragment in fragments:
                fragment.remove()


def _constant(value: Value, user: Op) -> int:
    source = producer(value, "llvm.mlir.constant")
    number: int | None = source.attr("value") if source else constant_of(value)
    if number is None:
        raise user.error(_CODE, "sizes and offsets in a persistent fragment must be constants")
    return number


def _accesses(pointer: Value, offset: int) -> Iterator[tuple[Op, int]]:
    """Each load and store through a pointer, with its offset in bytes."""
    for user in users(pointer):
        if user.name == "llvm.getelementptr" and len(user.attr("rawConstantIndices")) == 1:
            index = user.get("indices")
            steps = _constant(index, user) if index else user.attr("rawConstantIndices")[0]
            step = user.attribute("elem_type", Type)
            size = element_of(step).bytes * getattr(step, "count", 1)
            yield from _accesses(user.result, offset + steps * size)
        elif user.name in ("llvm.load", "llvm.store") and user.get("value") is not pointer:
            yield user, offset
        else:
            message = f"`{user.name}` takes the address of a persistent fragment, which has none"
            raise user.error(_CODE, f"{message}; only load, store and index it")


def _elements(access: Op, offset: int, fragment: Op) -> list[_Element]:
    element, type = (
        fragment.attribute("elem_type", Scalar),
        (access.get("value") or access.result).type,
    )
    lanes = (type.count or 0) if isinstance(type, VectorType) else 1
    size = _constant(fragment["count"], fragment) * element.bytes
    section = access.parent_op()
    faults = {
        "stand directly in a `pto.section.simt`": not section or section.name != _SECTION,
        f"move {element}, or a vector of 2 or 4 of them": element_of(type) != element
        or (type != element and lanes not in (2, 4)),
        "not be volatile, if it moves a vector": lanes > 1 and access.has("volatile_"),
        f"be aligned and within its {size} bytes, but is at byte {offset}": offset % element.bytes
        or not 0 <= offset <= size - lanes * element.bytes,
    }
    for wanted, is_broken in faults.items():
        if is_broken:
            raise access.error(_CODE, f"an access to a persistent fragment must {wanted}")
    return [_Element(fragment, offset // element.bytes + lane) for lane in range(lanes)]


def _add_fragment(plan: _Plan, fragment: Op) -> None:
    type = fragment.attribute("elem_type", Scalar)
    is_kept = isinstance(type, Scalar) and type.is_integer and type.bits in (8, 16, 32, 64)
    if not is_kept and type not in (F16, BF16, F32):
        raise fragment.error(_CODE, f"a persistent fragment holds integers or floats, not {type}")
    if fragment.enclosing(_SECTION):
        raise fragment.error(_CODE, f"a persistent fragment is allocated outside `{_SECTION}`")
    accesses = {op: _elements(op, at, fragment) for op, at in _accesses(fragment.result, 0)}
    if not accesses:
        return
    plan.accesses |= accesses
    using = {access.parent_op() for access in accesses}
    sections = list(plan.resumed)
    first = next(section for section in sections if section in using)
    touched = {element for op in ops_in(first.body) for element in accesses.get(op, ())}
    stored = sorted(touched, key=lambda element: element.number)
    for element in stored:
        width = 2 if type.bits == 64 else 1
        plan.slots[element] = plan.next_slot + plan.next_slot % width
        plan.next_slot = plan.slots[element] + width
    if plan.next_slot > SLOT_COUNT:
        message = f"the persistent fragments need {plan.next_slot} slots, but a thread has"
        raise fragment.error(_CODE, f"{message} {SLOT_COUNT}")
    note = first, "this section sets the fragment up"
    for section in sections[sections.index(first) + 1 :]:
        if any(op.parent is first.parent for op in (section, *section.ancestors())):
            if dimensions(section) != dimensions(first):
                message = "sections that carry a persistent fragment must launch the same threads"
                raise section.error(_CODE, message, note)
            plan.resumed[section] += stored
        elif section in using:
            message = "this section can run without the one that sets its persistent fragment up"
            raise section.error(_CODE, message, note)


def _rewrite(section: Op, plan: _Plan) -> None:
    prologue = Builder.at_start(section.body, section.origin)
    held = {
        element: prologue.value(
            "pto.resume",
            result=element.fragment.attribute("elem_type", Scalar),
            slot=plan.slots[element],
        )
        for element in plan.resumed[section]
    }
    for op in ops_in(section.body):
        elements = plan.accesses.get(op, [])
        for element in elements:
            if element not in (held if op.name == "llvm.load" else plan.slots):
                message = f"the fragment's first section has not stored element {element.number}"
                raise op.error(_CODE, message)
        if elements and op.name == "llvm.load":
            op.replace_with(_joined(op, [held[element] for element in elements]))
        elif elements:
            held.update(zip(elements, _lanes(op), strict=True))
            op.remove()
    epilogue = Builder(section.body, section.origin)
    for element in sorted(held, key=plan.slots.__getitem__):
        epilogue.op("pto.keep", held[element], slot=plan.slots[element])


def _joined(load: Op, lanes: list[Value]) -> Value:
    if len(lanes) == 1:
        return lanes[0]
    builder = Builder.before(load)
    vector = builder.value("llvm.mlir.undef", result=load.result.type)
    for position, lane in enumerate(lanes):
        place = builder.constant(position, I32)
        vector = builder.value("llvm.insertelement", vector, lane, place, result=vector.type)
    return vector


def _lanes(store: Op) -> list[Value]:
    builder, value = Builder.before(store), store["value"]
    if not isinstance(value.type, VectorType):
        return [value]
    places = (builder.constant(position, I32) for position in range(value.type.count or 0))
    return [builder.value("llvm.extractelement", value, place) for place in places]
