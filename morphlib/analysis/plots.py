"""The figures that notebooks, widgets and the report share, in one style."""

from collections.abc import Collection, Mapping
from io import BytesIO
from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from cycler import cycler
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

from ..files import atomically
from .names import WORDS, rank_of
from .tables import text_of

STYLE: Any = {
    **sns.axes_style("ticks", {"axes.spines.top": False, "axes.spines.right": False}),
    "axes.prop_cycle": cycler(color=sns.color_palette("colorblind")),
    "text.parse_math": False,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
}
PALETTE = sns.color_palette("colorblind")
ORDERS = [
    ["dagobert", "bert+", "pooled", "lstm", "bert", "dagobert_all", "-", "random"],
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
    name = name.removesuffix("+relu").partition(" ")[0]  # a variant has its model's colour
    return next((PALETTE[order.index(name)] for order in ORDERS if name in order), PALETTE[7])


def colours(names: Collection[str]) -> dict[str, Any]:
    """One of its own for each of any names, in order."""
    palette = PALETTE if len(names) <= len(PALETTE) else sns.color_palette("husl", len(names))
    return dict(zip(names, palette, strict=False))


def panels(
    count: int = 1, width: float = 5.5, height: float = 3.6, title: str = "", **shared: Any
) -> tuple[Figure, list[Axes]]:
    with rc_context(STYLE):
        figure = PlainFigure((width * count, height), layout="constrained")
        figure.suptitle(fill(title, int(10 * width * count)), fontweight="bold", fontsize=12)
        return figure, list(figure.subplots(1, count, squeeze=False, **shared)[0])


def save(figure: Figure, stem: Path) -> bytes:
    """Write a figure as PDF and PNG for a paper, and return a smaller PNG for the screen."""
    with rc_context(STYLE):
        for extension in ("pdf", "png"):
            with atomically(f"{stem}.{extension}") as draft:
                figure.savefig(draft, dpi=300, bbox_inches="tight")
        figure.savefig(small := BytesIO(), format="png", dpi=90, bbox_inches="tight")
    return small.getvalue()


def estimates(rows: pd.DataFrame, where: str) -> Figure:
    """Some rows of the scores table with their intervals, in a panel for each group of words that has any."""
    rows = rows[rows["items"] > 0].sort_values("model", key=lambda models: models.map(rank_of), kind="stable")
    if rows.empty:
        raise ValueError(f"too few items for {where}. Set bin=all, or use more text")
    names, groups = list(dict.fromkeys(rows.name)), [words for words in WORDS if words in set(rows.words)]
    groups[1:] = [words for words in groups[1:] if rows.low[rows.words == words].notna().any()]
    best = rows[rows.words == groups[0]].nlargest(1, "value").name.item()
    title = f"{best} scores highest on {WORDS[groups[0]]} ({where})"
    width, height = 3.6 + 3 / len(groups), 1.5 + 0.38 * len(names)
    figure, all_axes = panels(len(groups), width, height, title, sharex=True, sharey=True)
    for axes, words in zip(all_axes, groups, strict=True):
        own = rows[rows.words == words]
        for row in own.itertuples():
            place = names.index(row.name)
            axes.plot([row.low, row.high], [place, place], color=colour(row.model), linewidth=3)
            axes.plot(row.value, place, "o", color=colour(row.model), markersize=8)
            label: Any = {"textcoords": "offset points", "ha": "center", "size": 8}
            axes.annotate(text_of(row.value), (row.value, place), (0, 6), **label)
        axes.set_yticks(range(len(names)), names)
        axes.set_title(f"{WORDS[words]} ({own['items'].max():,})")
        axes.set(xlabel=f"{own.measure.iloc[0]}, with its 95% interval", ylim=(len(names) - 0.5, -0.7))
        axes.locator_params("x", nbins=5)
    return figure


def learning_curves(history: pd.DataFrame, measure: str) -> Figure:
    """Dev score by epoch, with a panel for each model and a line for each learning rate."""
    searches = dict(list(history.groupby("name", sort=False)))
    peaks = ", ".join(f"{name} {own.epoch.iloc[own.dev.argmax()]}" for name, own in searches.items())
    figure, all_axes = panels(len(searches), 3.4, 3, f"The best epoch on dev: {peaks}")
    for axes, (name, own) in zip(all_axes, searches.items(), strict=True):
        for marker, (rate, trials) in zip(cycle("os^Dv"), own.groupby("rate"), strict=False):
            axes.plot(
                trials.epoch, trials.dev, marker=marker, color=colour(own.model.iloc[0]), label=f"{rate:.0e}"
            )
        axes.set(title=name, xlabel="epoch", ylabel=f"dev {measure}")
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.legend(title="rate", fontsize=8, title_fontsize=8)
    return figure


def regressions(fits: Mapping[str, Any]) -> Figure:
    """Each affix's MRR against its hapaxes, with each model's fitted statsmodels line and its 95% band."""
    figure, all_axes = panels(len(fits), 5.5, 4)
    for axes, (name, fit) in zip(all_axes, fits.items(), strict=True):
        affixes, own = fit.model.data.frame, colour(name.lower())
        line = pd.DataFrame({"hapaxes": np.linspace(0, affixes.hapaxes.max(), 50)})
        band = fit.get_prediction(line).summary_frame()
        low, high = band.mean_ci_lower.clip(0, 1), band.mean_ci_upper.clip(0, 1)
        axes.fill_between(line.hapaxes, low, high, color=own, alpha=0.15)
        axes.plot(line.hapaxes, band["mean"], color=own)
        axes.scatter(affixes.hapaxes, affixes.MRR, color=own, s=18)
        for affix, row in worth_naming(affixes).iterrows():
            axes.annotate(
                affix, (row.hapaxes, row.MRR), (0, 4), textcoords="offset points", size=9, ha="center"
            )
        chance = "p < .001" if fit.f_pvalue < 0.001 else f"p = {text_of(float(fit.f_pvalue))}"
        facts = f"R² = {text_of(float(fit.rsquared))}, F(1, {fit.df_resid:.0f}) = {fit.fvalue:.1f}, {chance}"
        axes.set_title(f"{name}: {trend(fit)}\n{facts}", size=10)
        axes.set(xlabel="hapaxes with the affix", ylabel="MRR of the affix", ylim=(-0.03, 1.1))
    return figure


def worth_naming(affixes: pd.DataFrame) -> pd.DataFrame:
    """The most productive, but for any whose label would lie on that of a more productive one."""
    best = affixes.nlargest(6, "hapaxes")
    x, y = best.hapaxes.to_numpy(), best.MRR.to_numpy()
    collides = (abs(x - x[:, None]) <= 0.1 * x.max()) & (abs(y - y[:, None]) < 0.05)
    return best[~np.tril(collides, -1).any(axis=1)]


def trend(fit: Any) -> str:
    if not fit.f_pvalue < 0.05:
        return "productivity does not clearly predict MRR"
    return f"productive affixes are {'easier' if fit.params.hapaxes > 0 else 'harder'}"
