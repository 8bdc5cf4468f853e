"""The experiments. Each is computed once, stored under its facts, and read back from then on.

Models are imported only where something must be computed, so that a rerun does not wait for torch.
"""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash

import morphlib as ml

from .. import store
from ..data.items import KINDS, PARTS, sample, without_sentences_of
from ..data.treebanks import Treebank, load_treebank, most_frequent_tags, treebank_files, treebank_name
from ..engine.pretrained import Pretrained
from ..files import digest, fingerprint
from ..words import choose_affixes
from .facts import UNTRAINED, facts_of
from .run import VYLOMOVA, Cell, Result, Run

Tables = dict[str, pd.DataFrame]


def stored(run: Run, study: str) -> list[Result]:
    """A study's results that today's code would give with this run's parameters. Computes nothing.

    Where a notebook hands a study something of its own, such as a treebank, the one used last counts.
    """
    found = {}
    for folder, facts in store.find(run.out, study).items():
        labels = facts["labels"]
        if facts["profile"] != run.parameters.profile or (
            labels.get("bin") == VYLOMOVA and not run.parameters.vylomova
        ):
            continue
        if digest({**facts_of(run, study, labels), "given": facts.get("given")}) != digest(
            {"given": None, **facts}
        ):
            continue
        if store.is_whole(folder, lambda name: name.endswith((".parquet", "made.json"))):
            found[digest(labels)] = Result(folder, labels)
        else:
            warnings.warn(
                f"{folder.name} is damaged and left out; its notebook computes it again", stacklevel=2
            )
    return sorted(found.values(), key=lambda result: str(result.labels))


def too_few(items: pd.DataFrame, parts: tuple[str, ...] = PARTS) -> Tables:
    """If a part is empty, the counts: they are stored in place of predictions, and show as a dash."""
    counts = {part: int((items.part == part).sum()) for part in PARTS}
    return {} if all(counts[part] for part in parts) else {"too_few": pd.DataFrame([counts])}


def model_options(run: Run) -> dict[str, Any]:
    return {**run.parameters.model_dump(include={"model", "affixes", "language"}), **run.hardware}


def segmentation(run: Run, method: str, cell: Cell, projection: np.ndarray | None = None) -> Result:
    """The pretrained model on a cell's test items, with one way of joining a prefix to its base."""
    projection = projection if method == "PROJ" else None

    def compute(folder: Path, work: Path) -> Tables:
        items = run.items(cell)
        model = ml.load(**model_options(run), segmentation=method, projection=projection)
        return too_few(items, ("test",)) or {"predictions": model.predict(items[items.part == "test"])}

    given = None if projection is None else xxhash.xxh3_64_hexdigest(np.asarray(projection).tobytes())
    facts = facts_of(run, "segmentation", {"method": method, **cell._asdict()})
    return run.obtain({**facts, "given": given}, compute)


def generation(run: Run, name: str, cell: Cell) -> Result:
    """Train a model if it is one that learns, choose on dev, and then score test once."""

    def compute(folder: Path, work: Path) -> Tables:
        items, p, options = run.items(cell), run.parameters, model_options(run)
        if counts := too_few(items, ("test",) if name in (*UNTRAINED, "pooled") else PARTS):
            return counts
        test = items[items.part == "test"]
        if name == "bert":
            return {"predictions": ml.load(**options).predict(test)}
        if name == "random":
            from ..models.predictor import RandomBaseline

            source, affixes = Pretrained.find(p.model), choose_affixes(run.language, p.affixes)
            chance = RandomBaseline(source, run.choose_hardware(), run.language, *affixes, seed=cell.seed)
            return {"predictions": chance.predict(test)}
        if name == "pooled":
            trained = pooled(run, cell.setting, cell.seed)
            if trained.has("too_few"):
                return {"too_few": trained.table("too_few")}
            return {"predictions": ml.load(trained.folder / "model", **run.hardware).predict(test)}
        options |= {"glove": p.glove} if name == "lstm" else {}
        if cell.bin == VYLOMOVA:
            options |= {"select": "accuracy", "affixes": None}
        model = ml.train(name, items, **options, **p.grid(name), seed=cell.seed, work=work)
        tables = {"predictions": model.predict(test), "history": model.history}
        if p.save:
            model.save(folder / "model")
        if name == "dagobert" and cell.bin != VYLOMOVA:
            model.calibrate(items[items.part == "dev"])
            tables["corrected"] = model.predict(test)
        return tables

    return run.obtain(facts_of(run, "generation", {"model": name, **cell._asdict()}), compute)


def model_folder(run: Run, name: str, cell: Cell) -> Path | None:
    """Where a trained model is kept, if it is."""
    result = pooled(run, cell.setting, cell.seed) if name == "pooled" else generation(run, name, cell)
    return result.folder / "model" if (result.folder / "model").exists() else None


def pooled(run: Run, setting: str, seed: int) -> Result:
    """The one model for all bins and kinds. It also learns from bin 8, which is never tested."""

    def compute(folder: Path, work: Path) -> Tables:
        p, items = run.parameters, run.all_items([*range(1, 9)], setting, seed)
        train = without_sentences_of(items[items.part != "train"], items[items.part == "train"])
        dev = items[(items.part == "dev") & (items.bin < 8)]
        dev = pd.concat([sample(dev[dev.kind == kind], p.dev_size or 1000, seed) for kind in KINDS])
        chosen = pd.concat([sample(train, p.pooled_size, seed, by_affix=False), dev])
        if counts := too_few(chosen, ("train", "dev")):
            return counts
        model = ml.train("pooled", chosen, **model_options(run), **p.grid("pooled"), seed=seed, work=work)
        model.save(folder / "model")
        return {"history": model.history, "ablation": model.ablation}

    return run.obtain(facts_of(run, "pooled", {"model": "pooled", "setting": setting, "seed": seed}), compute)


def wellformedness(run: Run, method: str, regime: str, cell: Cell) -> Result:
    """Tell real prefixed words from false ones, in "morphological" or in "wordpiece" tokens."""

    def compute(folder: Path, work: Path) -> Tables:
        from ..models.wellformedness import train_judge, with_negatives

        p = run.parameters
        items = run.all_items(cell.bins, cell.setting, cell.seed)
        items = sample(items[items.kind == "P"], p.pair_size, cell.seed, by_affix=False)
        if counts := too_few(items):
            return counts
        pairs = with_negatives(items, run.language, cell.seed)
        judge = train_judge(
            pairs, method, regime, p.model, seed=cell.seed, work=work, **run.hardware, **p.grid(regime)
        )
        return {"predictions": judge.predict(pairs[pairs.part == "test"]), "history": judge.history}

    labels = {"method": method, "regime": regime, **cell._asdict()}
    return run.obtain(facts_of(run, "wellformedness", labels), compute)


def treebank(run: Run, folder: str | None) -> Treebank:
    """A treebank, thinned evenly to the parameter `sentences` for training and a quarter each beside."""
    whole, size = load_treebank(folder, run.parameters.encoding), run.parameters.sentences
    if not size:
        return whole
    sizes = zip((whole.train, whole.dev, whole.test), (size, size // 4 + 1, size // 4 + 1), strict=True)
    train, dev, test = (
        [part[i * len(part) // n] for i in range(n)] if n < len(part) else part for part, n in sizes
    )
    return Treebank(whole.name, train, dev, test, whole.note)


def tagging(run: Run, folder: str | None, composition: str, regime: str, seed: int) -> Result:
    """Train a tagger on a treebank's folder (None is the default one) and tag its test set."""

    def compute(result: Path, work: Path) -> Tables:
        from ..models.alignment import describe

        p, data = run.parameters, treebank(run, folder)
        options = {"model": p.tagger_model, "seed": seed, "work": work, **run.hardware, **p.grid("tagger")}
        tagger = ml.train_tagger(data.train, data.dev, composition, regime, p.recipe, **options)
        if p.save:
            tagger.save(result / "model")
        predictions = tagger.predict(data.test)
        return {
            "predictions": predictions.assign(baseline=most_frequent_tags(data.train, predictions.word)),
            "history": tagger.history,
            "layers": pd.DataFrame({"weight": tagger.layer_weights().tolist()}),
            "statistics": pd.DataFrame([describe(data, tagger.source)]),
        }

    labels = {"treebank": treebank_name(folder), "composition": composition, "regime": regime, "seed": seed}
    given = [(file.name, fingerprint(file)) for file in treebank_files(folder)]
    return run.obtain({**facts_of(run, "tagging", labels), "given": given}, compute)


def rival_model(run: Run, name: str) -> Any:
    return ml.load(name, affixes=run.parameters.rivals, language=run.parameters.language, **run.hardware)


def wug(run: Run, name: str, bases: list[str]) -> Result:
    """A pretrained model's preferences among the rival affixes, for each nonce base."""

    def compute(folder: Path, work: Path) -> Tables:
        return {"preferences": rival_model(run, name).preferences(run.parameters.frame, bases).reset_index()}

    return run.obtain({**facts_of(run, "wug", {"name": name}), "given": bases}, compute)


def comparison(run: Run, name: str, seed: int) -> Result:
    """A pretrained model's choice among the rival affixes, on one sample of real derivatives."""

    def compute(folder: Path, work: Path) -> Tables:
        model, items = rival_model(run, name), run.all_items([*range(1, 8)], "SPLIT", seed)
        rivals = items[
            items.prefix.isin(model.prefixes) & (items.kind == "P")
            | items.suffix.isin(model.suffixes) & (items.kind == "S")
        ]
        rivals = sample(rivals, run.parameters.compare_size, seed)  # nothing is trained, so any part will do
        return {"predictions": model.predict(rivals)} if len(rivals) else too_few(rivals)

    return run.obtain(facts_of(run, "comparison", {"name": name, "seed": seed}), compute)
