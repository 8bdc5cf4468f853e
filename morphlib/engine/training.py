"""The one training loop, with its search over learning rates and epochs."""

import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from ..files import PathLike
from ..progress import Bar
from . import checkpoints
from .batching import random_batches
from .checkpoints import Weights
from .encoder import Encoder
from .graphs import Graphs
from .hardware import Hardware, Heap, first_line, is_out_of_memory
from .kernels import lasting_gradients

CPU_TOKENS = 768  # at a time through an encoder that learns
WORTH_RECORDING, WORTH_COMPILING = 100, 20_000  # steps
SAVING = 0.05  # the most of its time that a search spends on checkpoints


@dataclass(frozen=True)
class Recipe:
    """How to train. Every epoch at every rate is a trial, and the best on dev is kept."""

    rates: Sequence[float]
    epochs: int
    batch_size: int
    schedule: str = "constant"  # or "linear", after a warm-up; or "restarts", a cosine an epoch
    encoder_rate: float | None = None  # if it differs from the head's
    frozen_epochs: int = 0  # before the encoder starts to learn
    weight_decay: float = 0.0
    clip: float | None = None
    bucket: bool = False  # batches of similar lengths, in place of random ones

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size) < 1 or min(self.rates, default=0) <= 0:
            raise ValueError("epochs, batch_size and every learning rate must be above 0")

    def but(self, **changes: Any) -> Recipe:
        """This recipe with the changes that are not None."""
        if isinstance(changes.get("rates"), float | int | str):
            changes["rates"] = [float(changes["rates"])]
        return replace(self, **{name: value for name, value in changes.items() if value is not None})

    def factor(self, epochs_done: float) -> float:
        if self.schedule == "linear":
            return min(epochs_done / self.epochs / 0.06, (1 - epochs_done / self.epochs) / 0.94)
        return (1 + math.cos(math.pi * (epochs_done % 1))) / 2 if self.schedule == "restarts" else 1.0


class Learner(nn.Module):
    """What the loop needs of a model."""

    hardware: Hardware
    encoder: Encoder  # if it has one
    history = pd.DataFrame(columns=["rate", "epoch", "loss", "dev", "seconds"])

    def loss(self, examples: Sequence[Any]) -> Tensor:
        """Summed over the examples, so that the parts of a batch add up to the whole."""
        raise NotImplementedError

    def size(self, example: Any) -> int:
        raise NotImplementedError

    def draw(self, examples: Sequence[Any], random: Random) -> Sequence[Any]:
        """The examples of one epoch."""
        return examples

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.named_parameters() if p.requires_grad}

    def snapshot(self) -> Weights:
        return {name: p.detach().to("cpu", copy=True) for name, p in self.learned().items()}

    def restore(self, weights: Weights) -> None:
        with torch.no_grad():
            for name, parameter in self.learned().items():
                parameter.copy_(weights[name])


def fit(
    model: Learner,
    examples: Sequence[Any],
    score_dev: Callable[[], float],
    recipe: Recipe,
    seed: int,
    work: PathLike | None = None,
) -> None:
    """Leave `model` with its best weights and its `history`. With `work`, go on after interruption."""
    work = Path(work) if work else None
    initial = model.snapshot() if recipe.rates[1:] else {}
    history, saved = checkpoints.load(work)
    best = saved.pop("best", {})
    trials = [(rate, epoch) for rate in recipe.rates for epoch in range(recipe.epochs)]
    record_if_worthwhile(model, len(trials) * len(examples) // recipe.batch_size)
    next_save = 0.0
    with Bar("training", len(trials), len(history)) as bar:
        for rate, epoch in trials[len(history) :]:
            if epoch == 0 or saved:
                optimiser = optimiser_for(model, rate, recipe)
                if epoch:
                    model.restore(saved["weights"])
                    checkpoints.resume(optimiser, saved)
                elif history:
                    model.restore(initial)
                saved = {}
            start, loss, dev = time.perf_counter(), math.nan, math.nan
            if epoch == 0 or not math.isnan(history[-1]["dev"]):  # a diverged run stays failed
                with lasting_gradients(model):
                    loss = run_epoch(model, optimiser, examples, recipe, epoch, seed, bar)
                dev = score_or_nan(score_dev) if math.isfinite(loss) else math.nan
            if dev > max((t["dev"] for t in history if not math.isnan(t["dev"])), default=-math.inf):
                best = model.snapshot()
            seconds = time.perf_counter() - start
            history.append({"rate": rate, "epoch": epoch + 1, "loss": loss, "dev": dev, "seconds": seconds})
            bar.set_postfix(dev=f"{dev:.3f}", refresh=False)
            if work and len(history) < len(trials) and (start := time.perf_counter()) >= next_save:
                checkpoints.save(work, history, dict(model.learned()), best, optimiser)
                next_save = start + (time.perf_counter() - start) / SAVING
    if hasattr(model, "encoder"):
        model.encoder.graphs = None
    if not best:
        raise FloatingPointError(f"training diverged at every rate in {list(recipe.rates)}")
    model.restore(best)
    model.eval()
    model.history = pd.DataFrame(history)


def run_epoch(
    model: Learner,
    optimiser: torch.optim.Optimizer,
    examples: Sequence[Any],
    recipe: Recipe,
    epoch: int,
    seed: int,
    bar: Bar,
) -> float:
    """One pass, whose randomness depends on the seed and the epoch alone. Returns the mean loss."""
    random = Random(f"{seed} {epoch}")
    torch.manual_seed(random.getrandbits(63))
    examples = model.draw(examples, random)
    batches = random_batches(list(map(model.size, examples)), recipe.batch_size, random, recipe.bucket)
    head, encoder = optimiser.param_groups
    total, parts = torch.zeros((), device=model.hardware.device), 1
    model.train()
    for step, batch in enumerate(batches):
        for group in head, encoder:
            group["lr"] = group["peak"] * recipe.factor(epoch + (step + 0.5) / len(batches))
        if epoch < recipe.frozen_epochs:
            encoder["lr"] = 0.0
        chosen = [examples[i] for i in batch]
        if encoder["params"] and model.hardware.device == "cpu":  # a CPU gives no out-of-memory error
            parts = math.ceil(sum(map(model.size, chosen)) / CPU_TOKENS)
        loss, parts = backward(model, chosen, parts)
        if recipe.clip:
            nn.utils.clip_grad_norm_(head["params"] + encoder["params"], recipe.clip)
        optimiser.step()
        optimiser.zero_grad(set_to_none=model.hardware.device != "cpu")
        total += loss
        Heap.tidy()
        bar.update(1 / len(batches))
    model.eval()
    return total.item() / len(batches)


def backward(model: Learner, batch: Sequence[Any], parts: int) -> tuple[Tensor, int]:
    """The gradient of a batch's mean loss, in as many parts as memory demands, from graphs if they work."""
    while True:
        try:
            losses = []
            for part in range(min(parts, len(batch))):
                with model.hardware.autocast():
                    loss = model.loss(batch[part::parts]) / len(batch)
                loss.backward()
                losses.append(loss.detach())
            return torch.stack(losses).sum(), parts
        except Exception as error:
            if graphs := hasattr(model, "encoder") and model.encoder.graphs:  # they cannot take parts
                model.encoder.graphs = Graphs(graphs.module) if graphs.compiled else None
                lost = "torch.compile" if graphs.compiled else "CUDA graphs"
                warnings.warn(f"training goes on without {lost}: {first_line(error)}", stacklevel=1)
            elif is_out_of_memory(error) and parts < len(batch):
                parts *= 2
            else:
                raise
        model.zero_grad(set_to_none=model.hardware.device != "cpu")


def optimiser_for(model: Learner, rate: float, recipe: Recipe) -> torch.optim.Optimizer:
    named = model.learned().items()
    head, encoder = ([p for n, p in named if n.startswith("encoder.") == side] for side in (False, True))
    groups = [{"params": head, "peak": rate}, {"params": encoder, "peak": recipe.encoder_rate or rate}]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def record_if_worthwhile(model: Learner, steps: int) -> None:
    on_modern_gpu = model.hardware.device.startswith("cuda") and model.hardware.precision != "fp32"
    learns = hasattr(model, "encoder") and model.encoder.trainable
    if on_modern_gpu and learns and model.encoder.packs and steps >= WORTH_RECORDING:
        model.encoder.graphs = Graphs(model.encoder.body.encoder, compiled=steps >= WORTH_COMPILING)


def score_or_nan(score: Callable[[], float]) -> float:
    try:
        return float(score())
    except FloatingPointError:
        return math.nan
