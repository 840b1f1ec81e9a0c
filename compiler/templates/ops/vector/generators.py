"""Ops that make their elements from nothing but scalars."""

from compiler.chip import Space
from compiler.dialect.types import I32, MaskType, scalar
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import NUMBERS, ROW_MAJOR, Lanes, grid, vector_template
from compiler.templates.builder.registers import Mask, Number, Register, lanes_of, unsigned
from compiler.templates.builder.values import larger, smaller
from compiler.templates.constraints import in_space
from compiler.templates.selection import template

# The constants of Philox 4x32 (Salmon et al., 2011).
_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_WORD = unsigned(32)


@template("tci", "count", in_space("dst", Space.VEC))
def count(t: Emitter) -> None:
    """The scalar unit stores the numbers one by one, as the op is synchronised on its pipe."""
    dst = t.tile("dst")
    element = scalar(f"i{dst.element.bits}")
    first, pointer = t.size("s"), dst.pointer.to(element)
    for col in t.range(dst.cols):
        number = first - col if t.op.attr("descending") else first + col
        t.emit("store_scalar", pointer, col, t.integer(number, element))


@vector_template("ttri", "triangle", ROW_MAJOR, NUMBERS)
def triangle(t: Emitter) -> None:
    """A mask that ends at the diagonal chooses between ones and zeros."""
    dst, is_upper = t.tile("dst"), bool(t.op.attr("upperOrLower"))
    every, edge = Mask.pattern(t, dst.element.bits), t.size("diagonal") + int(not is_upper)
    left, right = every.full(not is_upper, dst.element), every.full(is_upper, dst.element)
    for lanes in grid(t, dst.rows, dst.cols, dst.element.bits):
        lanes.store(dst, lanes.mask.remaining(lanes.line + edge, lanes.start).choose(left, right))


def _advance(t: Emitter, counter: list[Register], steps: Number) -> None:
    """Add to a 128-bit counter in each lane."""
    every = counter[0].mask
    types = {"result": counter[0].value.type, "carry": MaskType(32)}
    counter[0].value, carry = t.emit(
        "vaddc", counter[0], every.full(steps, _WORD), every, **types
    ).results
    for word in counter[1:]:
        word.value, carry = t.emit(
            "vaddcs", word, every.full(0, _WORD), carry, every, **types
        ).results


def _philox(t: Emitter, counter: list[Register], key: list[Register]) -> list[Register]:
    every, type = key[0].mask, key[0].value.type
    words, key = [word.under(every) for word in counter], [word.under(every) for word in key]
    for _ in t.range(t.op.attr("rounds"), carry=[*words, *key]):
        (low0, high0), (low2, high2) = (
            [
                Register(every, half)
                for half in t.emit(
                    "vmull", word, every.full(factor, _WORD), every, low=type, high=type
                ).results
            ]
            for word, factor in zip(words[::2], _MULTIPLIERS, strict=True)
        )
        mixed = high2 ^ words[1] ^ key[0], low2, high0 ^ words[3] ^ key[1], low0
        stepped = [word + step for word, step in zip(key, _KEY_STEPS, strict=True)]
        for word, new in zip([*words, *key], [*mixed, *stepped], strict=True):
            word.set(new)
    return words


@vector_template("trandom", "philox", ROW_MAJOR)
def random(t: Emitter) -> None:
    """Each lane runs Philox on its own counter, and the four words are interleaved."""
    dst, every, lanes = t.tile("dst"), Mask.pattern(t, 32), lanes_of(_WORD)
    key = [every.full(t.scalar(f"key{n}", _WORD), _WORD) for n in range(2)]
    counter = [every.full(t.scalar(f"counter{n}", _WORD), _WORD) for n in range(4)]
    _advance(t, counter, every.counting(I32).bitcast(_WORD))
    # A row's last pass advances the counters by fewer than a register's worth.
    shortfall = lanes - 1 - (dst.cols - 1) % lanes
    for row in t.range(dst.rows, carry=counter):
        for start in t.range(dst.cols, step=4 * lanes, carry=counter):
            first, second, third, fourth = _philox(t, counter, key)
            pairs = zip(
                first.shuffle("vintlv", third), second.shuffle("vintlv", fourth), strict=True
            )
            for n, words in enumerate(
                half for even, odd in pairs for half in even.shuffle("vintlv", odd)
            ):
                col = start + n * lanes
                Lanes(row, col, every.remaining(dst.cols, col), 32).store(dst, words)
            is_last = smaller(larger(start + 4 * lanes + 1 - dst.cols, 0), 1)
            _advance(t, counter, lanes - is_last * shortfall)
