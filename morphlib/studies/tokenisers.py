"""Does a tokeniser cut at the morpheme boundary, and does its model err more where it does not?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..analysis.page import Page
from ..data.items import lottery
from ..words import Language, load_language
from .inputs import Cell, Data, Model, Sample, too_few
from .parameters import Parameters
from .results import Results
from .study import Bench, Labels, Study, Tables

NOTEBOOK = "05"


@dataclass(frozen=True)
class Cuts(Study):
    """A pretrained model chooses between each real word, as spelt, and its base with another affix."""

    study = "cuts"
    model: Model
    test: tuple[Sample, ...]

    @classmethod
    def of(cls, p: Parameters, name: str) -> Self:
        data, kinds = Data.of(p), [kind for kind in p.possible_kinds() if kind != "PS"]
        cells = [Cell("all", kind, data.setting("SPLIT"), p.seed[0]) for kind in kinds]
        samples = [Sample(data, cell, "test", p.compare_size, "derivatives", False) for cell in cells]
        return cls(Model.of(p, name), tuple(samples))

    def labels(self) -> Labels:
        return {"part": "all bins", "seed": self.test[0].cell.seed}

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.loading import load

        language = load_language(self.test[0].data.language.name)
        items = pd.concat(with_foils(one.load(bench), language) for one in self.test).reset_index(drop=True)
        if counts := too_few(test=items):
            return counts
        model = load(**self.model.options(bench), language=self.test[0].data.language.name)
        sentences = items.left.str.replace("_", " ") + "___" + items.right.str.replace("_", " ")
        real, false = (
            model.score(pd.DataFrame({"sentence": sentences, "word": items[name]}))
            for name in ("word", "foil")
        )
        cuts = [cuts_at_boundary(model.source, language, row) for row in items.itertuples()]
        found = {"tokens": real.tokens, "cut_right": cuts, "correct": real.logprob > false.logprob}
        return {"predictions": items.assign(**found)}


def with_foils(items: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Each item's `word`, and a `foil` with the affix of another item, so common affixes gain nothing."""
    items = items.assign(affix=items.prefix + items.suffix)
    if items.affix.nunique() < 2:
        return items[:0]
    words, foils = [], []
    for row, draw in zip(items.itertuples(), lottery(items.left + items.derivative, "foil"), strict=True):
        others = items[items.affix != row.affix]
        other = others.iloc[int(draw * len(others))]
        words.append(language.spell(row.base, row.prefix, row.suffix))
        foils.append(language.spell(row.base, other.prefix, other.suffix))
    return items.assign(word=words, foil=foils)


def cuts_at_boundary(source: Any, language: Language, item: Any) -> bool:
    """Whether a token ends where the affix meets the base. A letter that joins them may go to either."""
    word, base = item.word.lower(), item.base.lower()
    forms = language.forms(item.affix)
    if item.prefix:
        places = {len(word) - len(base), *(len(form) for form in forms if word.startswith(form))}
    else:
        places = {len(word) - len(form) for form in forms if word.endswith(form)}
        places |= {len(base)} if word.startswith(base) else set()
    return any(end - 1 in places for _, _, end in source.spans(f" {item.word}"))


def by_affix(predictions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """For each affix, its number of words and the share that each tokeniser cuts at the boundary."""
    words = pd.concat(predictions, names=["model"]).reset_index("model").drop_duplicates(["model", "word"])
    words["affix"] = np.where(words.kind == "P", words.affix + "-", "-" + words.affix)
    shares = words.pivot_table("cut_right", "affix", "model", margins=True, margins_name="all")
    sizes = words.groupby("affix").word.nunique()
    shares = shares.drop(columns="all").rename_axis(columns=None)
    shares.insert(0, "words", sizes.reindex(shares.index, fill_value=sizes.sum()))
    return shares.sort_values("words", ascending=False, kind="stable")


def report(page: Page, found: Results) -> None:
    if predictions := {one.name: one.predictions for one in found.of("cuts") if one.has("predictions")}:
        caption = "The share of words that each tokeniser cuts at the morpheme boundary"
        page.table("tokenisers", by_affix(predictions), caption, fold=True)
