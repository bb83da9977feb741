"""Figures as a picture, for the documentation."""

from collections.abc import Collection, Mapping, Sequence
from importlib import import_module  # the type checks run where matplotlib is not installed
from pathlib import Path
from statistics import median

from figures import SCALES, number, spread

Panel = tuple[str, str, Mapping[str, Sequence[float]]]  # a title, a unit, and samples by name


def draw_bars(path: Path, highlighted: Collection[str], panels: Sequence[Panel]) -> None:
    """Side by side, with a bar for each median and a whisker for its spread."""
    figure = import_module("matplotlib.figure").Figure(figsize=(11, 3), layout="constrained")
    for axes, (title, unit, rows) in zip(figure.subplots(1, len(panels), sharey=True), panels):
        scale = SCALES[unit]
        axes.set_title(f"{title}, {unit}", loc="left", fontsize=11)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xticks([])
        axes.margins(x=0.18)
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        for row, (name, samples) in enumerate(rows.items()):
            label, end = "nothing stays running", 0.0
            if samples:
                middle, (low, end) = median(samples), spread(samples)
                label = number(middle, unit)
                axes.barh(row, middle * scale, 0.7,
                          color="#1f6feb" if name in highlighted else "#b1b8c0")
                axes.hlines(row, low * scale, end * scale, color="#24292f", linewidth=1)
            axes.annotate(label, (end * scale, row), (4, 0), textcoords="offset points",
                          va="center", fontsize=9)
    figure.savefig(path, dpi=110)
