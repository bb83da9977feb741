"""Taking measurements, and saying what they came to."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median, quantiles
from typing import TypeVar

Value = TypeVar("Value")

MB = 1_000_000
SCALES = {"s": 1, "ms": 1000, "µs": 1e6, "ns": 1e9, "bytes": 1, "kB": 1 / 1000, "MB": 1 / MB,
          "MB/s": 1 / MB, "tasks/s": 1, "agents": 1, "%": 100, "times": 1}


class WrongResult(Exception):
    """The work was not done right, so its speed means nothing."""


def check(condition: object, otherwise: str) -> None:
    if not condition:
        raise WrongResult(otherwise)


def check_ids(lines: Iterable[bytes], count: int) -> None:
    """Each of the ids below `count` must be on exactly one line."""
    check(sorted(lines) == sorted(b"%d\n" % task for task in range(count)),
          f"the output is not the {count} ids, once each")


def timed(action: Callable[[], Value]) -> tuple[float, Value]:
    start = time.perf_counter()
    value = action()
    return time.perf_counter() - start, value


def interleave(repetitions: int, first: Callable[[], Value],
               second: Callable[[], Value]) -> tuple[list[Value], list[Value]]:
    """Calls the two in pairs, swapping their order, so that drift treats them alike."""
    firsts: list[Value] = []
    seconds: list[Value] = []
    turns = [(first, firsts), (second, seconds)]
    for _ in range(repetitions):
        for measure, results in turns:
            results.append(measure())
        turns.reverse()
    return firsts, seconds


def number(value: float, unit: str) -> str:
    scaled = value * SCALES[unit]
    return f"{scaled:,.0f}" if abs(scaled) >= 100 else f"{scaled:.3g}"


def spread(samples: Sequence[float]) -> tuple[float, float]:
    """The range of a few samples, or the 10th and 90th percentiles of many."""
    points = quantiles(samples, n=10) if len(samples) >= 50 else samples
    return min(points), max(points)


def summary(samples: Sequence[float], unit: str) -> str:
    text = f"{number(median(samples), unit)} {unit}"
    if len(samples) == 1:
        return text
    low, high = spread(samples)
    return f"{text} ({number(low, unit)} to {number(high, unit)}, n={len(samples)})"


@dataclass
class Report:
    """Prints figures as they come, and counts the targets that were missed."""

    missed: int = 0

    def figure(self, name: str, samples: Sequence[float], unit: str) -> None:
        print(f"  {name:<44} {summary(samples, unit)}")

    def compare(self, name: str, samples: Sequence[float], baseline_name: str,
                baseline: Sequence[float], unit: str) -> float:
        """Returns the ratio of the medians."""
        ratio = median(samples) / median(baseline)
        self.figure(name, samples, unit)
        self.figure(f"baseline: {baseline_name}", baseline, unit)
        self.figure("ratio", [ratio], "times")
        return ratio

    def at_most(self, name: str, value: float, limit: float, unit: str) -> None:
        self._judge(value <= limit, name, value, f"at most {number(limit, unit)}", unit)

    def at_least(self, name: str, value: float, limit: float, unit: str) -> None:
        self._judge(value >= limit, name, value, f"at least {number(limit, unit)}", unit)

    def _judge(self, met: bool, name: str, value: float, target: str, unit: str) -> None:
        self.missed += not met
        label = f"{'MET' if met else 'MISSED'}: {name}"
        print(f"  {label:<44} {number(value, unit)} {unit}; the target is {target}")
