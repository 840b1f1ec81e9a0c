"""Draws a memory map as SVG: one chart for each space, with time across and addresses upward.

Neither axis is to scale. Each step at which a tile starts or ends gets one column, and each run of
addresses is at least as high as a line of text, so that a tile of 32 bytes still has its name.
A table lists every tile, by the number that stands for it where its name has no room.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from compiler.wording import counted, in_bytes, one_of
from pto_ls.analysis.views.memory_map import MapEntry, MemoryMap, SpaceMap
from pto_ls.analysis.views.occupancy import occupied
from pto_ls.analysis.views.svg import CHARACTER, add, fitted
from pto_ls.analysis.views.totals import in_kib, usage

_WIDTH, _MARGIN = 760, 16
_LEFT, _RIGHT = 76, 640  # of the charts, without zoom; names may run on to the margin
_MOST_ZOOM = 16
_ROW = 14  # the height of a line of text
_SHARED_HEIGHT = 160  # is dealt out among a chart's rows by their size
_TICK_DISTANCE = 44
_SHORTEST_NAME = 10  # letters; a name that is cut shorter than this tells nothing
_CELL_ENDS = (56, 120, 190, 276)  # of the table's columns of figures
_FILLS = ("#4e9be6", "#f0a03c", "#4dbd7d", "#b583e0", "#3fc1c9", "#d6c43a", "#ec85b5")
_ALERT, _GREY = "#e5484d", "#888888"
_GAUGE = 140  # its length
_LEGEND = (
    "Byte addresses upward, time across; neither is to scale.",
    "The dotted line is the peak. (+N) counts a tile's aliases.",
    "A number is the tile's row in the table.",
)
# The picture has its own background, so it can be read even where this is not applied.
_DARK = (
    "@media (prefers-color-scheme: dark) {"
    " .memory-map { fill: #e2e2e2 } .memory-map .paper { fill: #1f1f1f } }"
)


def picture(plan: MemoryMap, zoom: int = 1) -> str:
    """`zoom` stretches the axis of time, and leaves the text as large as it is."""
    right = _LEFT + (_RIGHT - _LEFT) * min(max(zoom, 1), _MOST_ZOOM)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg")
    add(svg, "style", _DARK)
    page = add(svg, "g", class_="memory-map", fill="#1f1f1f", font_family="monospace", font_size=11)
    add(page, "rect", class_="paper", width="100%", height="100%", fill="#ffffff")
    title = f"@{fitted(plan.function, 560)} on {plan.arch.label}"
    add(page, "text", title, x=_MARGIN, y=28, font_size=15, font_weight="bold")
    y = 40.0
    if plan.is_refused:
        note = "The tiles do not fit. They are packed here as if the memory had no end."
        y += _ROW
        add(page, "text", note, x=_MARGIN, y=y, fill=_ALERT)
    if not plan.spaces:
        y += _ROW
        add(page, "text", "This function allocates no tile.", x=_MARGIN, y=y)
    columns = _columns(plan, right)
    for space in plan.spaces:
        y = _heading(page, space, plan.lines, y + 26)
        if space.blocks:
            y = _Chart(page, space, columns, plan.lines, y + 12, right).draw()
    if columns:
        y += _ROW
        for line in _LEGEND:
            y += _ROW
            add(page, "text", line, x=_MARGIN, y=y, opacity=0.75)
    for space in plan.spaces:
        y = _table(page, space, plan.lines, y + 2 * _ROW) if space.blocks else y
    width, height = right + _WIDTH - _RIGHT, round(y + _MARGIN)
    svg.attrib |= {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    return tostring(svg, "unicode") + "\n"


def _columns(plan: MemoryMap, right: int) -> dict[int, float]:
    """The x of each position that matters. All charts have the same."""
    positions = sorted({end for space in plan.spaces for b in space.blocks for end in b.lifetime})
    step = (right - _LEFT) / max(len(positions), 1)
    return {position: _LEFT + step * (rank + 0.5) for rank, position in enumerate(positions)}


def _heading(page: Element, space: SpaceMap, lines: list[int], y: float) -> float:
    """The figures, and a gauge of the whole memory. Gives the y of its last line."""
    used, (position, peak) = occupied(block.addresses for block in space.blocks), space.peak()
    heading = add(page, "text", x=_MARGIN, y=y)
    figures = usage(space.space, used, space.capacity)
    add(heading, "tspan", figures, font_size=13, font_weight="bold")
    if peak:
        tiles = counted(len(space.blocks), "buffer")
        about = f"{space.space}, {tiles}; peak {in_kib(peak)} KiB live, at line {lines[position]}"
        add(heading, "tspan", about, dx=12)
    _gauge(page, space.capacity, used, peak, y)
    if space.unplaced:
        note = fitted(f"placed at run time: {', '.join(space.unplaced)}", _WIDTH - 2 * _MARGIN)
        y += _ROW + 2
        add(page, "text", note, x=_MARGIN, y=y)
    return y


def _gauge(page: Element, capacity: int, used: int, peak: int, y: float) -> None:
    """Three bars, one over another."""
    colour, left = _ALERT if used > capacity else _FILLS[0], _WIDTH - _MARGIN - _GAUGE
    for size, fill, opacity in ((capacity, _GREY, 0.25), (used, colour, 0.5), (peak, colour, 1)):
        width = _GAUGE * min(size / max(capacity, 1), 1.0)
        add(page, "rect", x=left, y=y - 10, width=width, height=11, fill=fill, opacity=opacity)


def _numbered(space: SpaceMap) -> Iterator[tuple[int, MapEntry]]:
    return enumerate(sorted(space.blocks, key=lambda block: block.lifetime.first), 1)


def _fill(number: int) -> str:
    return _FILLS[(number - 1) % len(_FILLS)]


def _table(page: Element, space: SpaceMap, lines: list[int], y: float) -> float:
    """One row for each tile, and one more for each of its aliases. Gives the y of the last."""

    def row(cells: Sequence[object], name: str, **paint: object) -> None:
        for end, cell in zip(_CELL_ENDS, cells, strict=False):
            add(page, "text", str(cell), x=end, y=y, text_anchor="end", **paint)
        x = _CELL_ENDS[-1] + 2 * CHARACTER
        add(page, "text", fitted(name, _WIDTH - _MARGIN - x), x=x, y=y, **paint)

    row(("#", "address", "bytes", "lines"), f"tile in {space.space}", font_weight="bold")
    for number, (name, addresses, lifetime, is_exact, aliases) in _numbered(space):
        y += _ROW
        add(page, "rect", x=_MARGIN, y=y - 9, width=10, height=10, fill=_fill(number))
        size = len(addresses) if is_exact else f"in {len(addresses)}"
        row((number, addresses.start, size, "-".join(str(lines[end]) for end in lifetime)), name)
        for alias in aliases:
            y += _ROW
            row((), f"also {alias}", opacity=0.75)
    return y


class _Box(NamedTuple):
    number: int
    left: float
    right: float
    rows: range
    block: MapEntry


class _Chart:
    def __init__(
        self,
        page: Element,
        space: SpaceMap,
        columns: dict[int, float],
        lines: list[int],
        top: float,
        right: int,
    ) -> None:
        self.right, self.margin = right, right + _WIDTH - _RIGHT - _MARGIN
        self.page, self.space, self.columns, self.lines, self.top = page, space, columns, lines, top
        ends = {0, *(end for b in space.blocks for end in (b.addresses.start, b.addresses.stop))}
        if max(ends) > space.capacity:
            ends.add(space.capacity)
        self.addresses = sorted(ends)
        self.row_at = {address: row for row, address in enumerate(self.addresses)}
        scale = min(_SHARED_HEIGHT, 2 * _ROW * len(space.blocks)) / max(ends)
        heights = [_ROW + scale * (end - start) for start, end in pairwise(self.addresses)]
        self.bottom = top + sum(heights)
        self.ys = [self.bottom - height for height in accumulate(heights, initial=0.0)]

    def draw(self) -> float:
        """Gives the y at which it ends."""
        self._axes()
        boxes = [self._box(*numbered) for numbered in _numbered(self.space)]
        for box in boxes:
            self._tile(box)
        x = self.columns[self.space.peak()[0]]
        self._line(x, self.top - 4, x, self.bottom, stroke=_ALERT, stroke_dasharray="2 3")
        if (row := self.row_at.get(self.space.capacity)) is not None:
            y = self.ys[row]
            self._line(_LEFT, y, self.margin, y, stroke=_ALERT)
            self._text("capacity", self.margin, y + 12, text_anchor="end", fill=_ALERT)
        self._names(boxes)
        return self.bottom + _ROW + 4

    def _axes(self) -> None:
        for address, y in zip(self.addresses, self.ys, strict=True):
            self._line(_LEFT - 3, y, self.right, y, stroke=_GREY, opacity=0.25)
            self._text(str(address), _LEFT - 6, y + 4, text_anchor="end", opacity=0.75)
        self._line(_LEFT, self.top, _LEFT, self.bottom, stroke=_GREY)
        self._line(_LEFT, self.bottom, self.right, self.bottom, stroke=_GREY)
        free, y = 0.0, self.bottom + _ROW + 1
        for position, x in self.columns.items():
            if x >= free:
                self._line(x, self.bottom, x, self.bottom + 4, stroke=_GREY)
                self._text(str(self.lines[position]), x, y, text_anchor="middle", opacity=0.75)
                free = x + _TICK_DISTANCE
        self._text("source line", self.right + 20, y, opacity=0.75)

    def _box(self, number: int, block: MapEntry) -> _Box:
        # A little wider than its lifetime, so that a tile which one op uses can be seen.
        left, right = (self.columns[end] for end in block.lifetime)
        rows = range(self.row_at[block.addresses.start], self.row_at[block.addresses.stop])
        return _Box(number, left - 1.5, right + 1.5, rows, block)

    def _tile(self, box: _Box) -> None:
        number, left, right, rows, (name, addresses, lifetime, is_exact, aliases) = box
        fill = _fill(number)
        top, bottom = self.ys[rows.stop], self.ys[rows.start]
        shape = {"x": left, "y": top + 0.5, "width": right - left, "height": bottom - top - 1}
        paint = {"fill": fill, "stroke": fill, "fill_opacity": 0.4 if is_exact else 0.12}
        dashes = {} if is_exact else {"stroke_dasharray": "4 2"}
        where = f"bytes {addresses.start} to {addresses.stop - 1}"
        where = f"{in_bytes(len(addresses))}, {where}" if is_exact else f"somewhere in {where}"
        first, last = (self.lines[end] for end in lifetime)
        tile = add(self.page, "rect", None, **shape, **paint, **dashes)
        also = f"; also named {one_of(aliases, 'and')}" if aliases else ""
        add(tile, "title", f"{name}: {where}; live from line {first} to {last}{also}")

    def _names(self, boxes: list[_Box]) -> None:
        """A name runs on until the next tile, in whichever of its rows has the most room."""
        limits = [float(self.margin)] * len(self.addresses)
        for number, left, _, rows, block in reversed(boxes):
            label = f"{block.name} (+{len(block.aliases)})" if block.aliases else block.name
            wanted = left + 6 + CHARACTER * len(label)
            middle = (rows.start + rows.stop - 1) / 2
            row = max(rows, key=lambda row: (min(limits[row], wanted), -abs(row - middle)))
            room, y = limits[row] - left, (self.ys[row] + self.ys[row + 1]) / 2 + 4
            if wanted <= limits[row]:
                self._text(label, left + 4, y, pointer_events="none")
            elif room > CHARACTER * _SHORTEST_NAME:
                self._text(
                    fitted(f"{number} {label}", room - 5), left + 4, y, pointer_events="none"
                )
            elif room >= CHARACTER * len(str(number)):
                self._text(str(number), left, y, pointer_events="none")
            limits[rows.start : rows.stop] = [left] * len(rows)

    def _line(self, x1: float, y1: float, x2: float, y2: float, **paint: object) -> None:
        add(self.page, "line", None, x1=x1, y1=y1, x2=x2, y2=y2, **paint)

    def _text(self, text: str, x: float, y: float, **paint: object) -> None:
        add(self.page, "text", text, x=x, y=y, **paint)
