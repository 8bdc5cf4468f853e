"""The facts that determine a result, and so the name that it is stored under."""

from typing import Any

from ..data.formats import item_files
from ..engine.pretrained import Pretrained
from ..files import code_version, digest, fingerprint
from ..store import Facts
from .run import SIZES, VYLOMOVA, Run

CODE = ("words", "data", "engine", "models", "analysis/metrics.py", "runs/run.py", "runs/studies.py")
UNTRAINED = ("bert", "random")


def facts_of(run: Run, study: str, labels: dict[str, Any]) -> Facts:
    """The labels say which result it is. A study adds `given` for what a notebook hands it."""
    p = run.parameters
    facts: Facts = {"study": study, "labels": labels, "profile": p.profile, "precision": p.precision}
    facts |= {"code": code_version(*CODE), "source": Pretrained.find(source_of(run, study, labels)).revision}
    if study == "tagging":
        facts["grid"] = p.grid("tagger")
        return facts | p.model_dump(include={"recipe", "sentences", "save", "encoding"})
    facts |= {"language": digest(run.language.source), "affixes": p.affixes}
    if study == "wug":
        return facts | {"rivals": p.rivals, "frame": p.frame}
    theirs = labels.get("bin") == VYLOMOVA
    facts["data"] = list(map(fingerprint, item_files(p.vylomova))) if theirs else run.data_fingerprint
    if study == "comparison":
        return facts | {"rivals": p.rivals, "size": p.compare_size}
    if study == "wellformedness":
        return facts | {"grid": p.grid(labels["regime"]), "size": p.pair_size}
    if (model := labels.get("model", "bert")) in UNTRAINED:
        return facts | {"test_size": p.test_size}
    facts |= p.model_dump(include={*SIZES, "save"}) | {"grid": p.grid(model)}
    facts |= {"size": p.pooled_size} if model == "pooled" else {}
    return facts | ({"glove": fingerprint(p.glove)} if model == "lstm" and p.glove else {})


def source_of(run: Run, study: str, labels: dict[str, Any]) -> str:
    """The pretrained model behind a result."""
    return run.parameters.tagger_model if study == "tagging" else labels.get("name", run.parameters.model)
