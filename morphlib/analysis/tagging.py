"""The tables and figures of the subword-composition slides, from taggers' predictions."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from . import plots
from .tables import NOT_RUN, REGIMES, grid

TYPOLOGIES = {
    "agglutinative": ("basque", "estonian", "finnish", "hungarian", "turkish"),
    "fusional": ("arabic", "czech", "english", "french", "german", "polish", "russian", "spanish"),
}
MOST_TOKENS = 5


def typology_of(treebank: str) -> str | None:
    return next(
        (kind for kind, names in TYPOLOGIES.items() if any(n in treebank.lower() for n in names)), None
    )


def accuracies(words: pd.DataFrame, compositions: list[str], treebanks: list[str]) -> pd.DataFrame:
    """A row for each regime and treebank, with the average where several treebanks are complete."""
    parts = {}
    for regime in REGIMES:
        table = grid(
            words[words.regime == regime], "correct", {"treebank": treebanks}, {"composition": compositions}
        )
        if len(treebanks) > 1:
            table.loc["average"] = [
                NOT_RUN if NOT_RUN in list(table[name]) else table[name].mean() for name in table
            ]
        parts[regime] = table
    return pd.concat(parts, names=["regime"])


def slide_tables(words: pd.DataFrame) -> dict[str, tuple[str, pd.DataFrame]]:
    """Each table's name, caption and frame, from words labelled by treebank, regime and composition."""
    baseline = words.assign(composition="baseline", correct=words.baseline == words.tag)
    words, treebanks = pd.concat([words, baseline]), sorted(words.treebank.unique())
    plain = ["baseline", "first", "sum", "mean", "rnn"]
    wanted = {
        "tagging-accuracy": ("Accuracy on all words", words, plain),
        "tagging-several-tokens": ("Accuracy on words of two or more tokens", words[words.tokens > 1], plain),
        "tagging-parameterised": (
            "Accuracy with a ReLU layer",
            words,
            ["first+relu", "sum+relu", "mean+relu", "rnn"],
        ),
        "tagging-further": ("Accuracy of further compositions", words, ["last", "max", "attention", "rnn"]),
    }
    advice = "To run more, set composition and regime"
    return {
        name: (f"{caption}. {advice}", accuracies(rows, columns, treebanks))
        for name, (caption, rows, columns) in wanted.items()
    }


def by_tokens(words: pd.DataFrame, typologies: pd.Series) -> Figure:
    """Accuracy by the number of tokens in a word, for each typology's most fully run treebanks."""
    words = words.assign(tokens=words.tokens.clip(upper=MOST_TOKENS), typology=words.treebank.map(typologies))
    tried = words.groupby("treebank").composition.transform("nunique")
    words = words[tried == tried.groupby(words.typology, dropna=False).transform("max")]  # like with like
    means = words.groupby([words.tokens > 1, "treebank", "composition"]).correct.mean().groupby(level=[0, 1])
    gaps = (means.max() - means.min())[means.size() > 1].groupby(level=0).mean()
    gaps = gaps.reindex([False, True], fill_value=0)
    title = f"Compositions differ by {gaps[False]:.3f} on words of one token, {gaps[True]:.3f} on longer ones"
    figure, panels = plots.panels(2, title=title)
    colours = {name: plots.colour(name) for name in sorted(words.composition.unique())}
    style = {
        "hue": "composition",
        "style": "composition",
        "palette": colours,
        "markers": True,
        "dashes": False,
    }
    for axes, typology in zip(panels, TYPOLOGIES, strict=True):
        axes.set_title(f"{typology} languages")
        if not (words.typology == typology).any():
            plots.nothing(axes, f"not run: set treebank to such a language,\nand typology to {typology}")
            continue
        sns.lineplot(
            words[words.typology == typology],
            x="tokens",
            y="correct",
            errorbar=("se", 1.96),
            ax=axes,
            **style,
        )
        axes.set_xticks(range(1, MOST_TOKENS + 1), [*map(str, range(1, MOST_TOKENS)), f"{MOST_TOKENS}+"])
        axes.set(xlabel="tokens in the word", ylabel="accuracy, with its 95% interval")
        axes.set_ylim(max(axes.get_ylim()[0], -0.02), min(axes.get_ylim()[1], 1.02))
        axes.legend(fontsize=8)
    return figure
