"""The figures that notebooks, widgets and the report share, in one style."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import seaborn as sns
from cycler import cycler
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

from ..files import atomically
from .intervals import estimate
from .tables import NAMES, text_of

STYLE: Any = {
    **sns.axes_style("ticks", {"axes.spines.top": False, "axes.spines.right": False}),
    "axes.prop_cycle": cycler(color=sns.color_palette("colorblind")),
    "text.parse_math": False,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
}
PALETTE = sns.color_palette("colorblind")
ORDERS = [
    ["dagobert", "bert+", "pooled", "lstm", "bert", "-", "-", "random", "-", "dagobert corrected"],
    ["rnn", "first", "sum", "mean", "last", "max", "attention", "baseline"],
    ["HYP", "INIT", "TOK", "PROJ"],
    ["morphological", "wordpiece"],
]


class PlainFigure(Figure):
    """Its text is never read as math, so a $ in a corpus stays a $. Other figures are left alone."""

    def draw(self, renderer: Any) -> None:
        for axis in self.findobj(Axis):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:,g}")
                axis.set_minor_formatter(LogFormatter())
        with rc_context(STYLE):
            for text in self.findobj(Text):
                text.set_parse_math(False)
            super().draw(renderer)


def colour(name: str) -> Any:
    """The same for a model, a composition or a method wherever it appears."""
    name = name.removesuffix("+relu")
    return next((PALETTE[order.index(name)] for order in ORDERS if name in order), PALETTE[7])


def panels(
    count: int = 1, width: float = 5.5, height: float = 3.6, title: str = "", **shared: Any
) -> tuple[Figure, list[Axes]]:
    with rc_context(STYLE):
        figure = PlainFigure((width * count, height), layout="constrained")
        figure.suptitle(fill(title, int(10 * width * count)), fontweight="bold", fontsize=12)
        return figure, list(figure.subplots(1, count, squeeze=False, **shared)[0])


def save(figure: Figure, stem: Path, footnote: str) -> bytes:
    """Write a figure as PDF and PNG with a line on what made it, and return the PNG."""
    figure.text(1, 0, footnote, ha="right", va="top", size=8, color="0.4")
    for extension in ("pdf", "png"):
        with atomically(f"{stem}.{extension}") as draft:
            figure.savefig(draft, dpi=110, bbox_inches="tight")
            written = draft.read_bytes()
    return written


def nothing(axes: Axes, advice: str) -> None:
    """Say what to run in a panel that has no data."""
    axes.text(0.5, 0.5, advice, ha="center", va="center", transform=axes.transAxes, color="0.4")
    axes.set(xticks=[], yticks=[])


def estimates(axes: Axes, found: Mapping[str, np.ndarray], measure: str) -> None:
    """A point with its 95% interval for each model, from its resampled scores."""
    for row, (name, draws) in enumerate(found.items()):
        value, low, high = estimate(draws)
        axes.plot([low, high], [row, row], color=colour(name), linewidth=3)
        axes.plot(value, row, "o", color=colour(name), markersize=9)
        axes.annotate(text_of(value), (value, row), (0, 7), textcoords="offset points", ha="center", size=9)
    axes.set_yticks(range(len(found)), [NAMES.get(name, name) for name in found])
    axes.set(xlabel=f"{measure}, with its 95% interval", ylim=(len(found) - 0.5, -0.7))
    axes.locator_params("x", nbins=5)


def learning_curves(axes: Axes, history: pd.DataFrame, name: str, measure: str) -> None:
    """Dev score by epoch, a line for each learning rate."""
    for marker, (rate, trials) in zip("os^Dv" * 9, history.groupby("rate"), strict=False):
        axes.plot(trials.epoch, trials.dev, marker=marker, color=colour(name), label=f"{rate:.0e}")
    axes.set(title=NAMES.get(name, name), xlabel="epoch", ylabel=f"dev {measure}")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.legend(title="rate", fontsize=8, title_fontsize=8)


def heatmap(
    axes: Axes, matrix: pd.DataFrame, order: Sequence[str], clusters: Iterable[Iterable[str]]
) -> None:
    """A confusion matrix in cluster order, with a box round each cluster."""
    image = axes.imshow(
        matrix.reindex(index=order, columns=order).fillna(0), cmap="viridis", vmin=0, vmax=0.5
    )
    axes.set_xticks(range(len(order)), order, rotation=90, size=8)
    axes.set_yticks(range(len(order)), order, size=8)
    axes.set(xlabel="predicted affix", ylabel="gold affix")
    for places in ([order.index(affix) for affix in cluster] for cluster in clusters):
        if len(places) > 1:
            axes.add_patch(
                Rectangle((min(places) - 0.5,) * 2, len(places), len(places), fill=False, edgecolor="white")
            )
    axes.figure.colorbar(image, shrink=0.6, label="share of the gold affix's items", extend="max")


def network(axes: Axes, edges: pd.DataFrame, clusters: Iterable[Iterable[str]]) -> None:
    """An arrow from each affix to those that it is taken for, a ring for each cluster."""
    arrows = nx.from_pandas_adjacency(edges.astype(int), nx.DiGraph)
    arrows.remove_edges_from(list(nx.selfloop_edges(arrows)))
    groups = sorted(map(sorted, clusters), key=lambda cluster: (-len(cluster), cluster))
    rings = [g for g in groups if len(g) > 1] + [
        alone for alone in [[g[0] for g in groups if len(g) == 1]] if alone
    ]
    radii = np.array([0.5 + len(ring) / 5 for ring in rings])
    turns = 2 * np.pi * (np.cumsum(radii + 0.6) - (radii + 0.6) / 2) / (radii + 0.6).sum()
    places: dict[str, Any] = {}
    colours: dict[str, Any] = {}
    for number, (ring, radius, turn) in enumerate(zip(rings, radii, turns, strict=True)):
        centre = (radii + 0.6).sum() / 2.6 * np.array([np.cos(turn), np.sin(turn)])
        places |= nx.circular_layout(ring, radius, centre)
        colours |= dict.fromkeys(ring, PALETTE[number % 7] if ring in groups and len(ring) > 1 else "0.8")
    nx.draw_networkx_nodes(
        arrows, places, ax=axes, node_color=[to_hex(colours[n]) for n in arrows], node_size=520, alpha=0.5
    )
    nx.draw_networkx_edges(arrows, places, ax=axes, edge_color="0.55", node_size=520, width=0.8)
    nx.draw_networkx_labels(arrows, places, ax=axes, font_size=9)
    axes.set_axis_off()


def regression(axes: Axes, affixes: pd.DataFrame, fit: Any, name: str) -> None:
    """Each affix's MRR against its hapaxes, with a fitted statsmodels line and its 95% band."""
    line = pd.DataFrame({"hapaxes": np.linspace(0, affixes.hapaxes.max(), 50)})
    band = fit.get_prediction(line).summary_frame()
    axes.fill_between(line.hapaxes, band.mean_ci_lower, band.mean_ci_upper, color=colour(name), alpha=0.15)
    axes.plot(line.hapaxes, band["mean"], color=colour(name))
    axes.scatter(affixes.hapaxes, affixes.MRR, color=colour(name), s=18)
    for number, (affix, row) in enumerate(affixes.nlargest(6, "hapaxes").iterrows()):
        offset = (0, -11 if number % 2 else 4)  # so that neighbours do not collide
        axes.annotate(affix, (row.hapaxes, row.MRR), offset, textcoords="offset points", size=9, ha="center")
    chance = "p < .001" if fit.f_pvalue < 0.001 else f"p = {text_of(float(fit.f_pvalue))}"
    facts = f"R² = {text_of(float(fit.rsquared))}, F(1, {fit.df_resid:.0f}) = {fit.fvalue:.1f}, {chance}"
    axes.set_title(f"{NAMES.get(name, name)}: {trend(fit)}\n{facts}", size=10)
    axes.set(xlabel="hapaxes with the affix", ylabel="MRR of the affix", ylim=(-0.03, 1.1))


def trend(fit: Any) -> str:
    if not fit.f_pvalue < 0.05:
        return "productivity does not clearly predict MRR"
    return f"productive affixes are {'easier' if fit.params.hapaxes > 0 else 'harder'}"


def shares(axes: Axes, values: pd.Series, sizes: pd.Series, color: Any) -> None:
    """Bars for proportions of so many cases, with Wilson's 95% intervals."""
    from statsmodels.stats.proportion import proportion_confint  # slow to import

    low, high = proportion_confint(values * sizes, sizes, method="wilson")
    axes.bar([f"{name} ({size})" for name, size in sizes.items()], values, color=color)
    axes.vlines(range(len(values)), low, high, color="0.3", linewidth=1)
    axes.tick_params("x", rotation=90, labelsize=9)
