"""The five widgets. Each is one call, and ends a notebook's cell."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from itertools import accumulate, islice, pairwise
from typing import Any

import ipywidgets as ui
import numpy as np
import pandas as pd
from IPython.display import HTML

from ..analysis.metrics import gold_labels
from ..analysis.productivity import Productivity
from ..analysis.tables import text_of
from ..data.items import kind_of
from ..files import PathLike
from ..words import Language, Tree, load_language
from .display import (
    BLUE,
    ORANGE,
    RED,
    Explorer,
    bar,
    bold,
    note,
    picture,
    presentable,
    side_by_side,
    table,
    text_box,
)
from .experiments import check_side
from .pieces import TOKENIZERS, joins, spans
from .reading import text_of as text_of_answer

SIDES = {"a prefix": "P", "a suffix": "S", "both": "PS"}
KINDS = {"P": "prefixes", "S": "suffixes", "PS": "bundles"}
LISTED = 20  # rare words of an affix
NO_ARROW = ("no sentences", None)
WARNING = "These sentences are from the corpus. Their writers may be rude or offensive."


def explore_word(
    word: str = "unlockable",
    tokenizers: bool | Sequence[str] = True,
    language: Language | PathLike | None = None,
    by_hand: bool = False,
) -> Explorer:
    """A word's likeliest trees, above its tokens. Type ev+ler+de to give the morphemes yourself.

    tokenizers: their names, as `tokens` takes them; True for BERT, XLM-R and GPT-2.
    by_hand: for a language that the analyser does not know. Hyphens then cut the word too.

    >>> "##llo" in repr(explore_word("unallowed"))
    True
    """
    rules = load_language(language)

    def view(entry: str, names: str = "") -> str:
        entry = re.sub(r"\s*\+\s*", "+", text_of_answer(entry).strip())
        if len(entry) > 64 or not re.fullmatch(r"[^\W\d_]+([-+'][^\W\d_]+)*", entry):
            raise ValueError("type one word of at most 64 letters, such as unlockable or un+lock+able")
        parts = re.split("[-+]" if by_hand else "[+]", entry)
        word = "".join(parts)
        if by_hand and len(parts) == 1:
            raise ValueError("mark the morphemes with +, as in ev + ler")
        if len(parts) > 1:
            page = f"<p>{bold(word)} as you cut it: {' + '.join(map(bold, parts))}</p>"
            right = set(accumulate(map(len, parts)))
        else:
            tree = rules.analyse(word)
            page, right, word = draw_readings(tree), joins(tree, rules), tree.word
        if chosen := [name.strip() for name in names.split(",") if name.strip()]:
            page += table([bold(name), draw_tokens(spans(word, name), right)] for name in chosen)
            page += note("| is a cut between morphemes, and ✗ a cut inside one.")
        return page + note(
            "Type a word and press Enter. To cut it yourself, keep its spelling: un + happi + ness."
        )

    controls = {"entry": text_box("Word", word, 26)}
    if tokenizers:
        names = list(TOKENIZERS) if tokenizers is True else tokenizers
        controls["names"] = text_box("Tokenizers", names if isinstance(names, str) else ", ".join(names), 30)
    return Explorer(view, **controls)


def draw_readings(tree: Tree) -> str:
    readings = tree.readings[:3]
    page = side_by_side(reading._repr_html_() for reading in readings)
    if not any(step.affix for step in tree.steps()):
        page += note(f"The analyser finds no affix in {tree.word}.")
    if len(readings) > 1:
        page += note(
            "The first tree is the analyser's choice. The others are readings that it thinks possible."
        )
    return page


def draw_tokens(pieces: list[tuple[str, int]], right: set[int]) -> str:
    """Tokens that start at the same place are bytes of one letter, unless the first only marks a word."""
    drawn = [f"<code>{escape(token)}</code>" for token, _ in pieces[:1]]
    for (_, before), (token, start) in pairwise(pieces):
        is_right = start == 0 or (start in right and start != before)
        drawn += [" | " if is_right else f'<b style="color: {RED}"> ✗ </b>', f"<code>{escape(token)}</code>"]
    return "".join(drawn)


def explore_derivation(
    models: Mapping[str, Any], sentence: str = "This jacket is ___.", base: str = "wear"
) -> Explorer:
    """The derivatives that loaded models offer for a blank, side by side under their names.

    >>> "wearable" in repr(explore_derivation({"BERT": ml.load()}))
    True
    """
    offered = [side for side, kind in SIDES.items() if any(kind in m.kinds for m in models.values())]
    shared = [side for side, kind in SIDES.items() if all(kind in m.kinds for m in models.values())]

    def view(sentence: str, base: str, side: str) -> str:
        if len(sentence) > 300:
            raise ValueError("keep the sentence under 300 characters")
        columns, allowed = [], presentable()
        for (name, model), colour in zip(models.items(), [BLUE, ORANGE] * len(models), strict=False):
            ranking = note(f"was not trained to add {side}")
            if SIDES[side] in model.kinds:
                best = model.derive(sentence, base, SIDES[side], top=8)
                words = (escape(word) if allowed(word) else "(hidden)" for word in best.word)
                bars = (bar(probability, colour) for probability in best.probability)
                kinds = ("attested" if attested else "new" for attested in best.attested)
                ranking = table(zip(words, kinds, bars, strict=True))
            columns.append(f"<p>{bold(name)}</p>{ranking}")
        return side_by_side(columns) + note("Write the blank as ___ and press Enter.")

    first = "a suffix" if "a suffix" in shared else (shared or offered)[0]
    side = ui.Dropdown(options=offered, value=first, description="Add", layout={"width": "14em"})
    return Explorer(
        view, sentence=text_box("Sentence", sentence, 34), base=text_box("Base", base, 16), side=side
    )


def explore_confusion(
    predictions: pd.DataFrame | Mapping[str, pd.DataFrame],
    theta: float = 0.08,
    splits: int = 4,
    min_items: int | None = None,
) -> Explorer:
    """The confusion graphs of predictions, given under their models' names, and the sentences behind them.

    >>> toy = pd.DataFrame({"prefix": "", "suffix": ["ity", "ness"], "predicted": "ness"})
    >>> "Cluster 1 ity, ness" in repr(explore_confusion({"BERT": toy}, splits=0, min_items=1))
    True
    """
    from ..analysis import confusion, confusion_plots, plots  # slow to import

    named = {"The model": predictions} if isinstance(predictions, pd.DataFrame) else predictions
    tables = {
        f"{name} on {KINDS[kind]}": rows
        for name, table in named.items()
        for kind, rows in table.groupby(np.array(list(map(kind_of, table.prefix, table.suffix, strict=True))))
    }
    if not tables:
        raise ValueError("there are no predictions to explore")
    arrows, lines = ui.Dropdown(options=[NO_ARROW], description="Read"), ui.HTML()

    @cache
    def graph(errors: str, theta: float, splits: int) -> tuple[str, list[Any]]:
        found = confusion.Confusion(tables[errors], theta, splits, min_items)
        if len(found.shares) < 2:
            return note(f"{errors}: too few affixes have {found.min_items} test items. Raise θ."), []
        figure, [axes] = plots.panels(1, 6, 6, f"{errors}: θ = {found.theta:g}, {splits} splits")
        confusion_plots.network(axes, found)
        listed = table([bold(f"Cluster {n}"), escape(", ".join(g))] for n, g in enumerate(found.groups, 1))
        legend = note("An arrow leads from the writer's affix to the model's. Grey: no cluster.")
        legend += note(f"Affixes with fewer than {found.min_items} test items are left out.")
        choices = [(f"{a} → {b} ({share:.0%})", (a, b)) for (a, b), share in found.arrows.items()]
        return side_by_side([picture(figure, "confusion graph"), listed + legend]), choices

    def view(errors: str, theta: float, splits: int, pair: tuple[str, str] | None) -> str:
        page, choices = graph(errors, theta, splits)
        if arrows.options != (NO_ARROW, *choices):
            arrows.options = (NO_ARROW, *choices)
            arrows.value = pair = pair if pair in dict(choices).values() else None
        if pair:
            rows = tables[errors]
            lines.value = concordance(rows[(gold_labels(rows) == pair[0]) & (rows.predicted == pair[1])])
        return page

    slow = {"continuous_update": False}
    return Explorer(
        view,
        lines,
        errors=ui.Dropdown(options=list(tables), description="Errors of"),
        theta=ui.FloatSlider(
            theta, min=min(theta, 0.02), max=max(theta, 0.5), step=0.01, description="θ", **slow
        ),
        splits=ui.IntSlider(splits, max=max(splits, 12), description="Splits", **slow),
        pair=arrows,
    )


def concordance(items: pd.DataFrame, most: int = 8) -> str:
    """Some of the items, of as many words as can be, each between its contexts."""
    allowed = presentable()
    varied = items.sample(frac=1, random_state=0)[["left", "derivative", "right"]]
    varied = varied.iloc[varied.groupby("derivative").cumcount().argsort(kind="stable")]
    lines = varied.itertuples(index=False)
    chosen = islice((line for line in lines if allowed("".join(line))), most)
    rows = [[escape(left) + bold(word) + escape(right)] for left, word, right in chosen]
    return note(WARNING) + table(rows) if rows else note("There is no sentence to show.")


def explore_affix(corpus: Productivity, affix: str = "-ness") -> Explorer:
    """An affix's productivity in a corpus, its words and, on request, a concordance.

    >>> "tallness" in repr(explore_affix(Productivity(["happiness", "happiness", "tallness"])))
    True
    """
    lines = ui.HTML()

    def view(affix: str, sentences: bool) -> str:
        affix = affix.strip().lower()
        if not re.fullmatch(r"-[^\W\d_]+|[^\W\d_]+-", affix):
            raise ValueError("type one affix with its hyphen, such as -ness or un-")
        check_side(affix, corpus.language)
        measures = corpus.measures([affix]).astype(object).iloc[0]
        page = table([map(bold, measures.index), map(text_of, measures)], "right") + draw_words(corpus, affix)
        if sentences:
            found = corpus.sentences(affix, rarest(corpus.words(affix)).index, most=1)
            lines.value = concordance(found.rename(columns={"written": "derivative"}), LISTED)
        return page

    sentences = ui.Checkbox(description="Show corpus sentences for its rarest words", indent=False)
    return Explorer(view, lines, affix=text_box("Affix", affix, 14), sentences=sentences)


def word_lists(corpus: Productivity, affixes: Sequence[str]) -> HTML:
    """Each affix's commonest words and a sample of its rarest.

    >>> "purity" in word_lists(Productivity(["purity", "sadness"]), ["-ness", "-ity"]).data
    True
    """
    return HTML("".join(f"<p>{bold(affix)}</p>{draw_words(corpus, affix)}" for affix in affixes))


def draw_words(corpus: Productivity, affix: str) -> str:
    counts = corpus.words(affix)
    if counts.empty:
        return note(f"This corpus has no word with {affix}.")
    lists = {"Commonest": unhidden(counts).head(10), "Some of the rarest": rarest(counts)}
    return table(
        [bold(name), escape(", ".join(f"{word} ({count:,})" for word, count in words.items()))]
        for name, words in lists.items()
    )


def unhidden(counts: pd.Series) -> pd.Series:
    return counts.loc[list(map(presentable(), counts.index))]


def rarest(counts: pd.Series) -> pd.Series:
    """A fixed random sample of the hapaxes, and of the next rarest words if those are too few."""
    return (
        unhidden(counts).sample(frac=1, random_state=0).sort_values(kind="stable").head(LISTED).sort_index()
    )


def explore_tagging(tagger: Any, sentence: str = "Çocuklar evlerimizden okula geldi.") -> Explorer:
    """A sentence's tokens, grouped into words, with the tags that a loaded tagger gives them.

    >>> from morphlib.data.treebanks import Sentence
    >>> known = [Sentence(["evler"], ["N;PL"])]
    >>> "PL" in repr(explore_tagging(ml.train_tagger(known, known, "first", epochs=1), "evler"))
    True
    """

    def view(sentence: str) -> str:
        words = re.findall(r"\w+(?:['’-]\w+)*|\S", sentence)
        if not words or len(sentence) > 300:
            raise ValueError("type a sentence of at most 300 characters")
        rows = [list(map(bold, ["Word", "Tokens", "Predicted tag"]))]
        for word, tag in zip(words, tagger.tag([words])[0], strict=True):
            pieces = "&nbsp;|&nbsp;".join(
                f"<code>{escape(t)}</code>" for t, _, _ in tagger.source.spans(f" {word}")
            )
            features = sorted(tag.split(";"), key=lambda feature: "=" in feature)  # part of speech first
            rows.append([bold(word), pieces, escape(", ".join(features))])
        return table(rows) + note("Press Enter to tag a sentence.")

    return Explorer(view, sentence=text_box("Sentence", sentence, 44))
