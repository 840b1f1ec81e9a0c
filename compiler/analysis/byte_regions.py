"""Strided sets of bytes: the one model of what a tile, a window or an access covers.

The left half of a tile of 16 rows of 256 bytes at address 512 is a run of 128 bytes from 512,
repeated along one axis: 16 times, 256 bytes apart.
"""

from collections.abc import Hashable, Iterable, Sequence
from math import gcd
from typing import NamedTuple

from compiler.chip import Space
from compiler.rounding import ceil_div

FAR = 1 << 62  # beyond any address
_MOST_COMPARISONS = 512  # of lines, where two regions have different pitches


class Axis(NamedTuple):
    times: int
    pitch: int


class ByteRegion(NamedTuple):
    """`run` bytes from `start`, repeated along each axis. The innermost axis comes first.

    Addresses count from `root`: an argument, a tile with no address yet, or a queue. Different
    roots never overlap. With no root they are absolute, which in GM may be behind any root.
    """

    space: Space
    root: Hashable = None
    start: int = -FAR
    end: int = FAR
    run: int = 2 * FAR
    axes: tuple[Axis, ...] = ()  # each steps over all that lies inside it
    is_exact: bool = False  # all of it is meant, and not just some unknown part

    @staticmethod
    def strided(
        space: Space,
        root: Hashable,
        start: int,
        run: int,
        repeats: Sequence[tuple[int, int]] = (),
        is_exact: bool = True,
    ) -> "ByteRegion":
        """`repeats` are counts and pitches, in any order. They may overlap, or go backwards."""
        axes: list[Axis] = []
        span = run
        for pitch, count in sorted([(abs(pitch), count) for count, pitch in repeats if count > 1]):
            while axes and (pitch < span or pitch == axes[-1].times * axes[-1].pitch):
                inner = axes.pop()
                step = gcd(pitch, inner.pitch)
                is_exact &= step == inner.pitch and pitch <= inner.times * inner.pitch
                span -= (inner.times - 1) * inner.pitch
                count = ((count - 1) * pitch + (inner.times - 1) * inner.pitch) // step + 1
                pitch = step
            if pitch <= span and not axes:
                run += (count - 1) * pitch
            else:
                axes.append(Axis(count, pitch))
            span += (count - 1) * pitch
        start += sum((count - 1) * pitch for count, pitch in repeats if pitch < 0 < count)
        return ByteRegion(space, root, start, start + span, run, tuple(axes), is_exact)

    def between(self, start: int, end: int) -> "ByteRegion":
        """Somewhere from `start` up to `end`, in the same memory."""
        return ByteRegion(self.space, self.root, start, end, end - start)

    @property
    def somewhere_inside(self) -> "ByteRegion":
        return ByteRegion(*self[:-1], is_exact=False)

    def placed(self, space: Space, root: Hashable, start: int) -> "ByteRegion":
        """The same pattern of bytes, which starts at 0, from this address on."""
        return ByteRegion(space, root, start, start + self.end, self.run, self.axes, self.is_exact)

    def moved(self, distance: int) -> "ByteRegion":
        return self._replace(start=self.start + distance, end=self.end + distance)

    def overlaps(self, other: "ByteRegion") -> bool:
        """Whether the two may share a byte."""
        if self.space is not other.space:
            return False
        if self.root != other.root:
            return self.space is Space.GM and (self.root is None or other.root is None)
        try:
            return _shared_byte(self, other) is not None
        except _UndecidedError:
            return True

    def shared_byte(self, other: "ByteRegion") -> int | None:
        """The address of a byte that is surely in both, if one can be found."""
        if self.space is not other.space or self.root != other.root:
            return None
        try:
            return _shared_byte(self, other)
        except _UndecidedError:
            return None

    def stretch_from(self, address: int) -> range:
        """Its first unbroken stretch of bytes at or after `address`; empty if there is none."""
        line, span = self.start, self.end - self.start
        for count, pitch in reversed(self.axes):
            span -= (count - 1) * pitch
            line += min(max(ceil_div(address - line - span + 1, pitch), 0), count - 1) * pitch
        return range(max(address, line), line + self.run)

    def first_gap(self, other: "ByteRegion") -> int | None:
        """The first byte of `other` that is not in this region."""
        address = other.start
        for _ in range(_MOST_COMPARISONS):
            if not (wanted := other.stretch_from(address)):
                break
            held = self.stretch_from(wanted.start)
            if not held or held.start > wanted.start:
                return wanted.start
            address = held.stop
        return None


class _UndecidedError(Exception):
    """The two regions have too many lines to compare."""


def _shared_byte(first: ByteRegion, second: ByteRegion) -> int | None:
    if first.start >= second.end or second.start >= first.end:
        return None
    if not first.axes and not second.axes:
        return max(first.start, second.start)
    return _shared_byte_of_lines(first, second)


def _shared_byte_of_lines(first: ByteRegion, second: ByteRegion) -> int | None:
    budget = iter(range(_MOST_COMPARISONS))

    def meet(
        a: tuple[int, int, tuple[Axis, ...]], b: tuple[int, int, tuple[Axis, ...]]
    ) -> int | None:
        """Each is a start, the bytes from there to its end, and its axes; the two spans overlap."""
        if next(budget, None) is None:
            raise _UndecidedError
        pitch_a, pitch_b = (axes[-1].pitch if axes else 0 for _, _, axes in (a, b))
        if pitch_a < pitch_b:
            return meet(b, a)
        (start_a, span_a, axes_a), (start_b, span_b, axes_b) = a, b
        if not pitch_a:
            return max(start_a, start_b)
        count_a, pitch = axes_a[-1]
        span_a -= (count_a - 1) * pitch
        count_b, axes_b = (axes_b[-1].times, axes_b[:-1]) if pitch == pitch_b else (1, axes_b)
        span_b -= (count_b - 1) * pitch
        # With one pitch, only the difference between the numbers of two lines matters.
        least = max(ceil_div(start_b - start_a - span_a + 1, pitch), 1 - count_b)
        most = min((start_b + span_b - 1 - start_a) // pitch, count_a - 1)
        for ahead in range(least, most + 1):
            line_a = start_a + max(ahead, 0) * pitch, span_a, axes_a[:-1]
            line_b = start_b + max(-ahead, 0) * pitch, span_b, axes_b
            if (byte := meet(line_a, line_b)) is not None:
                return byte
        return None

    return meet(*((each.start, each.end - each.start, each.axes) for each in (first, second)))


def shared_bytes(first: ByteRegion, *others: ByteRegion) -> range | None:
    """The first stretch of bytes that lies in all these exact regions."""
    if any(first.shared_byte(other) is None for other in others):
        return None
    address = first.start
    for _ in range(_MOST_COMPARISONS):
        stretches = [region.stretch_from(address) for region in (first, *others)]
        if not all(stretches):
            break
        address = max(stretch.start for stretch in stretches)
        if address < (stop := min(stretch.stop for stretch in stretches)):
            return range(address, stop)
    return None


def hulls(regions: Iterable[ByteRegion]) -> tuple[ByteRegion, ...]:
    """One region for each memory, from the first byte of these regions there to the last."""
    found: dict[tuple[Space, Hashable], ByteRegion] = {}
    for region in regions:
        hull = found.get((region.space, region.root), region)
        start, end = min(region.start, hull.start), max(region.end, hull.end)
        found[region.space, region.root] = region.between(start, end)
    return tuple(found.values())
