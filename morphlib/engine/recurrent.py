"""A bidirectional LSTM over sequences of different lengths, with little padding."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from .hardware import send


class BiLSTM(nn.Module):
    """Padding never reaches a real position, in either direction.

    A CPU's fused kernel takes no packed sequences, so there the batch is cut into groups of similar
    length, and each direction reads its own right-padded copy.
    """

    def __init__(self, width: int, hidden: int, layers: int = 1) -> None:
        super().__init__()
        widths = [width] + [2 * hidden] * (layers - 1)
        self.ahead, self.back = (nn.ModuleList(nn.LSTM(w, hidden) for w in widths) for _ in "12")

    def forward(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        """From the sequences laid end to end, (tokens, width), to their states, (tokens, 2 × hidden)."""
        if not vectors.is_cpu and torch.is_autocast_enabled(vectors.device.type):
            with torch.autocast(vectors.device.type, enabled=False):  # cuDNN may take fp16, which underflows
                return self(vectors.float(), lengths)
        spans = torch.arange(len(vectors)).split(list(lengths))
        groups = similar_lengths(spans) if vectors.is_cpu else [list(spans)]
        outputs, places = [], []
        for group in groups:
            place = send(pad_sequence(group, padding_value=-1), vectors.device)  # (steps, sequences)
            real = place >= 0
            steps = torch.arange(len(place), device=place.device)[:, None]
            mirror = torch.where(real, real.sum(0) - 1 - steps, steps) * len(group)
            mirror = (mirror + torch.arange(len(group), device=place.device)).flatten()
            states = vectors.index_select(0, place.clamp(min=0).flatten())
            for ahead, back in zip(self.ahead, self.back, strict=True):
                forwards = ahead(states.unflatten(0, place.shape))[0].flatten(0, 1)
                backwards = back(states.index_select(0, mirror).unflatten(0, place.shape))[0].flatten(0, 1)
                states = torch.cat([forwards, backwards.index_select(0, mirror)], 1)
            outputs.append(states)
            places.append(torch.where(real, place, len(vectors)).flatten())
        return torch.cat(outputs).index_select(0, torch.cat(places).argsort()[: len(vectors)])

    def ends(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        """Each direction's state once it has read a whole sequence: (sequences, 2 × hidden)."""
        forwards, backwards = self(vectors, lengths).chunk(2, 1)
        sizes = send(lengths, vectors.device)
        ends = sizes.cumsum(0)
        return torch.cat([forwards.index_select(0, ends - 1), backwards.index_select(0, ends - sizes)], 1)


def similar_lengths(spans: Sequence[Tensor]) -> list[list[Tensor]]:
    """Cut a batch in two, by length, wherever that saves more than a further call costs."""
    spans = sorted(spans, key=len, reverse=True)
    saved = [(len(spans[0]) - len(span)) * (len(spans) - i) - 8 * len(span) for i, span in enumerate(spans)]
    cut = saved.index(max(saved))
    return [spans] if saved[cut] < 200 else similar_lengths(spans[:cut]) + similar_lengths(spans[cut:])
