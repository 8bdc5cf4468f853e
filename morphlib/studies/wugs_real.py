"""The rivals of a wug test on real words, each in its own sentence."""

from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Self

import pandas as pd

from ..analysis.page import Page
from ..analysis.scores import MACRO, paired_tests, pick
from ..analysis.views import score_table
from ..data.items import families_of, sample
from ..words import choose_affixes, load_language
from .inputs import Data, Model, items_of
from .parameters import Parameters
from .results import Results
from .study import Bench, Labels, Study, Tables
from .wugs import rivals_of

NOTEBOOK = "08"
FEWEST_WORDS = 5  # with each rival


@dataclass(frozen=True)
class RealWords:
    """Rare derivatives with the rivals, from every part, since nothing is trained."""

    data: Data
    rivals: dict[str, str]
    size: int | None
    seed: int


@dataclass(frozen=True)
class Comparison(Study):
    """A pretrained model's choice among the rivals, on real words in their own sentences."""

    study = "comparison"
    model: Model
    test: RealWords

    @classmethod
    def of(cls, p: Parameters, name: str) -> Self:
        data, rivals = Data.of(p), rivals_of(p)
        prefixes, suffixes = choose_affixes(load_language(p.language), p.affixes)
        if not {*rivals.values()} <= {
            *(f"{prefix}-" for prefix in prefixes),
            *(f"-{suffix}" for suffix in suffixes),
        }:
            data = replace(data, affixes=(*rivals.values(),))  # they are mined apart
        return cls(Model.of(p, name), RealWords(data, rivals, p.compare_size, p.seed[0]))

    def labels(self) -> Labels:
        return {"setting": "/".join(self.test.rivals), "part": "real words", "seed": self.test.seed}

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.loading import load

        data, rivals = self.test.data, [*self.test.rivals.values()]
        items = items_of(data, bench, tuple(range(1, 8)), data.setting("SPLIT"), self.test.seed)
        items = items.assign(affix=items.prefix + "-" + items.suffix)
        items = items[items.affix.isin(rivals)]
        words = items.groupby("affix").derivative.nunique().reindex(rivals, fill_value=0)
        if words.min() < FEWEST_WORDS:
            return {"too_few": words.to_frame().T}
        items = sample(items, self.test.size, self.test.seed)
        model = load(**self.model.options(bench), affixes=rivals, language=data.language.name)
        affixes, scores = model.rivalry(items)
        scores = pd.DataFrame(scores.numpy(), items.index, ["-".join(affix) for affix in affixes])
        gold = scores.to_numpy()[range(len(items)), scores.columns.get_indexer(items.affix)]
        found = {
            "predicted": scores.idxmax(axis=1),
            "rank": scores.ge(gold, axis=0).sum(axis=1),
            "evened": True,
        }
        return {"predictions": items.assign(**found, family=families_of(items, data.language.name))}


def report(page: Page, found: Results) -> None:
    rows = pick(found.scores("comparison"), measure=MACRO)
    rows = rows[rows["items"] > 0]
    page.table("real-words", score_table(rows), "Macro MRR of the choice among the rivals on real words")
    pairs = list(combinations(sorted(set(rows.model)), 2))
    tests = paired_tests(pick(rows, words="all").assign(pretrained=""), pairs)
    page.table("tests-real-words", tests, "Paired tests of that choice, for every two models", fold=True)
