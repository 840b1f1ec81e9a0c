"""A profile's timeline as SVG: a row for each pipe, with its ops, stalls and critical path.

Each bar has a `data-line` and a `<title>`, so that an editor can go to its statement and say what
it is. Bars that are narrower than a pixel are joined, which bounds the size of the picture.
"""

from collections.abc import Iterable, Iterator
from math import floor, log10
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from compiler.chip import Pipe
from compiler.profiler.results import PipeUse, TimedSpan
from compiler.wording import counted
from pto_ls.analysis.profile.report import Report, remarks
from pto_ls.analysis.views.svg import add, fitted

_MARGIN, _LEFT, _PLOT, _RIGHT_MARGIN = 16, 150, 760, 60
_TOP, _ROW, _BAR, _LINE = 84, 28, 18, 15
_MOST_ZOOM = 64
_TICK_DISTANCE = 70
_LEAST_WIDTH = 1.0
_FILLS = {
    Pipe.S: "#d6c43a",
    Pipe.V: "#4dbd7d",
    Pipe.M: "#b583e0",
    Pipe.MTE1: "#3fc1c9",
    Pipe.MTE2: "#4e9be6",
    Pipe.MTE3: "#f0a03c",
    Pipe.FIX: "#ec85b5",
}
_INK, _ALERT, _GREY = "#1f1f1f", "#e5484d", "#888888"
# The picture has its own background, so it can be read even where this is not applied.
_DARK = (
    "@media (prefers-color-scheme: dark) {"
    " .timeline { fill: #e2e2e2 } .timeline .paper { fill: #1f1f1f } }"
)


class _Bar(NamedTuple):
    start: float
    end: float
    span: TimedSpan  # of those that it joins, the one that takes longest
    joined: int = 1


def picture(report: Report, zoom: int = 1) -> str:
    """`zoom` stretches the axis of time, and leaves the text as large as it is."""
    return _Timeline(report, _PLOT * min(max(zoom, 1), _MOST_ZOOM)).draw()


class _Timeline:
    def __init__(self, report: Report, width: int) -> None:
        self._report, self._profile, self._width = report, report.profile, width
        self._scale = width / max(report.profile.timeline_cycles, 1)
        self._svg = Element("svg", xmlns="http://www.w3.org/2000/svg")
        add(self._svg, "style", _DARK)
        self._page = add(
            self._svg, "g", class_="timeline", fill=_INK, font_family="monospace", font_size=11
        )

    def draw(self) -> str:
        page, pipes = self._page, self._profile.pipes
        add(page, "rect", class_="paper", width="100%", height="100%", fill="#ffffff")
        add(page, "text", self._report.headline, x=_MARGIN, y=28, font_size=15, font_weight="bold")
        add(page, "text", f"An estimate for {self._profile.arch.label}.", x=_MARGIN, y=46)
        y = _TOP + _ROW * len(pipes)
        if pipes:
            self._axis(y)
        for number, use in enumerate(pipes):
            self._row(use, _TOP + _ROW * number)
        for line in self._legend():
            add(page, "text", line, x=_MARGIN, y=(y := y + _LINE), opacity=0.75)
        width, height = _LEFT + self._width + _RIGHT_MARGIN, y + _MARGIN
        self._svg.attrib |= {"width": str(width), "height": str(height)}
        self._svg.set("viewBox", f"0 0 {width} {height}")
        return tostring(self._svg, encoding="unicode") + "\n"

    def _legend(self) -> Iterator[str]:
        spans = [span for use in self._profile.pipes for span in use.spans]
        if spans:
            yield "Red marks the critical path, and a grey line a stall."
        if any(span.price.is_guess for span in spans):
            yield "A pale bar with a dashed edge has a cost that is a guess."
        if any(span.weight > 1 for span in spans):
            yield "Long loops are drawn shortened: each shaded trip stands for several."
        if self._profile.waves > 1:
            yield f"This is one block. Each core runs up to {self._profile.waves:,} in turn."

    def _axis(self, bottom: int) -> None:
        least = max(_TICK_DISTANCE / self._scale, 1)
        power = 10 ** floor(log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        add(self._page, "text", "cycles", x=_MARGIN, y=_TOP - 10, opacity=0.75)
        for time in range(0, int(self._profile.timeline_cycles) + 1, step):
            x = self._x(time)
            add(self._page, "path", d=f"M{x:.1f} {_TOP - 6}V{bottom}", stroke=_GREY, opacity=0.3)
            add(self._page, "text", f"{time:,}", x=x, y=_TOP - 10, text_anchor="middle")

    def _row(self, use: PipeUse, y: int) -> None:
        page, report, baseline = self._page, self._report, y + _BAR - 5
        add(page, "text", str(use.lane), x=_MARGIN, y=baseline)
        busy = f"{self._profile.share(use.busy):.0%}"
        add(page, "text", busy, x=_LEFT - 8, y=baseline, text_anchor="end", opacity=0.75)
        for start, end in self._stretches(span for span in use.spans if span.weight > 1):
            self._rectangle(start, end, y - 3, _ROW, fill=_GREY, opacity=0.2)
        for stall in use.stalls:
            if stall.cycles * self._scale >= _LEAST_WIDTH:
                guess = f" ({remarks(True)})" if stall.awaited.price.is_guess else ""
                why = f"{stall.cycles:,.0f} cycles idle{guess}: {report.explain(stall)}"
                line = report.line_of(stall.wait)
                group = add(page, "g", class_="stall", data_line=line)
                add(group, "title", why)
                self._rectangle(stall.start, stall.end, y, _BAR, group, fill_opacity=0)
                self._rectangle(stall.start, stall.end, y + _BAR / 2 - 1, 2, group, fill=_GREY)
        for bar in self._bars(use.spans):
            self._bar(bar, y)
        critical = (step.span for step in self._profile.critical_path if step.span.lane == use.lane)
        for start, end in self._stretches(critical, until_done=True):
            self._rectangle(start, end, y + _BAR + 1, 3, fill=_ALERT)

    def _bar(self, bar: _Bar, y: int) -> None:
        span, price = bar.span, bar.span.price
        group = add(self._page, "g", class_="bar", data_line=self._report.line_of(span.op))
        add(group, "title", self._description(bar))
        fill, width = _FILLS[span.lane.pipe], (bar.end - bar.start) * self._scale
        look = {"fill_opacity": 0.55, "stroke": _GREY, "stroke_dasharray": "3 2"}
        gap = (width > 3) / self._scale  # so that neighbours can be told apart
        self._rectangle(
            bar.start, bar.end - gap, y, _BAR, group, fill=fill, **(look if price.is_guess else {})
        )
        if name := fitted(span.op.name.removeprefix("pto."), width - 5):
            ink = {} if price.is_guess else {"fill": _INK}
            add(group, "text", name, x=self._x(bar.start) + 3, y=y + _BAR - 5, **ink)

    def _description(self, bar: _Bar) -> str:
        span, price = bar.span, bar.span.price
        facts = (
            f"{self._report.mention(span.op)}: {price.cycles:,.0f} cycles",
            price.bytes and f"{price.bytes:,} bytes",
            price.bursts and counted(price.bursts, "burst"),
            remarks(price.is_guess, price.is_scalar_path),
            span.weight > 1 and f"standing for {span.weight:,.1f} executions",
            bar.joined > 1 and f"drawn together with {bar.joined - 1:,} more",
        )
        return ", ".join(fact for fact in facts if isinstance(fact, str) and fact)

    def _bars(self, spans: Iterable[TimedSpan]) -> list[_Bar]:
        bars: list[_Bar] = []
        for span in spans:
            if bars and (span.end - bars[-1].start) * self._scale < 2 * _LEAST_WIDTH:
                last = bars.pop()
                longest = max(last.span, span, key=lambda each: each.price.busy)
                bars.append(_Bar(last.start, span.end, longest, last.joined + 1))
            else:
                bars.append(_Bar(span.start, span.end, span))
        return bars

    def _stretches(
        self, spans: Iterable[TimedSpan], until_done: bool = False
    ) -> list[tuple[float, float]]:
        """The times that the spans cover, without gaps too small to see."""
        found: list[tuple[float, float]] = []
        for span in spans:
            is_near = found and (span.start - found[-1][1]) * self._scale < _LEAST_WIDTH
            start = found.pop()[0] if is_near else span.start
            found.append((start, span.done if until_done else span.end))
        return found

    def _rectangle(
        self,
        start: float,
        end: float,
        y: float,
        height: int,
        parent: Element | None = None,
        **look: object,
    ) -> None:
        width = max((end - start) * self._scale, _LEAST_WIDTH / 2)
        where = self._page if parent is None else parent
        add(where, "rect", None, x=self._x(start), y=y, width=width, height=height, **look)

    def _x(self, time: float) -> float:
        return _LEFT + time * self._scale
