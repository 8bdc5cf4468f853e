"""Open a pretrained model by name, or a saved one by its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..engine.hardware import Hardware
from ..engine.pretrained import Pretrained
from ..files import PathLike, as_path, read_json
from ..hub import BERT
from ..options import keywords, refuse_unknown
from ..words import Language, choose_affixes, load_language
from .causal import CausalModel
from .generators import TRAINED
from .masked import MaskedModel
from .predictor import Predictor, RandomBaseline
from .saving import ABOUT, read_model
from .tagger import Tagger

MODELS: dict[str, Any] = TRAINED | {model.name: model for model in (MaskedModel, CausalModel, RandomBaseline)}


def load(
    model: PathLike = BERT,
    *,
    affixes: Sequence[str] | None = None,
    language: PathLike | None = None,
    device: str = "auto",
    precision: str = "auto",
    **options: Any,
) -> Any:
    """A masked or causal language model as pretrained, or a model or tagger from its `save` folder.

    affixes: rank only these; they may include ones outside the language's inventory (dis-, -esque).
    options: `segmentation` and `projection` for a masked model; `composition` for a saved tagger.

    >>> load("google-bert/bert-base-uncased", affixes=["ity", "ness"])
    bert on google-bert/bert-base-uncased, for S
    """
    refuse_unknown(options, keywords(load, MaskedModel, Tagger.load))
    hardware = Hardware.choose(device, precision)
    if ((folder := as_path(model)) / ABOUT).exists():
        if affixes or language:
            raise ValueError("a saved model keeps the affixes and the language that it was made with")
        is_tagger = read_json(folder / ABOUT)["model"] == "tagger"
        return (Tagger.load if is_tagger else load_saved)(folder, hardware, **options)
    source, rules = Pretrained.find(model), load_language(language)
    kind = MaskedModel if source.is_masked else CausalModel
    return kind(source, hardware, rules, *choose_affixes(rules, affixes), **options)


def load_saved(folder: PathLike, hardware: Hardware) -> Predictor:
    about, weights, history = read_model(folder)
    buffers = {name: weights[name] for name in ("projection", "vectors") if name in weights}
    shared = Pretrained(**about["source"]), hardware, Language(Path(folder, "language.toml"))
    affixes = about["prefixes"], about["suffixes"], about["kinds"]
    model = MODELS[about["model"]](*shared, *affixes, **about["options"], **buffers)
    model.restore(weights)
    model.history = history
    return model.eval()
