"""The state of a search at the end of an epoch."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..files import fingerprint, read_json, write_json

Weights = dict[str, Tensor]
History = list[dict[str, float]]


def save_weights(weights: Weights, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    usual = path.stat().st_mode  # safetensors would let only the owner read it
    try:
        save_file({name: tensor.contiguous() for name, tensor in weights.items()}, path)
        path.chmod(usual)
    except SafetensorError as error:
        raise OSError(f"could not write {path}: {error}") from None


def save(folder: Path, history: History, weights: Weights, best: Weights, optimiser: Any) -> None:
    """The new file is whole and named in checkpoint.json before the old one goes."""
    groups = {"weights": weights, "best": best}
    groups |= {f"adam{i}": state for i, state in optimiser.state_dict()["state"].items()}
    path = folder / f"trial{len(history)}.safetensors"
    save_weights({f"{g}/{n}": t.detach() for g, group in groups.items() for n, t in group.items()}, path)
    write_json(folder / "checkpoint.json", {"history": history, "content": fingerprint(path)})
    for old in set(folder.glob("trial*.safetensors")) - {path}:
        old.unlink()


def load(folder: Path | None) -> tuple[History, dict[str, Weights]]:
    """The history and tensors saved, or none if they are missing or damaged."""
    if not folder:
        return [], {}
    try:
        about = read_json(folder / "checkpoint.json")
        path = folder / f"trial{len(about['history'])}.safetensors"
        if fingerprint(path) != about["content"]:
            return [], {}
    except OSError, ValueError, KeyError:
        return [], {}
    groups: dict[str, Weights] = defaultdict(dict)
    for key, tensor in load_file(path).items():
        group, _, name = key.partition("/")
        groups[group][name] = tensor.clone()  # lets go of the file
    return about["history"], dict(groups)


def resume(optimiser: torch.optim.Optimizer, groups: dict[str, Weights]) -> None:
    state = {int(name[4:]): group for name, group in groups.items() if name.startswith("adam")}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
