"""The five widgets. Each is one call, and ends a notebook's cell."""

import re
from collections.abc import Mapping
from functools import cache
from html import escape
from itertools import accumulate, islice
from typing import Any

import ipywidgets as ui
import numpy as np
import pandas as pd

from ..analysis.metrics import gold_labels
from ..analysis.productivity import Productivity, morphemes
from ..analysis.tables import text_of
from ..data.items import kind_of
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
from .pieces import TOKENIZERS, Tree, joins, spans, trees
from .reading import text_of as text_of_answer

SIDES = {"a prefix": "P", "a suffix": "S", "both": "PS"}
KINDS = {"P": "prefixes", "S": "suffixes", "PS": "bundles"}
NO_ARROW = ("no sentences", None)
WARNING = "These sentences are from the corpus. Their writers may be rude or offensive."


def explore_word(word: str = "unlockable", tokenizers: bool = True) -> Explorer:
    """A word's trees beside its tokens. Type ev+ler+de to give the morphemes yourself.

    >>> "##llo" in repr(explore_word("unallowed"))
    True
    """

    def view(entry: str) -> str:
        entry = re.sub(r"\s*\+\s*", "+", text_of_answer(entry).strip())
        if len(entry) > 64 or not re.fullmatch(r"[^\W\d_]+([-+'][^\W\d_]+)*", entry):
            raise ValueError("type one word of at most 64 letters, such as unlockable or un+lock+able")
        word, parts = entry.replace("+", ""), entry.split("+")
        if len(parts) > 1:
            found, right = [Tree(word, tuple(map(Tree, parts)))], set(accumulate(map(len, parts)))
        else:
            analysis = morphemes(word)
            found, right = [t._replace(label=word) for t in islice(trees(analysis), 4)], joins(word, analysis)
        rows = ([bold(name), draw_tokens(spans(word, name), right)] for name in TOKENIZERS)
        cuts = [table(rows) + note("| cuts between morphemes, ✗ inside one")] if tokenizers else []
        advice = note("Press Enter to see a word. If the analysis is wrong, cut it yourself: un+lock+ed.")
        orders = note("Each tree is a conceivable order of affixes. Not all need be English.") * (
            len(found) > 1
        )
        return side_by_side([*map(draw_tree, found), *cuts]) + orders + advice

    return Explorer(view, entry=text_box("Word", word, 26))


def draw_tree(tree: Tree) -> str:
    if not tree.parts:
        return bold(tree.label)
    branches = table([map(draw_tree, tree.parts)], "center")
    line = f"border-top: 2px solid {BLUE}; border-radius: 10px"
    return table([[escape(tree.label)], [f'<div style="{line}">{branches}</div>']], "center")


def draw_tokens(pieces: list[tuple[str, int]], right: set[int]) -> str:
    wrong = f'<b style="color: {RED}"> ✗ </b>'
    cuts = ["", *(" | " if start in {0, *right} else wrong for _, start in pieces[1:])]
    return "".join(
        f"{cut}<code>{escape(token)}</code>" for cut, (token, _) in zip(cuts, pieces, strict=False)
    )


def explore_derivation(
    models: Mapping[str, Any], sentence: str = "This jacket is ___.", base: str = "wear"
) -> Explorer:
    """The derivatives that loaded models offer for a blank, side by side under their names.

    >>> "wearable" in repr(explore_derivation({"BERT": ml.load()}))
    True
    """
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
                ranking = table(zip(words, (bar(p, colour) for p in best.probability), strict=True))
            columns.append(f"<p>{bold(name)}</p>{ranking}")
        return side_by_side(columns) + note("Write the blank as ___ and press Enter.")

    first = "a suffix" if "a suffix" in shared or not shared else shared[0]
    side = ui.Dropdown(options=list(SIDES), value=first, description="Add", layout={"width": "14em"})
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
        for kind, rows in table.groupby(np.array(list(map(kind_of, table.prefix, table.suffix))))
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


def explore_affix(run: Any, affix: str = "-ness") -> Explorer:
    """An affix's productivity in a run's corpus, its words and, on request, a concordance.

    >>> from morphlib.teaching import classroom
    >>> _ = Path("mine.txt").write_text("Her happiness at the tallness of the tree was plain for all to see.")
    >>> "happiness" in repr(explore_affix(classroom("mine.txt")))
    True
    """
    corpus, language = Productivity(run.mined.counts(), run.language), run.language
    affixes = [f"-{suffix}" for suffix in language.suffixes] + [f"{prefix}-" for prefix in language.prefixes]

    lines = ui.HTML()

    def view(affix: str, sentences: bool) -> str:
        counts, measures = corpus.words(affix), corpus.measures([affix]).astype(object).iloc[0]
        if counts.empty:
            raise ValueError(f"this corpus has no word with {affix}")
        shown = counts.loc[list(map(presentable(), counts.index))]
        once = shown[shown == 1].sample(frac=1, random_state=0).index[:15]
        words = {"Commonest": (f"{w} ({n:,})" for w, n in shown.head(10).items()), "Some hapaxes": once}
        page = table([map(bold, measures.index), map(text_of, measures)], "right")
        page += table([bold(name), escape(", ".join(listed))] for name, listed in words.items())
        if sentences:
            rare = [("derivative", "in", [*shown.index[-200:], ""])]
            columns = ["left", "derivative", "right"]
            lines.value = concordance(
                pd.read_parquet(run.mined.folder / "items.parquet", columns=columns, filters=rare)
            )
        return page

    return Explorer(
        view,
        lines,
        affix=ui.Dropdown(
            options=affixes, value=affix if affix in affixes else affixes[0], description="Affix"
        ),
        sentences=ui.Checkbox(description="Show corpus sentences for its rare words", indent=False),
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
