"""The figure of the subword-composition slides, from taggers' predictions."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from . import plots

TYPOLOGIES = {
    "agglutinative": ("basque", "estonian", "finnish", "hungarian", "turkish"),
    "fusional": ("arabic", "czech", "english", "french", "german", "polish", "russian", "spanish"),
}
MOST_TOKENS = 5


def typology_of(treebank: str) -> str | None:
    return next(
        (kind for kind, names in TYPOLOGIES.items() if any(n in treebank.lower() for n in names)), None
    )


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
    colours = {name: plots.colour(name) for name in sorted(words.composition.unique())}
    lines = {
        "hue": "composition",
        "style": "composition",
        "palette": colours,
        "markers": True,
        "dashes": False,
    }
    for axes, (name, own) in zip(panels, words.groupby("typology"), strict=True):
        sns.lineplot(own, x="tokens", y="correct", errorbar=("se", 1.96), ax=axes, **lines)
        axes.set_xticks(range(1, MOST_TOKENS + 1), [*map(str, range(1, MOST_TOKENS)), f"{MOST_TOKENS}+"])
        axes.set(title=name, xlabel="tokens in the word", ylabel="accuracy, with its 95% interval")
        axes.set_ylim(max(axes.get_ylim()[0], -0.02), min(axes.get_ylim()[1], 1.02))
        axes.legend(fontsize=8)
    return figure
