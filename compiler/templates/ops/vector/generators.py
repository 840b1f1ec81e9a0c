"""Ops that make their elements from nothing but scalars."""

from collections.abc import Iterator

from compiler.chip import Space
from compiler.dialect.fields import scalar_type
from compiler.dialect.types import I32, INDEX, MaskType
from compiler.dialect.vpto.instructions import lanes_of, signless, unsigned
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import BY_ROWS, NUMBERS, Lanes, grid, vector_template
from compiler.templates.builder.registers import Mask, Number, Register
from compiler.templates.builder.values import Index, Pointer, Size, larger, smaller
from compiler.templates.constraints import in_space
from compiler.templates.selection import template

# The constants of Philox 4x32 (Salmon et al., 2011).
_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_WORD = unsigned(32)


def _first_number(t: Emitter, pointer: Pointer) -> Size:
    """`arith` takes no integer that has a sign, so such a one is read back from the tile."""
    given = t.op["s"]
    if not (scalar_type(given).is_signed or scalar_type(given).is_unsigned):
        return t.size("s")
    t.emit("store_scalar", pointer.to(scalar_type(given)), 0, given)
    loaded = t.emit("load_scalar", pointer, 0, value=pointer.element).result
    return Index(t, t.converted(loaded, INDEX))


@template("tci", "count", in_space("dst", Space.VEC))
def count(t: Emitter) -> None:
    """The scalar unit stores the numbers one by one, as the op is synchronised on its pipe."""
    dst = t.tile("dst")
    element = signless(dst.element.bits)
    pointer = dst.pointer.to(element)
    first = _first_number(t, pointer)
    for col in t.range(dst.cols):
        number = first - col if t.op.attr("descending") else first + col
        t.emit("store_scalar", pointer, col, t.integer(number, element))


@vector_template("ttri", "triangle", BY_ROWS, NUMBERS)
def triangle(t: Emitter) -> None:
    """A mask that ends at the diagonal chooses between ones and zeros."""
    dst, is_upper = t.tile("dst"), bool(t.op.attr("upperOrLower"))
    every, edge = Mask.pattern(t, dst.element.bits), t.size("diagonal") + int(not is_upper)
    left, right = every.full(not is_upper, dst.element), every.full(is_upper, dst.element)
    for lanes in grid(t, dst.rows, dst.cols, dst.element.bits):
        lanes.store(dst, lanes.mask.remaining(lanes.line + edge, lanes.start).choose(left, right))


def _advance(t: Emitter, counter: list[Register], steps: Number) -> None:
    """Add to a 128-bit counter in each lane."""
    (lowest, *others), every = counter, counter[0].mask
    types = {"result": lowest.value.type, "carry": MaskType(32)}
    added = t.emit("vaddc", lowest, every.full(steps, _WORD), every, **types)
    lowest.value, carry = added.results
    for word in others:
        added = t.emit("vaddcs", word, every.full(0, _WORD), carry, every, **types)
        word.value, carry = added.results


def _philox(t: Emitter, counter: list[Register], key: list[Register]) -> list[Register]:
    every = key[0].mask
    words, key = [word.under(every) for word in counter], [word.under(every) for word in key]

    def product(word: Register, factor: int) -> tuple[Register, Register]:
        return every.make_pair("vmull", _WORD, word, every.full(factor, _WORD), every)

    for _ in t.range(t.op.attr("rounds"), carry=[*words, *key]):
        (low0, high0), (low2, high2) = map(product, words[::2], _MULTIPLIERS)
        mixed = high2 ^ words[1] ^ key[0], low2, high0 ^ words[3] ^ key[1], low0
        stepped = [word + step for word, step in zip(key, _KEY_STEPS, strict=True)]
        for word, new in zip([*words, *key], [*mixed, *stepped], strict=True):
            word.set(new)
    return words


def _interleaved(words: list[Register]) -> Iterator[Register]:
    """Four registers that have the four words of each lane side by side."""
    evens, odds = words[0].shuffle("vintlv", words[2]), words[1].shuffle("vintlv", words[3])
    for even, odd in zip(evens, odds, strict=True):
        yield from even.shuffle("vintlv", odd)


@vector_template("trandom", "philox", BY_ROWS)
def random(t: Emitter) -> None:
    """Each lane runs Philox on its own counter, and the four words are interleaved."""
    dst, every, lanes = t.tile("dst"), Mask.pattern(t, 32), lanes_of(32)
    key = [every.full(t.scalar(f"key{n}", _WORD), _WORD) for n in range(2)]
    counter = [every.full(t.scalar(f"counter{n}", _WORD), _WORD) for n in range(4)]
    _advance(t, counter, every.counting(I32).bitcast(_WORD))
    # A row's last pass advances the counters by fewer than a register's worth.
    shortfall = lanes - 1 - (dst.cols - 1) % lanes
    for row in t.range(dst.rows, carry=counter):
        for start in t.range(dst.cols, step=4 * lanes, carry=counter):
            for number, words in enumerate(_interleaved(_philox(t, counter, key))):
                col = start + number * lanes
                Lanes(row, col, every.remaining(dst.cols, col), 32).store(dst, words)
            is_last = smaller(larger(start + 4 * lanes + 1 - dst.cols, 0), 1)
            _advance(t, counter, lanes - is_last * shortfall)
