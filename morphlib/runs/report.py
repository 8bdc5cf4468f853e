"""Gather all that is stored for one corpus and profile, and write it out as files and as one page."""

from collections import defaultdict
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import pandas as pd
from IPython.display import HTML, Image, display
from matplotlib.figure import Figure

from ..analysis import comparisons, page, plots, published
from ..analysis.tables import BINS, Table, search_statistics
from ..files import atomically, digest, read_json, write_json
from . import results, studies
from .facts import source_of
from .parameters import Parameters
from .run import SIZES, VYLOMOVA, Result, Run

SCORED = ("segmentation", "generation", "wellformedness", "tagging", "comparison")
# A table is touched by the departures of its own topic and of those that it builds on.
TOPICS = {"generation": "data", "wellformedness": "data", "confusion": "data|generation"}


def scores(run: Run) -> pd.DataFrame:
    return comparisons.scores_of((study, *one) for study in SCORED for one in results.predictions(run, study))


def errors(run: Run) -> dict[tuple[str, str], dict[str, Result]]:
    """For each kind and setting, BERT's and DagoBERT's results in the lowest bin that has most of them."""
    cells: dict[tuple[str, ...], dict[str, Result]] = defaultdict(dict)
    for result in studies.stored(run, "generation"):
        if result.labels["model"] in ("bert", "dagobert") and result.labels["bin"] != VYLOMOVA:
            cell = tuple(str(result.labels[key]) for key in ("kind", "setting", "bin", "seed"))
            cells[cell][result.labels["model"]] = result
    usable = {
        cell: sum(1 + (n == "dagobert") for n, r in own.items() if r.has("predictions"))
        for cell, own in cells.items()
    }
    best_last = sorted(sorted(cells, reverse=True), key=usable.__getitem__)
    return {(cell[0], cell[1]): cells[cell] for cell in best_last}


def searches(run: Run, study: str, name: str) -> pd.DataFrame:
    """Each seed's searches beside the published table of that name."""
    theirs, history, ours = published.table(name), results.tables(run, study, "history"), {}
    for seed, trials in history.groupby("seed") if len(history) else []:
        trials = trials.assign(bin=trials.bin.map(lambda number: BINS.get(number, number)))
        ours[f"ours, seed {seed}"] = search_statistics(trials, list(theirs.index.names))
    return comparisons.beside(ours, theirs)


def departures(run: Run) -> pd.DataFrame:
    """Those that hold with this run's parameters."""
    p, paper = run.parameters, Parameters.read({"profile": "paper"})
    effort = {*SIZES, "pair_size", "sentences", "grids", "rates", "epochs", "batch_size"}
    holds = ["always", f"recipe is {p.recipe}", "screen is on" * p.screen]
    holds += ["grids or sizes differ"] * (p.model_dump(include=effort) != paper.model_dump(include=effort))
    return comparisons.pick(published.departures(), When=holds).drop(columns="When")


def provenance(run: Run) -> pd.DataFrame:
    """What made the stored results, and from which data."""
    p, facts = run.parameters, defaultdict(set)
    facts["profile"], facts["corpus fingerprint"] = {p.profile}, {run.data_fingerprint}
    for study in (*SCORED, "pooled", "wug"):
        for result in studies.stored(run, study):
            about, labels = read_json(result.folder / "about.json")["facts"], result.labels
            model = source_of(run, study, labels)
            own = {name: value for name, value in result.made.items() if name != "seconds"}
            own |= {"code fingerprint": about["code"], f"revision of {Path(model).name}": about["source"]}
            own |= {f"seeds of {study}": labels["seed"]} if "seed" in labels else {}
            if study == "tagging":
                own[f"fingerprint of {labels['treebank']}"] = digest(about["given"])
            if labels.get("bin") == VYLOMOVA:
                own["fingerprint of Vylomova's data"] = digest(about["data"])
            for name, value in own.items():
                facts[name].add(str(value))
    return pd.Series({name: "; ".join(sorted(values)) for name, values in facts.items()}).to_frame("value")


class Report:
    """Shows each block in the notebook, saves it in OUT/report/, and keeps it for the page."""

    def __init__(self, run: Run) -> None:
        self.run, self.folder, self.departures = run, run.out / "report", departures(run)
        self.blocks: dict[str, str] = {}  # by name, so that a cell run twice replaces its own

    def section(self, title: str, words: str) -> None:
        self.blocks[title] = page.text(title, "h2") + page.text(words)
        display(HTML(self.blocks[title]))

    def marked(self, caption: str, topic: str, items: int | None) -> str:
        touched = self.departures.Touches.str.contains(f"{topic}|{TOPICS.get(topic, topic)}") & bool(topic)
        numbers = self.departures.index[touched].astype(int).to_series()
        runs = numbers.groupby((numbers.diff() != 1).cumsum()).agg(["min", "max"]).to_numpy()
        listed = ", ".join(f"{low}–{high}" if high > low else f"{low}" for low, high in runs)
        marks = f" Departures {listed}." if listed else ""
        return f"{caption} ({self.made_from(topic, items)}).{marks}"

    def made_from(self, topic: str, items: int | None) -> str:
        run = f"profile {self.run.parameters.profile}" if topic == "tagging" else str(self.run)
        return f"{run}; {items:,} items" if items else run

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        topic: str = "",
        items: int | None = None,
        fold: bool = False,
    ) -> None:
        """An empty table is left out, and one that holds only published values is folded."""
        if frame.empty:
            return
        if "source" in frame.index.names and set(frame.index.get_level_values("source")) == {"published"}:
            caption, topic, fold = f"{caption}: not run, published values only", "", True
        table = Table(frame, self.marked(caption, topic, items))
        table.save(self.folder / name)
        self.blocks[name] = page.fold(caption, page.table(name, table)) if fold else page.table(name, table)
        display(HTML(self.blocks[name]))

    def scores(self, name: str, rows: pd.DataFrame, caption: str, topic: str) -> None:
        """Our scores beside the published table of that name."""
        table = comparisons.score_table(rows, published.table(name))
        self.table(name, table, caption, topic, results.tested(rows))

    def tests(
        self,
        name: str,
        rows: pd.DataFrame,
        pairs: list[tuple[str, str]],
        of: str,
        topic: str,
        fold: bool = False,
    ) -> None:
        """The paired difference between each two models."""
        table = comparisons.paired_tests(rows, pairs)
        self.table(name, table, f"Paired tests of {of}", topic, results.tested(rows), fold)

    def figure(self, name: str, figure: Figure, caption: str, topic: str, items: int) -> None:
        png = plots.save(figure, self.folder / name, self.made_from(topic, items))
        caption, small = self.marked(caption, topic, items), BytesIO()  # keeps the notebook light
        self.blocks[name] = page.figure(png, caption)
        figure.savefig(small, format="png", dpi=60, bbox_inches="tight")
        display(HTML(page.text(caption)), Image(small.getvalue()))

    def write(self) -> Path:
        """Write the page, and remove the files of an earlier report that this one has not replaced."""
        with suppress(OSError, ValueError):
            stale = {*read_json(self.folder / "contents.json")["names"]} - {*self.blocks}
            for file in self.folder.iterdir():
                if file.stem in stale and file.suffix in (".csv", ".tex", ".pdf", ".png"):
                    file.unlink()
        write_json(self.folder / "contents.json", {"names": list(self.blocks)})
        with atomically(self.run.out / "report.html") as draft:
            draft.write_text(
                page.document(f"Replication report: {self.run}", [*self.blocks.values()]), "utf-8"
            )
        return self.run.out / "report.html"
