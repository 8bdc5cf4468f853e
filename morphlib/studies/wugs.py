"""Wug tests: rival affixes on invented bases, for any pretrained models. Neither paper does this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from ..analysis import wugs
from ..analysis.page import Page
from ..data.reading import read_table
from ..data.votes import read_votes
from ..words import choose_affixes, load_language
from .inputs import Model
from .parameters import Parameters
from .results import Results
from .sources import Source
from .study import Bench, Labels, Study, Tables

NOTEBOOK = "08"


def rivals_of(p: Parameters) -> dict[str, str]:
    """Each rival's name in tables, and its canonical form with a hyphen: im- gives {"in": "in-"}."""
    language, affixes = load_language(p.language), []
    for given in p.rivals:
        prefixes, suffixes = choose_affixes(language, [given])
        affixes.append(f"{prefixes[0]}-" if prefixes else f"-{suffixes[0]}")
    if repeated := [affix for affix in affixes if affixes.count(affix) > 1]:
        raise ValueError(f"two of the rivals are spellings of {repeated[0]}: model.score compares such words")
    names = [affix.strip("-") for affix in affixes]
    return dict(zip(names if len({*names}) == len(names) else affixes, affixes, strict=True))


def read_bases(p: Parameters, invented: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The user's bases and those with votes, or else the invented ones, with their groups; and the votes."""
    if isinstance(p.wugs, str):
        table = read_table(p.wugs, ["base"], [p.group.lower()], encoding=p.encoding)
    else:
        table = pd.DataFrame({"base": p.wugs or ([] if p.votes else invented)}, dtype=str)
    table = table.assign(base=table.base.str.strip()).drop_duplicates("base").set_index("base")
    votes = pd.DataFrame(columns=[*rivals_of(p)])
    if p.votes:
        votes = read_votes(p.votes, p.rivals, p.encoding).set_axis(votes.columns, axis=1)
        votes = votes.rename({base.lower(): base for base in table.index})  # votes are read in lower case
        further = votes.index.difference(table.index, sort=False)
        if len(further) and len(table.columns):
            raise ValueError(
                f"{', '.join(further[:5])}: in the votes, but without a row in {Path(str(p.wugs)).name}"
            )
        table = table.reindex([*table.index, *further])
    if "ending" not in table:
        table["ending"] = wugs.endings(load_language(p.language), table.index)
    table = table.rename(columns={p.group.lower(): p.group})
    if p.group not in table:
        raise ValueError(f"group is a column of the table wugs ({', '.join(table)}), not {p.group!r}")
    return table.rename_axis("base"), votes


@dataclass(frozen=True)
class Stimuli:
    bases: list[str]
    frames: list[str]
    rivals: dict[str, str]
    language: Source

    @classmethod
    def of(cls, p: Parameters, bases: pd.DataFrame) -> Self:
        return cls(list(bases.index), p.frame, rivals_of(p), Source.of("file", p.language))

    def labels(self) -> Labels:
        return {"setting": "/".join(self.rivals)}

    def words(self) -> pd.DataFrame:
        """Each base with each rival, in its usual spelling."""
        spell = load_language(self.language.name).spell
        words = {
            name: [spell(base, *affix.split("-")) for base in self.bases]
            for name, affix in self.rivals.items()
        }
        return pd.DataFrame(words, pd.Index(self.bases, name="base"))


@dataclass(frozen=True)
class Wug(Study):
    """A pretrained model's shares for the rivals, on each base in each frame."""

    study = "wug"
    model: Model
    test: Stimuli

    def labels(self) -> Labels:
        return self.test.labels()

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.loading import load

        test, options = self.test, self.model.options(bench)
        model = load(**options, affixes=[*test.rivals.values()], language=test.language.name)
        shares = {frame: model.preferences(frame, test.bases)[[*test.rivals]] for frame in test.frames}
        return {
            "preferences": pd.concat(shares, names=["frame", "base"]).reset_index(),
            "tokens": test.words().map(lambda word: len(model.source.spans(f" {word}"))).reset_index(),
        }


@dataclass(frozen=True)
class Others(Study):
    """What stands beside the models: the lexicon's choices, people's votes, and the groups of bases."""

    study = "choosers"
    test: Stimuli
    groups: dict[str, list[str]]  # a name, and each base's group
    votes: dict[str, list[int]]  # of each base
    files: tuple[Source, ...]  # that those two came from

    @classmethod
    def of(cls, p: Parameters, bases: pd.DataFrame, votes: pd.DataFrame) -> Self:
        files = tuple(Source.of("file", path) for path in (p.votes, p.wugs) if isinstance(path, str))
        counts = dict(zip(votes.index, votes.to_numpy().tolist(), strict=True))
        return cls(Stimuli.of(p, bases), {p.group: bases[p.group].tolist()}, counts, files)

    def labels(self) -> Labels:
        return self.test.labels()

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        bases, rivals, language = self.test.bases, self.test.rivals, load_language(self.test.language.name)
        language = language.with_affixes(*choose_affixes(language, [*rivals.values()]))
        votes = pd.DataFrame.from_dict(self.votes, "index", columns=[*rivals])
        tables = {"groups": pd.DataFrame(self.groups, bases), "votes": votes}
        if (known := wugs.exemplars(language, rivals)).affix.nunique() == len(rivals):
            tables["analogy by type"] = wugs.analogy(bases, known)
            tables["analogy by token"] = wugs.analogy(bases, known, by_token=True)
            tables["ending alone"] = wugs.by_ending(bases, known, language)
        return {name: table.rename_axis("base").reset_index() for name, table in tables.items()}


def gather(found: Results) -> dict[str, wugs.WugTest]:
    """The last test of each set of rivals."""
    tests, asked = {}, {record.folder: record.test for record in found.records}
    for others in found.of("choosers"):
        rivals = others.labels["setting"]
        models = found.of("wug", setting=rivals)
        models = [one for one in models if asked[one.folder.name] == asked[others.folder.name]]
        tables = {
            file.stem: others.table(file.stem).set_index("base")
            for file in sorted(others.folder.glob("*.parquet"))
        }
        if models:
            tests[rivals] = wugs.WugTest(
                answers={one.name: one.table("preferences") for one in models},
                tokens={one.name: one.table("tokens").set_index("base") for one in models},
                groups=tables.pop("groups").iloc[:, 0],
                votes=tables.pop("votes"),
                baselines=tables,
            )
    return tests


def report(page: Page, found: Results) -> None:
    page.section(
        "Rival affixes", "Pretrained models choose among words as they are spelt. Neither paper does this."
    )
    tests = gather(found)
    for rivals, test in tests.items():
        caption = f"{rivals} in: {' | '.join(test.frames)}".rstrip(".")
        page.figure(f"wugs-{rivals.replace('/', '-')}", test.figure(), caption)
    if tests:
        table = pd.concat({rivals: test.means() for rivals, test in tests.items()}, names=["rivals"])
        page.table("wugs", table, "Each rival's mean share in each group of bases", fold=True)
    if voted := {rivals: test.agreements() for rivals, test in tests.items() if len(test.votes)}:
        page.table("wug-agreement", pd.concat(voted, names=["rivals"]), "Agreement with people")
