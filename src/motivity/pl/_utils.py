"""What all plots share. Matplotlib is imported only when something is drawn."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

T = TypeVar("T")

DIVERGING = "RdBu_r"
"""The colour map of signed scores: red is active."""
UP, DOWN, NEUTRAL = "#b2182b", "#2166ac", "0.65"
CALL_OUT_WIDTH = 0.22
"""The share of the axes that a column of names takes."""
NOTHING = "No regulator stands out"

_SMALL_FONT = 7


def axes(ax: Axes | None, size: tuple[float, float] = (4.5, 3.5)) -> Axes:
    """Return the user's axes, or those of a new figure."""
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def finish(drawn: T, show: bool | None, ax: Axes | None = None) -> T | None:
    """Show the figure or return what was drawn. By default scanpy's `autoshow` decides, unless `ax` was given."""
    import matplotlib.pyplot as plt
    import scanpy as sc

    if not (sc.settings.autoshow and ax is None if show is None else show):
        return drawn
    plt.show()
    return None


def label(text: object, longest: int = 30) -> str:
    """Shorten a name, and keep Matplotlib from reading it as mathematics."""
    text = str(text)
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def labels(texts: Iterable[object], longest: int = 30) -> list[str]:
    """Apply `label` to names, numbering those that shortening would make equal."""
    short = [label(text, longest) for text in texts]
    return [
        text if short.count(text) == 1 else f"{text} ({short[:at].count(text) + 1})" for at, text in enumerate(short)
    ]


def note(ax: Axes, text: str) -> None:
    """Write a remark at the top of the axes."""
    ax.text(0.5, 0.95, text, transform=ax.transAxes, ha="center", va="top", color="0.3")


def call_out(ax: Axes, x: np.ndarray, y: np.ndarray, texts: Iterable[object], *, right: bool) -> None:
    """Name points in a column at one side of the axes, in their vertical order, so that no two names overlap."""
    from scipy.optimize import isotonic_regression

    if not len(y):
        return
    low, high = ax.get_ylim()
    step = min(1.35 * _SMALL_FONT / (72 * ax.bbox.height / ax.figure.dpi), 1 / len(y))
    order, offsets = np.argsort(y, kind="stable"), step * np.arange(len(y))
    # The nearest heights that lie a step apart are an isotonic regression.
    heights = isotonic_regression((y[order] - low) / (high - low) - offsets).x
    heights = np.clip(heights, step / 2, 1 - step / 2 - offsets[-1]) + offsets
    line = {"arrowstyle": "-", "color": "0.7", "linewidth": 0.5, "relpos": (0 if right else 1, 0.5), "patchA": None}
    names = labels(texts, 21)
    for at, height in zip(order, heights, strict=True):
        ax.annotate(
            names[at],
            (x[at], y[at]),
            (1 - CALL_OUT_WIDTH if right else CALL_OUT_WIDTH, height),
            textcoords="axes fraction",
            ha="left" if right else "right",
            va="center",
            fontsize=_SMALL_FONT,
            arrowprops=line,
        )
