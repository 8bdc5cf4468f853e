"""The paper's LSTM: the left context, the right context and the base's letters, each by a BiLSTM."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..data.vectors import read_vectors
from ..engine.encoder import Encoder
from ..engine.inference import infer
from ..engine.recurrent import BiLSTM
from ..engine.training import Recipe
from ..files import PathLike
from .predictor import Predictor

HIDDEN, LAYERS, LETTER_WIDTH, LETTERS = 100, 3, 100, 512


class Example(NamedTuple):
    left: list[int]
    right: list[int]
    letters: list[int]
    target: int


class LSTM(Predictor):
    """Bundles are units, so one that training never saw cannot be predicted. Word vectors stay fixed."""

    name = "lstm"
    recipe = Recipe(rates=[1e-3], epochs=10, batch_size=64, bucket=True)

    def __init__(
        self,
        *shared: Any,
        labels: Sequence[Sequence[str]],
        glove: PathLike | None = None,
        words: Sequence[str] = (),
        vectors: Tensor | None = None,
    ) -> None:
        super().__init__(*shared)
        if glove:
            read = read_vectors(glove)
            words, vectors = (list(read), F.pad(torch.from_numpy(np.array([*read.values()])), (0, 0, 1, 0)))
        self.options = {"labels": labels, "words": words}
        self.labels = {(prefix, suffix): i for i, (prefix, suffix) in enumerate(labels)}
        self.words = {word: i for i, word in enumerate(words, 1)}  # 0 is any other word
        if vectors is None:
            self.table = Encoder.of(self.source, self.hardware, False).body.get_input_embeddings().weight.data
            self.table = self.table.float() / self.table.float().std() * 0.4  # to GloVe's scale
        else:
            self.register_buffer("vectors", vectors)
            self.table = vectors.to(self.hardware.device)
        self.letters = nn.Embedding(LETTERS, LETTER_WIDTH)
        widths = [self.table.shape[1], self.table.shape[1], LETTER_WIDTH]
        self.readers = nn.ModuleList(BiLSTM(width, HIDDEN, LAYERS) for width in widths)
        joined = 6 * HIDDEN
        self.output = nn.Sequential(
            nn.Linear(joined, joined // 4), nn.ReLU(), nn.Dropout(0.2), nn.Linear(joined // 4, len(labels))
        )
        self.to(self.hardware.device)

    def encode(self, texts: list[str]) -> list[list[int]]:
        if not self.words:
            return self.source.encode(texts)
        return [[self.words.get(word, 0) for word in re.findall(r"\w+|\S", text.lower())] for text in texts]

    def examples(self, items: pd.DataFrame, targets: Sequence[int]) -> list[Example]:
        rows = zip(
            self.encode(items.left.tolist()),
            self.encode(items.right.tolist()),
            items.base,
            targets,
            strict=True,
        )
        return [
            Example([0, *left], [*right, 0], [ord(letter) % LETTERS for letter in base], target)
            for left, right, base, target in rows
        ]

    def prepare(self, train: pd.DataFrame, dev: pd.DataFrame) -> list[Example]:
        return self.examples(
            train, [self.labels[affix] for affix in zip(train.prefix, train.suffix, strict=True)]
        )

    def forward(self, examples: Sequence[Example]) -> Tensor:
        summaries = []
        for side, (reader, table) in enumerate(
            zip(self.readers, [self.table, self.table, self.letters.weight], strict=True)
        ):
            sequences: list[Any] = [example[side] for example in examples]
            ids = self.hardware.tensor([i for sequence in sequences for i in sequence])
            summaries.append(reader.ends(F.embedding(ids, table), list(map(len, sequences))))  # type: ignore[operator]
        with torch.autocast(self.table.device.type, enabled=False):
            return self.output(torch.cat(summaries, 1).float())

    def size(self, example: Example) -> int:
        return max(len(example.left), len(example.right))

    def loss(self, examples: Sequence[Example]) -> Tensor:
        targets = self.hardware.tensor([example.target for example in examples])
        return F.cross_entropy(self(examples), targets, reduction="sum")

    def scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        if kind not in self.kinds:
            raise ValueError(f"this LSTM was trained on {', '.join(self.kinds)}, not on {kind}")
        examples = self.examples(items, [0] * len(items))
        logits = torch.stack(infer(lambda batch: self(batch).cpu(), examples, self.size, self.hardware))
        return F.pad(logits, (0, 1), value=-torch.inf)[
            :, [self.labels.get(a, -1) for a in self.affixes[kind]]
        ]
