"""How every model is trained, saved and loaded. It is saved as JSON and safetensors, which run no code."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ..engine.checkpoints import Weights, save_weights
from ..engine.hardware import Hardware
from ..engine.pretrained import Pretrained
from ..engine.training import Learner, Recipe, fit
from ..files import PathLike, as_path, atomically, fingerprint, read_json, write_json

ABOUT, WEIGHTS = "morphlib.json", "weights.safetensors"


class Model(Learner):
    """A subclass is made from its source, its hardware, and the keywords that `settings` gives."""

    name = ""
    recipe: Recipe

    def __init__(self, source: Pretrained, hardware: Hardware) -> None:
        super().__init__()
        self.source, self.hardware = source, hardware

    def settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def prepare(self, train: Any, dev: Any) -> Sequence[Any]:
        """The examples to train on."""
        raise NotImplementedError

    def predict(self, data: Any) -> pd.DataFrame:
        raise NotImplementedError

    def stored(self) -> Weights:
        """What was learned. Frozen weights are saved by name and revision."""
        buffers = {n: b for n, b in self.named_buffers() if not n.startswith(("encoder.", "transform."))}
        return {name: tensor.detach() for name, tensor in (self.learned() | buffers).items()}

    def save(self, folder: PathLike) -> None:
        """Save the model in a folder, for `ml.load`."""
        about = {"model": self.name, "source": asdict(self.source), **self.settings()}
        with atomically(as_path(folder) / WEIGHTS) as draft:
            save_weights({name: tensor.cpu() for name, tensor in self.stored().items()}, draft)
            about |= {"history": self.history.to_dict("list"), "weights": fingerprint(draft)}
            write_json(as_path(folder) / ABOUT, about)

    @classmethod
    def load(cls, folder: PathLike, hardware: Hardware, **given: Any) -> Self:
        """Open a saved model. `given` holds what JSON cannot, such as a class."""
        folder = as_path(folder)
        about = read_json(folder / ABOUT)
        try:
            if fingerprint(folder / WEIGHTS) != about.pop("weights"):
                raise SafetensorError("it is not the file that was saved")
            weights = load_file(folder / WEIGHTS)
        except SafetensorError as error:
            raise ValueError(f"{folder / WEIGHTS} is damaged: {error}") from None
        source, history = Pretrained.recall(**about.pop("source"), saved=folder), about.pop("history")
        del about["model"]
        model = cls.rebuild(source, hardware, about, folder, weights, **given)
        expected, found = ({(n, t.shape) for n, t in each.items()} for each in (model.stored(), weights))
        if odd := expected ^ found:
            raise ValueError(f"the weights in {folder} do not fit a {model!r}: {min(odd)[0]} differs")
        model.load_state_dict(weights, strict=False)  # the rest are frozen
        model.history = pd.DataFrame(history)
        return model.eval()

    @classmethod
    def rebuild(
        cls, source: Pretrained, hardware: Hardware, settings: dict[str, Any], folder: Path, weights: Weights
    ) -> Self:
        return cls(source, hardware, **settings)


def train_model(
    build: Callable[[Pretrained, Hardware], Model],
    train: Any,
    dev: Any,
    metric: Callable[[pd.DataFrame], float],
    model: PathLike,
    *,
    rates: float | Sequence[float] | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    bucket: bool | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    work: PathLike | None = None,
) -> Any:
    """Build a model on a pretrained one, and keep the weights with the best `metric` on dev."""
    torch.manual_seed(seed)
    made = build(Pretrained.find(model), Hardware.choose(device, precision, training=True))
    recipe = made.recipe.but(rates=rates, epochs=epochs, batch_size=batch_size, bucket=bucket)
    fit(made, made.prepare(train, dev), lambda: metric(made.predict(dev)), recipe, seed, work)
    return made
