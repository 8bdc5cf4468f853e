"""Open a pretrained model by name, or a saved one by its folder."""

from collections.abc import Sequence
from typing import Any

from ..engine.hardware import Hardware
from ..engine.pretrained import Pretrained
from ..files import PathLike, as_path, read_json
from ..hub import BERT
from ..options import keywords, refuse_unknown
from ..words import choose_affixes, load_language
from .generators import TRAINED
from .masked import MaskedModel
from .model import ABOUT
from .predictor import RandomBaseline
from .spelt import CausalModel
from .tagger import Tagger
from .wellformedness import Judge

OTHERS = (MaskedModel, CausalModel, RandomBaseline, Tagger, Judge)
MODELS: dict[str, Any] = TRAINED | {model.name: model for model in OTHERS}


def load(
    model: PathLike = BERT,
    *,
    affixes: Sequence[str] | None = None,
    language: PathLike | None = None,
    device: str = "auto",
    precision: str = "auto",
    **options: Any,
) -> Any:
    """A masked or causal language model as pretrained, or any model from its `save` folder.

    model: a folder, or a name on the hub; name@revision gives a branch, a tag or a commit.
    affixes: rank only these; they may include ones outside the language's inventory (dis-, -esque).
    options: `segmentation` and `projection` for a masked model; `composition` for a saved tagger.

    >>> load("google-bert/bert-base-uncased", affixes=["ity", "ness"])
    bert on google-bert/bert-base-uncased, for S
    """
    hardware = Hardware.choose(device, precision)
    if ((folder := as_path(model)) / ABOUT).exists():
        if affixes or language:
            raise ValueError("a saved model keeps the affixes and the language that it was made with")
        saved = MODELS[read_json(folder / ABOUT)["model"]]
        refuse_unknown(options, keywords(load) + (["composition"] if saved is Tagger else []))
        return saved.load(folder, hardware, **options)
    source, rules = Pretrained.find(model), load_language(language)
    kind = MaskedModel if source.is_masked else CausalModel
    refuse_unknown(options, keywords(load, kind))
    return kind(source, hardware, rules, *choose_affixes(rules, affixes), **options)
