"""The figure of the subword-composition slides, from taggers' predictions."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from . import plots
from .intervals import estimate, resampled

TYPOLOGIES = {
    "agglutinative": ("basque", "estonian", "finnish", "hungarian", "turkish"),
    "fusional": ("arabic", "czech", "english", "french", "german", "polish", "russian", "spanish"),
}
MOST_TOKENS = 5


def typology_of(treebank: str) -> str | None:
    return next(
        (kind for kind, names in TYPOLOGIES.items() if any(n in treebank.lower() for n in names)), None
    )


def accuracy_by_tokens(words: pd.DataFrame) -> pd.DataFrame:
    """With intervals over sentences, as in the tables."""
    sentences = words.groupby(["part", "sentence"]).ngroup()
    found = {n: estimate(resampled(own.correct, sentences[own.index])) for n, own in words.groupby("tokens")}
    return pd.DataFrame(found.values(), list(found))


def by_tokens(words: pd.DataFrame, typologies: pd.Series) -> Figure:
    """Accuracy by the number of tokens in a word, for each typology's most fully run treebanks."""
    known = {part: f"{name} languages" for part, name in typologies.dropna().items()}
    typology = words.part.map(lambda part: known.get(part, part))
    words = words.assign(
        tokens=words.tokens.clip(upper=MOST_TOKENS), typology=typology, composition=words.model
    )
    tried = words.groupby("part").composition.transform("nunique")
    words = words[tried == tried.groupby(words.typology).transform("max")]  # like with like
    means = words.groupby([words.tokens > 1, "part", "composition"]).correct.mean().groupby(level=[0, 1])
    one, several = (means.max() - means.min()).groupby(level=0).mean().reindex([False, True], fill_value=0)
    title = f"Compositions differ by {one:.3f} on words of one token, {several:.3f} on longer ones"
    if tried.max() == 1:
        title = "Accuracy by the tokens in a word"
    figure, panels = plots.panels(words.typology.nunique(), title=title)
    markers = dict(zip(sorted(words.composition.unique()), cycle("os^Dv"), strict=False))
    for axes, (name, own) in zip(panels, words.groupby("typology"), strict=True):
        for place, (composition, tagged) in enumerate(own.groupby("composition")):
            line, colour = accuracy_by_tokens(tagged), plots.colour(composition)
            line.index += 0.05 * (place - (own.composition.nunique() - 1) / 2)  # so that each interval shows
            axes.plot(line.value, marker=markers[composition], color=colour, label=composition)
            axes.vlines(line.index, line.low, line.high, color=colour, alpha=0.5)
        axes.set_xticks(range(1, MOST_TOKENS + 1), [*map(str, range(1, MOST_TOKENS)), f"{MOST_TOKENS}+"])
        axes.set(title=name, xlabel="tokens in the word", ylabel="accuracy, with its 95% interval")
        axes.set_ylim(max(axes.get_ylim()[0], -0.02), min(axes.get_ylim()[1], 1.02))
        axes.legend(fontsize=8)
    return figure
