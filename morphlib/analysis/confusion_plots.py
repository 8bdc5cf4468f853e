"""A model's confusions, drawn as a heatmap and as a graph."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path

from .confusion import Confusion, levels, ordering
from .plots import PALETTE

GREY = "0.6"
CLUSTER_COLOURS = [colour for number, colour in enumerate(PALETTE) if number != 7]  # the eighth is grey


def heatmap(axes: Axes, found: Confusion, shares: pd.DataFrame | None = None) -> None:
    """The matrix in cluster order, with a box round each cluster.

    Another model's `shares` are drawn in the same order, with the same boxes.
    """
    order = ordering(levels(found.graph))
    shown = (found.shares if shares is None else shares).reindex(index=order, columns=order, fill_value=0)
    image = axes.imshow(shown, cmap="viridis", vmin=0, vmax=0.5)
    axes.set_xticks(range(len(order)), order, rotation=90, size=8)
    axes.set_yticks(range(len(order)), order, size=8)
    axes.set(xlabel="predicted affix", ylabel="gold affix")
    for group in found.groups:
        corner = min(map(order.index, group)) - 0.5
        axes.add_patch(Rectangle((corner, corner), len(group), len(group), fill=False, edgecolor="white"))
    axes.figure.colorbar(image, shrink=0.6, label="share of the gold affix's items", extend="max")


def network(axes: Axes, found: Confusion) -> None:
    """The affixes on a ring, a colour for each cluster, and an arrow to each that one is taken for.

    Arrows bend into the ring, where there is no affix to run through. Commoner errors are thicker.
    """
    places = ring(found)
    colours = {
        affix: CLUSTER_COLOURS[number % len(CLUSTER_COLOURS)]
        for number, group in enumerate(found.groups)
        for affix in group
    }
    for (gold, predicted), share in found.arrows.items():
        within = any(gold in group and predicted in group for group in found.groups)
        path = Path(curve(places[gold], places[predicted]), [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        style = {"color": colours[gold] if within else GREY, "linewidth": 0.6 + 3 * share}
        axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=11, **style))
    for affix, (x, y) in places.items():
        axes.plot(x, y, "o", color=colours.get(affix, GREY), markersize=7)
        slope = np.degrees(np.arctan(y / x)) if x else 90
        side = "left" if x >= 0 else "right"
        axes.text(1.05 * x, 1.05 * y, affix, ha=side, va="center", rotation=slope, rotation_mode="anchor")
    axes.set(xlim=(-1.35, 1.35), ylim=(-1.35, 1.35), aspect="equal")
    axes.set_axis_off()


def ring(found: Confusion) -> dict[str, np.ndarray]:
    """A point on the unit circle for each affix, clockwise from the top, with a gap after each cluster."""
    alone = [cluster[0] for cluster in found.clusters if len(cluster) == 1]
    seats = [seat for group in [*found.groups, alone] if group for seat in [*group, None]]
    angles = 2 * np.pi * (np.arange(len(seats)) + 1) / len(seats)
    return {
        affix: np.array([np.sin(angle), np.cos(angle)])
        for affix, angle in zip(seats, angles, strict=True)
        if affix is not None
    }


def curve(start: np.ndarray, end: np.ndarray) -> list[np.ndarray]:
    """A quadratic curve's three points. It keeps to its right, so an arrow and its reverse lie apart."""
    dx, dy = end - start
    length = np.hypot(dx, dy)
    bend = (start + end) / 2 * (0.7 - 0.3 * length) + 0.06 * np.array([dy, -dx]) / length
    first, last = (point + 0.04 * (bend - point) / np.hypot(*(bend - point)) for point in (start, end))
    return [first, bend, last]
