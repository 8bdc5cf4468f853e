"""Run a masked language model's encoder, and return its states at the positions asked for."""

from collections.abc import Sequence
from functools import lru_cache, partial
from tempfile import SpooledTemporaryFile
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from .batching import Input, pack
from .graphs import Graphs
from .hardware import Hardware
from .head import Head
from .inference import infer
from .kernels import accelerate, dropout
from .pretrained import Pretrained

PACKABLE = ("bert", "roberta", "xlm-roberta")
IN_MEMORY = 1 << 30  # bytes of remembered states; more go to a temporary file


class Encoder(nn.Module):
    """A pretrained encoder. A frozen one has no dropout, so its states can be remembered."""

    def __init__(self, source: Pretrained, hardware: Hardware, trainable: bool = False) -> None:
        super().__init__()
        if not source.is_masked:
            raise ValueError(f"this needs a masked language model such as BERT, and {source.name} is causal")
        self.source, self.hardware, self.trainable = source, hardware, trainable
        model = source.weights(torch.float32 if trainable else hardware.dtype)
        self.body, self.config = model.base_model, model.config
        self.head = Head(model)
        self.body.requires_grad_(trainable)
        self.packs = self.config.model_type in PACKABLE
        self.graphs: Graphs | None = None
        self._places: dict[tuple[Input, bool], tuple[int, torch.Size]] = {}
        accelerate(self.to(hardware.device).eval())

    @staticmethod
    def of(source: Pretrained, hardware: Hardware, trainable: bool) -> Encoder:
        """A new encoder to train, or the frozen one that all models of a source share."""
        return (
            Encoder(source, hardware, True) if trainable else frozen_encoder(source, hardware.for_scoring())
        )

    def train(self, mode: bool = True) -> Encoder:
        return super().train(mode and self.trainable)

    def forward(self, inputs: Sequence[Input], all_layers: bool = False) -> Tensor:
        """(positions read, width), or with `all_layers` (positions read, layers + 1, width)."""
        if all((one, all_layers) in self._places for one in inputs):
            return self._recall(inputs, all_layers)
        with torch.set_grad_enabled(self.trainable and torch.is_grad_enabled()):
            states = (self._packed if self.packs else self._padded)(inputs, all_layers)
        return states.to(self.hardware.dtype) if all_layers else states.float()

    def _padded(self, inputs: Sequence[Input], all_layers: bool) -> Tensor:
        rows = [torch.tensor(one.ids, device=self.hardware.device) for one in inputs]
        ids = pad_sequence(rows, batch_first=True, padding_value=self.source.special("pad", "eos"))
        mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        output = self.body(input_ids=ids, attention_mask=mask, output_hidden_states=all_layers)
        states = torch.stack(output.hidden_states, 2) if all_layers else output.last_hidden_state
        return torch.cat([states[row, list(one.read)] for row, one in enumerate(inputs)])

    def _packed(self, inputs: Sequence[Input], all_layers: bool) -> Tensor:
        graphs = self.graphs if self.training and torch.is_grad_enabled() else None
        packed = pack(inputs, self.config.pad_token_id, fixed=bool(graphs))
        ids, positions, owners, read = map(self.hardware.tensor, packed)
        first = getattr(self.body.embeddings, "padding_idx", -1) + 1  # RoBERTa counts from 2
        hidden = self.body.embeddings(ids, position_ids=positions + first, token_type_ids=ids * 0)
        mask = (owners[:, :, None] == owners[:, None, :])[:, None]  # (rows, 1, width, width)
        if graphs:
            everywhere = partial(self.layers, read=None, all_layers=all_layers)
            return graphs(everywhere, hidden, mask).index_select(0, read)
        return self.layers(hidden, mask, read, all_layers)

    def layers(
        self, hidden: Tensor, mask: Tensor, read: Tensor | None, all_layers: bool, compiled: bool = False
    ) -> Tensor:
        """The model's own layers on packed rows. The last one works on the positions read alone."""
        earlier, layers = [], self.body.encoder.layer
        step = torch.compile(through, dynamic=True, fullgraph=True) if compiled else through
        for layer in layers:
            if all_layers:
                earlier.append(pick(hidden, read))
            hidden = step(layer, hidden, mask, read if layer is layers[-1] else None)
        hidden = hidden.flatten(0, -2)
        return torch.stack([*earlier, hidden], 1) if all_layers else hidden

    def remember(self, inputs: Sequence[Input], all_layers: bool = False) -> None:
        """If frozen, encode these inputs once, in place of any remembered before."""
        if self.trainable or all((one, all_layers) in self._places for one in inputs):
            return
        self._places, self._states = {}, SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        places = {}

        def write(batch: list[Input]) -> list[Input]:
            states = self(batch, all_layers).cpu()
            for one, own in zip(batch, states.split([len(one.read) for one in batch]), strict=True):
                places[one, all_layers] = self._states.tell(), own.shape
                self._states.write(own.view(torch.uint8).numpy().data)
            return batch

        infer(write, list(dict.fromkeys(inputs)), lambda one: len(one.ids), self.hardware, "encoding")
        self._places = places

    def _recall(self, inputs: Sequence[Input], all_layers: bool) -> Tensor:
        places = [self._places[one, all_layers] for one in inputs]
        counts, dtype = ([shape[0] for _, shape in places], self.hardware.dtype if all_layers else None)
        states = torch.empty(sum(counts), *places[0][1][1:], dtype=dtype)
        for (start, _), own in zip(places, states.view(torch.uint8).split(counts), strict=True):
            self._states.seek(start)
            self._states.readinto(own.numpy().data)
        return self.hardware.tensor(states)


frozen_encoder = lru_cache(maxsize=2)(Encoder)


def pick(states: Tensor, read: Tensor | None) -> Tensor:
    return states.flatten(0, 1) if read is None else states.flatten(0, 1).index_select(0, read)


def through(layer: Any, hidden: Tensor, mask: Tensor, read: Tensor | None) -> Tensor:
    def add(output: Any, update: Tensor, residual: Tensor) -> Tensor:
        update = dropout(output.dense(update), output.dropout.p, layer.training)
        return output.LayerNorm(residual + update)

    attended = attend(layer.attention.self, hidden, mask, layer.training)
    if read is not None:
        hidden, attended = pick(hidden, read), pick(attended, read)
    hidden = add(layer.attention.output, attended, hidden)
    return add(layer.output, layer.intermediate(hidden), hidden)


def attend(attention: Any, hidden: Tensor, mask: Tensor, training: bool) -> Tensor:
    if torch.is_autocast_enabled(hidden.device.type):
        hidden = hidden.bfloat16()  # once, for all three
    query, key, value = (
        part(hidden).unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
        for part in (attention.query, attention.key, attention.value)
    )  # (rows, heads, width, size)
    rate = attention.dropout.p if training else 0.0
    if rate and hidden.is_cpu:  # torch's fused CPU kernel has no dropout
        scores = (query * query.shape[-1] ** -0.5 @ key.mT).masked_fill_(~mask, -torch.inf)
        mixed = dropout(scores.softmax(-1), rate, training) @ value
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, mask, rate)
    return mixed.transpose(1, 2).flatten(2)
