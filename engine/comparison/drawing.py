"""A figure as SVG. The window, the images and the report all show this one drawing."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hearwood.engine.comparison.curves import WORDS, Figure, Panel, Point, Series
from hearwood.engine.comparison.sheets import escaped

_Scale = Callable[[float], float]
_TYPE, _LINE = 13, 19  # pixels
_LEFT, _RIGHT, _TOP, _BELOW = 58, 18, 32, 46
_NARROWEST, _LOWEST, _MOST_MARKERS = 330, 190, 20
_DASHES = ("", "7 4", "2 4", "9 3 2 3", "12 4")
# Shapes repeat after seven lines and colours after six, so that no two lines look alike.
_MARKERS = (
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-4-4h8v8h-8z",
    "m0-5l5 9h-10z",
    "m0-6l5 6l-5 6l-5-6z",
    "m0 5l5-9h-10z",
    "m-4-4l8 8m0-8l-8 8",
    "m-5 0h10m-5-5v10",
)


@dataclass(frozen=True)
class Inks:
    """The defaults are for paper, with Okabe and Ito's colour-blind-safe palette."""

    ground: str = "#ffffff"
    text: str = "#1d2421"
    muted: str = "#505955"
    grid: str = "#e2e4e1"
    curves: Sequence[str] = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#555555")
    font: str = "Helvetica"


@dataclass(frozen=True)
class Drawing:
    """`marks` hold each point's place and its values in words."""

    head: str
    parts: Sequence[str]
    width: int
    height: int
    marks: Sequence[tuple[float, float, str]]

    def svg(self, only: slice = slice(None)) -> str:
        return "\n".join([self.head, *self.parts[only], "</svg>\n"])


def draw(figure: Figure, width: int, height: int, inks: Inks) -> Drawing:
    """Lay the panels out in rows. The drawing grows taller than `height` if they need it."""
    panels, canvas = figure.panels, _Canvas(inks)
    across = max(1, min(2 if len(panels) == 4 else len(panels), width // _NARROWEST))
    rows = [panels[start : start + across] for start in range(0, len(panels), across)]
    top, each = 0, width // across
    for row in rows:
        key = _LINE * max(_key_layout(panel, each)[1] for panel in row) + 8
        tall = max(_LOWEST, height // len(rows) - _TOP - _BELOW - key)
        for place, panel in enumerate(row):
            canvas.panel(panel, place * each, top, each, tall)
        top += _TOP + tall + _BELOW + key
    height = max(top, height)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{escaped(inks.font)}, sans-serif" '
        f'font-size="{_TYPE}">'
    )
    ground = f'<rect width="{width}" height="{height}" fill="{inks.ground}"/>'
    return Drawing(head, [ground, *canvas.parts], width, height, canvas.marks)


class _Canvas:
    def __init__(self, inks: Inks) -> None:
        self._inks = inks
        self.parts: list[str] = []
        self.marks: list[tuple[float, float, str]] = []

    def panel(self, panel: Panel, x: int, y: int, width: int, height: int) -> None:
        left, right, top = x + _LEFT, x + width - _RIGHT, y + _TOP
        bottom, inks = top + height, self._inks
        title = _shortened(panel.title, (right - left) / 1.08)
        self._text(left, y + 18, title, inks.text, more='font-weight="bold"')
        steps = [p.x for each in panel.series for p in each.points if p.x is not None]
        margin = max(0.06 * (panel.extent[1] - panel.extent[0]), 0.2)
        low, high = max(0, panel.extent[0] - margin), panel.extent[1] + margin
        if not steps:
            low, high = 0, 1.1 * high  # Bars begin at zero, and carry their values.
        up = _scale(low, high, bottom, top)
        for tick in _ticks(low, high, max(3, height // 55)):
            self._path(f"M{left} {up(tick):.1f}H{right}", inks.grid, 1)
            self._text(left - 8, up(tick) + 4.5, f"{tick:g}", inks.muted, "end")
        self._path(f"M{left} {top}V{bottom}H{right}", inks.muted, 1)
        turned = f'transform="translate({x + 15} {top + height / 2}) rotate(-90)"'
        self._text(0, 0, panel.y_title, inks.muted, "middle", turned)
        if steps:
            along, ticks = _axis(steps, left + 18, right - 18, panel.x_title == WORDS)
            for tick, name in ticks.items():
                self._text(along(tick), bottom + 18, name, inks.muted, "middle")
            self._text((left + right) / 2, bottom + 36, panel.x_title, inks.muted, "middle")
            for each in reversed(panel.series):
                places = [left, right] if each.level else [along(p.x or 0) for p in each.points]
                self._curve(each, places, up)
        else:
            self._bars(panel.series, left, right, up, _names_fit(panel, width))
        if not _names_fit(panel, width):
            self._key(panel, left, bottom + _BELOW + 8, width, bars=not steps)

    def _curve(self, series: Series, xs: Sequence[float], up: _Scale) -> None:
        placed = list(zip(xs, list(series.points) * (1 + series.level), strict=True))
        if any(p.low < p.high for p in series.points):
            edge = [(x, p.low) for x, p in placed] + [(x, p.high) for x, p in reversed(placed)]
            outline = "L".join(f"{x:.1f} {up(value):.1f}" for x, value in edge)
            paint = f'fill="{self._colour(series)}" fill-opacity="0.18"'
            self.parts.append(f'<path d="M{outline}z" {paint}/>')
        line = "L".join(f"{x:.1f} {up(p.mean):.1f}" for x, p in placed)
        self._path(f"M{line}", self._colour(series), 2, _DASHES[series.dash])
        for x, point in placed:
            self.marks.append((x, up(point.mean), _in_words(series, point)))
            if len(placed) <= _MOST_MARKERS:
                self._marker(series, x, up(point.mean))

    def _bars(
        self, series: Sequence[Series], left: int, right: int, up: _Scale, named: bool
    ) -> None:
        room = (right - left) / len(series)
        for place, each in enumerate(series):
            x, point, thick = left + room * (place + 0.5), each.points[0], min(0.6 * room, 70)
            self._path(f"M{x:.1f} {up(0):.1f}V{up(point.mean):.1f}", self._colour(each), thick)
            self._text(x, up(point.mean) - 5, f"{point.mean:.2f}", self._inks.text, "middle")
            name = each.label if named else str(place + 1)
            self._text(x, up(0) + 18, name, self._inks.muted, "middle")
            self.marks.append((x, up(point.mean), _in_words(each, point)))

    def _key(self, panel: Panel, left: int, top: int, width: int, bars: bool) -> None:
        across, _ = _key_layout(panel, width)
        room = min((width - _LEFT) / across, _widest(panel) + 20)
        for place, each in enumerate(panel.series):
            x, y = left + place % across * room, top + place // across * _LINE
            dashes = "" if bars else _DASHES[each.dash]
            self._path(f"M{x:.1f} {y}h30", self._colour(each), 9 if bars else 2, dashes)
            if not bars:
                self._marker(each, x + 15, y)
            label = f"{place + 1}. {each.label}" if bars else each.label
            self._text(x + 37, y + 4.5, _shortened(label, room - 37), self._inks.text)

    def _colour(self, series: Series) -> str:
        return self._inks.curves[series.colour % len(self._inks.curves)]

    def _marker(self, series: Series, x: float, y: float) -> None:
        shape = f"M{x:.1f} {y:.1f}{_MARKERS[series.colour % len(_MARKERS)]}"
        self._path(shape, self._colour(series), 1.6, fill=self._inks.ground)

    def _path(self, d: str, ink: str, width: float, dashes: str = "", fill: str = "none") -> None:
        dashed = f' stroke-dasharray="{dashes}"' if dashes else ""
        stroke = f'stroke="{ink}" stroke-width="{width:g}"{dashed}'
        self.parts.append(f'<path d="{d}" fill="{fill}" {stroke}/>')

    def _text(
        self, x: float, y: float, text: str, ink: str, anchor: str = "start", more: str = ""
    ) -> None:
        # The mark keeps a line that begins in Arabic or Hebrew from hanging off its other end.
        words = escaped(text if text.isascii() else f"\u200e{text}")
        place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
        self.parts.append(f'<text {place} fill="{ink}" {more}>{words}</text>')


def _scale(low: float, high: float, start: float, end: float) -> _Scale:
    return lambda value: (
        start + (end - start) * ((value - low) / (high - low) if high > low else 0.5)
    )


def _axis(
    steps: Sequence[int], left: int, right: int, logarithmic: bool
) -> tuple[_Scale, dict[float, str]]:
    """Return where the steps lie, and the ticks with their names."""
    low, high, most = min(steps), max(steps), (right - left) // 42
    if not logarithmic:
        ticks = _ticks(low, high, most, least=1)
        return _scale(low, high, left, right), {tick: f"{tick:g}" for tick in ticks}
    even = _scale(math.log(low), math.log(high), left, right)
    round_ones = (size * 10**power for power in range(12) for size in (1, 2, 5))
    inside = [tick for tick in round_ones if low <= tick <= high]
    shown = inside if len(inside) > 1 else [low, high]
    return lambda value: even(math.log(value)), {tick: f"{tick:,}" for tick in shown}


def _ticks(low: float, high: float, most: int, least: float = 0) -> list[float]:
    wanted = max((high - low) / max(1, most), least)
    unit = 10.0 ** math.floor(math.log10(wanted))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= wanted)
    return [round(n * step, 6) for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _in_words(series: Series, point: Point) -> str:
    where = "" if point.x is None else f", at {point.x}"
    band = f" ({point.low:.2f} to {point.high:.2f})" if point.low < point.high else ""
    return f"{series.label}{where}: {point.mean:.2f}{band}"


def _names_fit(panel: Panel, width: int) -> bool:
    """Tell whether a panel is of bars that have room for their names, and so needs no key."""
    room = (width - _LEFT - _RIGHT) / len(panel.series)
    return all(each.level and _breadth(each.label) <= room for each in panel.series)


def _key_layout(panel: Panel, width: int) -> tuple[int, int]:
    if _names_fit(panel, width):
        return 1, 0
    across = max(1, int((width - _LEFT) // _widest(panel)))
    return across, math.ceil(len(panel.series) / across)


def _widest(panel: Panel) -> float:
    return max(_breadth(each.label) for each in panel.series) + 62


def _breadth(text: str) -> float:
    """Guess generously at a text's width, since the font is the viewer's."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return _TYPE * (0.56 * len(text) + 0.46 * wide + 0.14 * sum(map(str.isupper, text)))


def _shortened(text: str, room: float) -> str:
    if _breadth(text) <= room:
        return text
    half = max(1, int(len(text) * room / _breadth(text)) // 2 - 1)
    return f"{text[:half]}…{text[-half:]}"
