"""A laboratory for asking what language models know about word structure."""

from importlib import import_module
from typing import Any

from .mistakes import show_briefly

show_briefly()

# Each name is imported when it is first used, so `segment` does not wait for torch.
HOMES = {
    "words": ["Analysis", "Tree", "analyse", "segment", "spell"],
    "data.pairs": ["learn_language"],
    "data.labels": ["correct"],
    "data.mining": ["mine"],
    "data.items": ["split", "sample"],
    "data.formats": ["read_items"],
    "data.treebanks": ["read_treebank", "load_treebank"],
    "models.loading": ["load"],
    "models.generators": ["train"],
    "models.tagger": ["train_tagger"],
    "models.composition": ["Composition"],
    "analysis.productivity": ["productivity", "Productivity"],
    "analysis.metrics": ["mrr", "accuracy"],
    "studies.results": ["results"],
    "runs.notebook": ["start"],
}
__all__ = [name for names in HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"morphlib has no {name!r}; its names are {', '.join(__all__)}")


def __dir__() -> list[str]:
    return __all__
