"""Rival affixes on invented bases and on real ones, for any pretrained models. Neither paper does this."""

from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Self

import pandas as pd

from ..analysis import wugs
from ..analysis.page import Page
from ..analysis.scores import MACRO, paired_tests, pick
from ..analysis.views import score_table
from ..data.items import families_of, sample
from ..data.reading import read_table
from ..data.votes import read_votes
from ..words import choose_affixes, load_language
from .inputs import Data, Model, items_of
from .parameters import Parameters
from .results import Results
from .sources import Source
from .study import Bench, Labels, Study, Tables

NOTEBOOK = "08"
FEWEST_WORDS = 5  # real ones with each rival


def rivals_of(p: Parameters) -> dict[str, str]:
    """Each rival's name in tables, and its canonical form with a hyphen: im- gives {"in": "in-"}."""
    language, affixes = load_language(p.language), []
    for given in p.rivals:
        prefixes, suffixes = choose_affixes(language, [given])
        affixes.append(f"{prefixes[0]}-" if prefixes else f"-{suffixes[0]}")
    if repeated := [affix for affix in affixes if affixes.count(affix) > 1]:
        raise ValueError(f"two of the rivals are spellings of {repeated[0]}, whose spellings are summed")
    names = [affix.strip("-") for affix in affixes]
    return dict(zip(names if len({*names}) == len(names) else affixes, affixes, strict=True))


def votes_of(p: Parameters) -> pd.DataFrame | None:
    return read_votes(p.votes, p.rivals, p.encoding).set_axis([*rivals_of(p)], axis=1) if p.votes else None


def bases_of(p: Parameters, invented: list[str]) -> pd.DataFrame:
    """The user's bases and those with votes, or else the invented ones, with their groups."""
    votes = votes_of(p)
    if isinstance(p.wugs, str):
        table = read_table(p.wugs, ["base"], [p.group.lower()], encoding=p.encoding)
    else:
        table = pd.DataFrame({"base": p.wugs or ([] if p.votes else invented)}, dtype=str)
    table = table.assign(base=table.base.str.strip()).drop_duplicates("base").set_index("base")
    if votes is not None:
        table = table.reindex([*table.index, *votes.index.difference(table.index, sort=False)])
    if "ending" not in table:
        table["ending"] = wugs.endings(load_language(p.language), table.index)
    table = table.rename(columns={p.group.lower(): p.group})
    if p.group not in table:
        raise ValueError(f"group is a column of the table wugs ({', '.join(table)}), not {p.group!r}")
    return table.fillna("other").rename_axis("base")


@dataclass(frozen=True)
class Stimuli:
    bases: list[str]
    frames: list[str]
    rivals: dict[str, str]
    language: Source


@dataclass(frozen=True)
class Wug(Study):
    """A pretrained model's shares for the rivals, on each base in each frame."""

    study = "wug"
    model: Model
    test: Stimuli

    @classmethod
    def of(cls, p: Parameters, name: str, bases: list[str]) -> Self:
        return cls(Model.of(p, name), Stimuli(bases, p.frame, rivals_of(p), Source.of("file", p.language)))

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.loading import load

        test = self.test
        model = load(
            **self.model.options(bench), affixes=[*test.rivals.values()], language=test.language.name
        )
        shares = {frame: model.preferences(frame, test.bases)[[*test.rivals]] for frame in test.frames}
        tokens = {
            name: [
                len(model.source.spans(" " + model.language.spell(base, *affix.split("-"))))
                for base in test.bases
            ]
            for name, affix in test.rivals.items()
        }
        return {
            "preferences": pd.concat(shares, names=["frame", "base"]).reset_index(),
            "tokens": pd.DataFrame({"base": test.bases, **tokens}),
        }


@dataclass(frozen=True)
class RealWords:
    """Rare derivatives with the rivals, from every part, since nothing is trained."""

    data: Data
    rivals: tuple[str, ...]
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
        data, rivals = Data.of(p), tuple(rivals_of(p).values())
        prefixes, suffixes = choose_affixes(load_language(p.language), p.affixes)
        if not {*rivals} <= {*(f"{prefix}-" for prefix in prefixes), *(f"-{suffix}" for suffix in suffixes)}:
            data = replace(data, affixes=rivals)  # they are mined apart
        return cls(Model.of(p, name), RealWords(data, rivals, p.compare_size, p.seed[0]))

    def labels(self) -> Labels:
        return {"part": "real words", "seed": self.test.seed}

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.loading import load

        data, rivals = self.test.data, self.test.rivals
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


def preferences(found: Results) -> dict[str, pd.DataFrame]:
    """Each model's shares, as the mean over the frames."""
    tables = {one.name: one.table("preferences").drop(columns="frame") for one in found.of("wug")}
    return {name: table.groupby("base", sort=False).mean() for name, table in tables.items()}


def token_counts(found: Results) -> dict[str, pd.DataFrame]:
    """What each model would choose had it learnt nothing: the word of the fewest tokens."""
    tables = {one.name: one.table("tokens").set_index("base") for one in found.of("wug")}
    return {f"{name}, fewest tokens": wugs.shares(0.1**table) for name, table in tables.items()}


def baselines(p: Parameters, bases: list[str]) -> dict[str, pd.DataFrame]:
    """What the lexicon alone would choose; nothing if it has no word with some rival."""
    rivals = rivals_of(p)
    language = load_language(p.language)
    language = language.with_affixes(*choose_affixes(language, [*rivals.values()]))
    known = wugs.exemplars(language, rivals)
    if known.affix.nunique() < len(rivals):
        return {}
    return {
        "analogy by type": wugs.analogy(bases, known),
        "analogy by token": wugs.analogy(bases, known, by_token=True),
        "ending alone": wugs.by_ending(bases, known, language),
    }


def real_words(found: Results) -> pd.DataFrame:
    return pick(found.scores("comparison"), measure=MACRO)


def report(page: Page, found: Results) -> None:
    page.section(
        "Rival affixes", "Pretrained models choose among words as they are spelt. Neither paper does this."
    )
    if choosers := preferences(found):
        asked = next(
            record.parameters for record in reversed(found.records) if record.labels["study"] == "wug"
        )
        names = ("rivals", "language", "votes", "encoding")
        p = found.parameters.model_copy(update={name: asked[name] for name in names})
        p.votes = found.parameters.votes or p.votes
        bases = list(next(iter(choosers.values())).index)
        choosers |= baselines(p, bases)
        endings = pd.Series(wugs.endings(load_language(p.language), bases), bases, name="ending")
        means = {name: table.groupby(endings).mean().T for name, table in choosers.items()}
        caption = "Wug test: each rival's share, by the ending of the nonce base"
        page.table("wugs", pd.concat(means, names=["chooser", "affix"]).rename_axis(columns=None), caption)
        votes = votes_of(p) if p.votes and Path(p.votes).exists() else None
        if votes is not None and votes.index.isin(bases).all():
            table = wugs.agreements(choosers | token_counts(found), votes, endings)
            page.table(
                "wug-agreement", table, "Wug test: agreement with people, overall and within each ending"
            )
    rows = real_words(found)
    page.table("real-words", score_table(rows), "Macro MRR of the same choice on real words")
    pairs = list(combinations(sorted(set(rows.model)), 2))
    tests = paired_tests(pick(rows, words="all").assign(pretrained=""), pairs)
    page.table("tests-real-words", tests, "Paired tests of that choice, for every two models", fold=True)
