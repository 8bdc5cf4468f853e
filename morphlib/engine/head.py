"""A masked language model's head, whatever its architecture, apart from its encoder."""

import copy
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Head(nn.Module):
    """`transform` runs up to the vocabulary's rows, so that only those that are read need be computed.

    Where the rows are not a layer of their own (MobileBERT), it runs on to all the logits.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        name = next(name for name, part in model.named_modules() if part is model.get_output_embeddings())
        embeddings = getattr(model.base_model, "embeddings", None)  # DeBERTa's head reads them itself
        model.set_submodule(model.base_model_prefix, Given(embeddings))
        if model.dtype != torch.float32:  # scores keep their precision
            model = copy.deepcopy(model).float()
        self.transform = Transform(model)
        self.vocabulary = model.get_submodule(name)
        probe = torch.randn(2, model.config.hidden_size, generator=torch.Generator().manual_seed(0))
        expected = self.transform(probe)
        self.size = expected.shape[1]
        model.set_submodule(name, nn.Identity())
        try:
            separable = self.logits(self.transform(probe)).allclose(expected, atol=1e-3)
        except AttributeError, RuntimeError:
            separable = False
        if separable:
            model.base_model.embeddings = None
        else:
            model.set_submodule(name, self.vocabulary)
            self.vocabulary = None

    def logits(self, transformed: Tensor) -> Tensor:
        with torch.autocast(transformed.device.type, enabled=False):
            return transformed if self.vocabulary is None else self.vocabulary(transformed)

    def rows(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The weights and the biases that give these tokens' logits."""
        if self.vocabulary is None:
            weight, bias = F.one_hot(ids, self.size).float(), None
        else:
            weight, bias = self.vocabulary.weight[ids], self.vocabulary.bias
        return weight, torch.zeros_like(weight[..., 0]) if bias is None else bias[ids]


class Transform(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, states: Tensor) -> Tensor:
        with torch.autocast(states.device.type, enabled=False):
            return self.model(inputs_embeds=states[None]).logits[0]


class Given(nn.Module):
    """Stands in for an encoder whose output is already known."""

    def __init__(self, embeddings: nn.Module | None) -> None:
        super().__init__()
        self.embeddings = embeddings

    def forward(self, *_: Any, inputs_embeds: Tensor, **__: Any) -> Any:
        from transformers.modeling_outputs import BaseModelOutput

        return BaseModelOutput(last_hidden_state=inputs_embeds)  # type: ignore[arg-type]
