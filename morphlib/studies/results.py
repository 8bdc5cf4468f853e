"""Read the results in an output folder: those that a report may show, or every one."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ..analysis import published
from ..analysis.names import BINS, short_names
from ..analysis.scores import COLUMNS, LABELS, NUMBERS, rows_of
from ..files import PathLike, as_path, locate, read_json
from . import experiments
from .inputs import Data
from .parameters import Parameters
from .records import Freshness, Record
from .sources import Source
from .study import Labels, Result

UNSCORED = ("counts", "choosers", "training", "tagger")  # studies that others build on
COLUMN = ["study", "kind", "setting", "part", "treebank", "seed"]


class Results:
    """The recorded results of one corpus whose data, model and code are unchanged, and what was left out."""

    def __init__(self, p: Parameters, out: Path) -> None:
        self.parameters, self.out, self.reasons = p, out, dict[str, tuple[Labels, str]]()
        self.records = read_records(out)
        self.data, self.treebanks = Data.of(p), [Source.of("treebank", path) for path in p.treebank]
        fresh = Freshness(out, [self.data.source, self.data.language, self.data.overrides, *self.treebanks])
        self.leave_out(map(fresh.fault, self.records))
        self.leave_out(self.other_data())
        self.leave_out(self.unlike_the_last(COLUMN, lambda record: record.test, "had other test items"))
        self.leave_out(
            self.unlike_the_last([*COLUMN, "pretrained"], self.recipe_of, "was trained differently")
        )
        found = named(Result(out / "store" / record.folder, record.labels) for record in self.records)
        self.shown = sorted(found, key=lambda result: [str(result.labels.get(name)) for name in LABELS])
        self._scores: dict[str, pd.DataFrame] = {}

    def leave_out(self, reasons: Iterable[str]) -> None:
        judged = list(zip(self.records, reasons, strict=True))
        self.reasons |= {record.folder: (record.labels, reason) for record, reason in judged if reason}
        self.records = [record for record, reason in judged if not reason]

    def other_data(self) -> Iterable[str]:
        """Keep the run's own corpus. If it has no results, keep the last that the parameters allow."""
        p = self.parameters
        allowed = [r.data for r in self.records if r.data]
        if p.corpus or p.items:
            allowed = [r.data for r in self.records if r.data and self.data.source in r.sources]
        chosen = allowed[-1] if allowed and self.data.identity not in allowed else self.data.identity
        for record in self.records:
            if record.data not in ("", chosen):
                yield f"it is from {record.labels['data']}, which is other data or was mined differently"
            elif p.treebank and "treebank" in record.labels and not {*self.treebanks} & {*record.sources}:
                yield "the parameter treebank does not name it"
            else:
                yield ""

    def unlike_the_last(self, labels: list[str], trait: Callable[[Record], Any], fault: str) -> Iterable[str]:
        """Results that share these labels stand side by side, and so must share this trait too."""
        traits = [(tuple(map(record.labels.get, labels)), trait(record)) for record in self.records]
        last = dict(traits)
        return ["" if own == last[column] else f"a later run in its column {fault}" for column, own in traits]

    def recipe_of(self, record: Record) -> Any:
        """Taggers are compared for their compositions alone. Other models have recipes of their own."""
        if record.labels["study"] != "tagging":
            return None
        facts = read_json(self.out / "store" / record.folder / "about.json")["facts"]
        return facts["inputs"]["training"]["options"] | {"composition": None}

    def left_out(self) -> pd.DataFrame:
        """Each stored result that is not shown, and why."""
        shown = {result.folder for result in self.shown}
        reasons = dict(self.reasons)
        for result in stored(self.out):
            is_old = "names" not in result.made
            reason = "an earlier release made it" if is_old else "a later run with other inputs replaced it"
            reasons.setdefault(result.folder.name, (result.labels, reason))
        found = named(Result(self.out / "store" / name, labels) for name, (labels, _) in reasons.items())
        rows = [
            (one.folder.name, one.description, reasons[one.folder.name][1])
            for one in found
            if one.folder not in shown and one.labels["study"] not in UNSCORED
        ]
        return pd.DataFrame(sorted(rows), columns=["stored as", "result", "reason"]).set_index("stored as")

    def of(self, study: str, **wanted: Any) -> list[Result]:
        return [one for one in self.shown if (wanted | {"study": study}).items() <= one.labels.items()]

    def scores(self, study: str) -> pd.DataFrame:
        if study not in self._scores:
            self._scores[study] = scores_of(self.of(study))
        return self._scores[study]

    def table(self, study: str, name: str) -> pd.DataFrame:
        """One kind of table, such as "history", from all of a study's results, under their labels."""
        found = [
            one.table(name).assign(**one.labels, name=one.name) for one in self.of(study) if one.has(name)
        ]
        return pd.concat(found, ignore_index=True) if found else pd.DataFrame()

    @property
    def corpus(self) -> str:
        return next(
            (r.labels["data"] for r in self.records if r.data and r.labels["study"] != "vylomova"), ""
        )

    @property
    def is_english(self) -> bool:
        return all(record.parameters["english"] for record in self.records if record.data)

    def published(self, name: str) -> pd.DataFrame | None:
        """A table of DagoBERT's, whose figures say nothing of another language."""
        return published.table(name) if self.is_english else None


def read_records(out: Path) -> list[Record]:
    experiments()  # so that their code can be compared with the records
    records = []
    for path in sorted(out.glob("records/[!.]*.json")):
        with suppress(ValueError, TypeError, KeyError):  # its result is then listed as replaced
            records.append(Record.read(path))
    return sorted(records, key=lambda record: record.time)


def named(results: Iterable[Result]) -> list[Result]:
    """The results with short names for their models and treebanks. A treebank is a result's `part`."""
    results = list(results)
    for role, label in ("pretrained", "pretrained"), ("treebank", "part"):
        short = short_names(one.labels[role] for one in results if role in one.labels)
        results = [
            Result(one.folder, one.labels | {label: short[one.labels[role]]}) if role in one.labels else one
            for one in results
        ]
    return results


def scores_of(results: Iterable[Result]) -> pd.DataFrame:
    """The scores table of some results."""
    rows: list[dict[str, Any]] = []
    for one in results:
        tables = {file.stem: pd.read_parquet(file) for file in sorted(one.folder.glob("*.parquet"))}
        rows += ({**row, "result": one.folder.name} for row in rows_of(one.labels, tables))
    return pd.DataFrame(rows, columns=[*COLUMNS, "result"])


def stored(out: Path) -> Iterable[Result]:
    for about in sorted(out.glob("store/[!.]*/about.json")):
        with suppress(OSError, ValueError, KeyError):  # it is damaged, or is a mined corpus
            facts, made = read_json(about)["facts"], read_json(about.with_name("made.json"))
            labels = facts["labels"] | made["names"] if "names" in made else migrated(facts)
            yield Result(about.parent, {"study": facts["study"], **labels})


def migrated(facts: dict[str, Any]) -> Labels:
    """The labels of a result that 0.2.0 stored. It knew most pretrained models by their revisions alone."""
    old = facts["labels"]
    return {
        "study": "vylomova" if old.get("bin") == "Vylomova" else facts["study"],
        "pretrained": old.get("name", facts["source"]),
        "model": old.get("model") or old.get("method") or old.get("composition", ""),
        "kind": old.get("kind", ""),
        "setting": old.get("regime") or old.get("setting", ""),
        "part": old.get("treebank") or BINS.get(old.get("bin"), old.get("bin", "")),
        "seed": old.get("seed", 0),
    }


def results(folder: PathLike) -> pd.DataFrame:
    """The scores of every result in an output folder, current or not.

    There is a row for each `result`, `measure` and group of `words`, with a `value`, its 95% interval
    from `low` to `high`, and the number of test `items`. `part` is a bin or a treebank. A result is
    `current` if no later run has replaced it, and its data, model and code are unchanged.
    """
    out = as_path(locate(str(folder)))
    if not (out / "store").is_dir():
        raise FileNotFoundError(
            f"{folder} has no store of results; give a run's folder, such as outputs/quick"
        )
    fresh = Freshness(out, [])
    scores = scores_of(named(stored(out)))
    scores["current"] = scores.result.isin([one.folder for one in read_records(out) if not fresh.fault(one)])
    return scores[
        [*(name for name in LABELS if name != "name"), "words", "measure", *NUMBERS, "result", "current"]
    ]
