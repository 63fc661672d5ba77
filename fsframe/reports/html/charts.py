"""Lay out a chart in per cent of its box, so that it fits any width while its text keeps its size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

MOST_TICKS = 5.5
PADDING = 0.05


class Series(NamedTuple):
    name: str
    colour: int | str  # A place in the palette, or "grey".
    x: Sequence[float]
    y: Sequence[float]
    kind: Literal["line", "dashes", "dots", "rings"] = "line"
    bounds: Sequence[Sequence[float] | None] = ()  # A band around a line, or whiskers on dots.
    titles: Sequence[str] = ()


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    is_log: bool = False
    is_whole: bool = False

    @classmethod
    def around(
        cls, label: str, values: Sequence[float], is_log: bool = False, is_whole: bool = False
    ) -> Self:
        low, high = (math.log10(each) if is_log else each for each in (min(values), max(values)))
        room = PADDING * (high - low) or (0.3 if is_log else 1 if is_whole else abs(high) / 100 or 1)
        return cls(label, low - room, high + room, is_log, is_whole)

    def place(self, value: float) -> float:
        position = math.log10(value) if self.is_log else value
        return round(100 * (position - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each tick's position and label."""
        if not self.is_log:
            return [(self.place(value), text) for value, text in self._round_values(self.low, self.high)]
        low, high = 10**self.low, 10**self.high
        decades = range(math.floor(self.low), math.ceil(self.high) + 1)
        digits = (1, 2, 5) if self.high - self.low < 2.3 else (1,)
        values = [
            value for power in decades for digit in digits if low <= (value := digit * 10.0**power) <= high
        ]
        named = [(value, f"{value:,.10g}") for value in values[:: 1 + len(values) // 8]]
        if len(named) <= 2:
            named = self._round_values(low, high)
        return [(self.place(value), text) for value, text in named]

    def _round_values(self, low: float, high: float) -> list[tuple[float, str]]:
        least = max((high - low) / MOST_TICKS, self.is_whole)
        power = math.floor(math.log10(least))
        step = next(digit * 10.0**power for digit in (1, 2, 5, 10) if digit * 10.0**power >= least * 0.999)
        places = max(0, -math.floor(math.log10(step) + 1e-9))
        values = step * np.arange(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)
        return [(value, f"{value + 0.0:,.{places}f}") for value in values.tolist()]


@dataclass(frozen=True)
class Chart:
    series: Sequence[Series]
    x: Axis
    y: Axis

    @classmethod
    def of(cls, series: Sequence[Series], x: str, y: str, log_x: bool = False, whole_x: bool = True) -> Self:
        series = [each for each in series if len(each.x)]
        heights = [value for each in series for value in each.y]
        heights += [end for each in series for pair in each.bounds for end in pair or ()]
        widths = [value for each in series for value in each.x]
        return cls(series, Axis.around(x, widths, log_x, whole_x), Axis.around(y, heights))

    @classmethod
    def of_rates(cls, series: Sequence[Series], x: str, y: str) -> Self:
        return cls(series, Axis(x, -0.01, 1.01), Axis(y, -0.01, 1.01))

    def path(self, x: Sequence[float], y: Sequence[float]) -> str:
        return " ".join(f"{self.x.place(a)},{100 - self.y.place(b):.2f}" for a, b in zip(x, y, strict=True))

    def band(self, series: Series) -> str:
        lows, highs = zip(*series.bounds, strict=True)
        return self.path([*series.x, *series.x[::-1]], [*lows, *highs[::-1]])
