"""Lay scores and searches out as the papers do, beside their published values."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .intervals import estimate
from .names import BINS, NAMES, rank_of
from .scores import mean, testable
from .tables import EMPTY, Table, text_of

MEAN = "mean"


def summary(rows: pd.DataFrame, keys: list[str]) -> Iterator[dict[str, Any]]:
    """For each part the mean over seeds, and then the mean over the parts if there are several."""
    for key, own in rows.groupby([*keys, "model"], sort=False):
        labels = dict(zip([*keys, "model"], key, strict=True)) | {"source": "ours"}
        for part, seeds in own.groupby("part"):
            row = labels | {"part": part, "items": seeds["items"].max(), "seeds": len(seeds)}
            if len(scored := seeds[seeds["items"] > 0]):
                value, low, high, _ = estimate(np.mean(list(scored.draws), axis=0))
                row |= {"value": value, "low": low, "high": high, "sd of seeds": scored.value.std()}
            yield row
        if (large := testable(own)).part.nunique() > 1 and (overall := mean(large)):
            row = {"part": MEAN, "over": ", ".join(sorted(set(large.part))), "items": items_in(large)}
            yield labels | row | dict(zip(["value", "low", "high"], overall, strict=False))


def published_rows(published: pd.DataFrame, ours: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The published values for the settings, models and parts that were run; for all if none was.

    A mean is put beside a mean of the same parts, and the mean of all bins beside all bins pooled.
    """
    for (setting, model), values in published.iterrows():
        labels = {"setting": setting, "model": model, "name": NAMES.get(model, model), "source": "published"}
        own = ours[(ours.setting == setting) & (ours.model == model)]
        wanted = {part: [part] for part in values.index if ours.empty or part in set(ours.part)}
        if len(own) or ours.empty or rank_of(model) == rank_of("another's"):
            if BINS["all"] in set(own.part):
                wanted[BINS["all"]] = [part for part in BINS.values() if part in values]
            for over in own["over"].dropna():
                wanted[MEAN] = over.split(", ")
            for part, parts in wanted.items():
                if set(parts) <= set(values.index):
                    yield labels | {"part": part, "over": ", ".join(parts), "value": values[parts].mean()}


def score_table(rows: pd.DataFrame, published: pd.DataFrame | None = None) -> Table:
    """A column for each part, and for each model its value above its interval and the published value."""
    constant = [key for key in ("kind", "words", "measure") if rows[key].nunique() < 2]
    keys = [key for key in ("kind", "setting", "name", "words", "measure") if key not in constant]
    columns = [
        *keys,
        "model",
        "source",
        "part",
        "value",
        "low",
        "high",
        "items",
        "seeds",
        "sd of seeds",
        "over",
    ]
    long = pd.DataFrame(summary(rows, keys), columns=columns)
    if published is not None:
        long = pd.DataFrame([*long.to_dict("records"), *published_rows(published, long)], columns=columns)
    outer = keys[: keys.index("name")]
    long = long.assign(rank=long.model.map(rank_of)).sort_values([*outer, "rank", "source"], kind="stable")
    keys = [key for key in keys if key == "name" or long[key].any()]
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for row in long.to_dict("records"):
        texts = {row["source"]: text_of(row["value"])}
        if row["source"] == "ours":
            texts["95%"] = (
                EMPTY if np.isnan(row["low"]) else f"[{text_of(row['low'])}, {text_of(row['high'])}]"
            )
        if row["seeds"] > 1:
            texts["σ of seeds"] = text_of(row["sd of seeds"])
        for line, text in texts.items():
            cells.setdefault((*map(row.get, keys), line), {})[row["part"]] = text
    parts = sorted(set(long.part), key=lambda part: (part == MEAN, part))
    index = pd.MultiIndex.from_tuples(cells, names=[*keys, None])
    shown = pd.DataFrame(list(cells.values()), index, parts).fillna("")
    numbers = long.drop(columns=["model", "rank"]).set_index([*keys, "source", "part"])
    return Table(
        shown.rename_axis(index={"name": "model"}), numbers=numbers.rename_axis(index={"name": "model"})
    )


def items_in(rows: pd.DataFrame) -> int:
    """The number of test items behind some scores, however many models and seeds saw each."""
    return int(rows.groupby(["part", "kind"])["items"].max().sum())


def beside(ours: Mapping[str, pd.DataFrame], published: pd.DataFrame | None) -> pd.DataFrame:
    """Each of our rows above the published one, with a last index level that says whose it is."""
    frames = {source: frame for source, frame in ours.items() if len(frame)}
    if published is not None:
        run = [key for frame in frames.values() for key in frame.index]
        frames["published"] = published[published.index.isin(run)] if run else published
    frames = {source: frame.astype(object) for source, frame in frames.items() if len(frame)}
    if not frames:
        return pd.DataFrame()
    table = pd.concat(frames, names=["source"])
    keys = pd.factorize(table.index.droplevel("source"))[0]
    table = table.iloc[keys.argsort(kind="stable")]
    return table.reorder_levels([*range(1, table.index.nlevels), 0]).rename(index=NAMES)


def searches(history: pd.DataFrame, keys: list[str], published: pd.DataFrame | None = None) -> pd.DataFrame:
    """Tables 10 and 11: dev scores over a search's trials, its best trial, and the time it took."""

    def statistics(trials: pd.DataFrame) -> pd.Series:
        best = trials.loc[trials.dev.idxmax()]
        row = {"trials": len(trials), "μ": trials.dev.mean(), "σ": trials.dev.std(ddof=0), "max": best.dev}
        row |= {"rate": best.rate, "epochs": int(best.epoch), "minutes": trials.seconds.sum() / 60}
        return pd.Series(row, dtype=object)

    runs = history.groupby(["pretrained", "seed"]) if len(history) else []
    ours = {f"{name}, seed {seed}": own.groupby(keys).apply(statistics) for (name, seed), own in runs}
    return beside(ours, published)
