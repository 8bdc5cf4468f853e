"""Morphological tagging: mix an encoder's layers, compose each word's tokens, and read the words."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..data.treebanks import Sentence, read_treebank, write_tags
from ..engine.batching import Input
from ..engine.encoder import Encoder
from ..engine.hardware import Hardware
from ..engine.inference import infer
from ..engine.kernels import Linear, dropout
from ..engine.pretrained import Pretrained
from ..engine.recurrent import BiLSTM
from ..engine.training import Learner
from ..files import PathLike
from .alignment import Aligned, align
from .composition import COMPOSITIONS, Composition
from .saving import read_model, save_model

SMOOTHING, LAYER_DROPOUT = 0.03, 0.1
TYPICAL_WORDS = 12  # in a sentence; keeps the loss near that of one word


@dataclass(frozen=True)
class Design:
    hidden: int  # of the word LSTM, in each direction
    dropout: float
    tuned: bool  # a path around the word LSTM, scores for single features, and fixed token embeddings
    unknown: float = 0.0  # the share of tokens hidden while the encoder learns


class Example(NamedTuple):
    aligned: Aligned
    targets: list[int]


class Tagger(Learner):
    def __init__(
        self,
        source: Pretrained,
        hardware: Hardware,
        tags: list[str],
        composition: str | type[Composition],
        finetuned: bool,
        design: Design,
    ) -> None:
        super().__init__()
        self.source, self.hardware, self.tags, self.design = source, hardware, tags, design
        self.encoder = Encoder.of(source, hardware, finetuned)
        if design.tuned:
            self.encoder.body.get_input_embeddings().requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.mix = nn.Parameter(torch.zeros(self.encoder.config.num_hidden_layers + 1))
        self.composition = composition if isinstance(composition, str) else f"own {composition.__name__}"
        self.compose = (COMPOSITIONS[composition] if isinstance(composition, str) else composition)(width)
        self.context = BiLSTM(width, design.hidden)
        self.direct = Linear(width, 2 * design.hidden) if design.tuned else None
        self.dense = Linear(2 * design.hidden, 2 * design.hidden)
        self.output = Linear(2 * design.hidden, len(tags))
        if design.tuned:
            sets = [set(tag.split(";")) for tag in tags]
            features = sorted(set.union(*sets))
            self.has = torch.tensor(
                [[float(f in own) for f in features] for own in sets], device=hardware.device
            )
            self.features = Linear(2 * design.hidden, len(features))
        self.to(hardware.device)

    def __repr__(self) -> str:
        regime = "fine-tuned" if self.encoder.trainable else "frozen"
        return f"tagger on {regime} {self.source.name}, {self.composition} composition, {len(self.tags)} tags"

    def layer_weights(self) -> Tensor:
        """The share of each layer, the embeddings first. In training, some are dropped at each step."""
        mix = self.mix * (10 if self.design.tuned else 1)  # so that it learns in few epochs
        return mix.masked_fill(torch.rand_like(mix) < LAYER_DROPOUT * self.training, -1e4).softmax(0)

    def forward(self, sentences: Sequence[Aligned]) -> Tensor:
        """(words, tags)"""

        def drop(x: Tensor) -> Tensor:
            return dropout(x, self.design.dropout, self.training)

        layers = self.encoder(
            [self.hide(w) for sentence in sentences for w in sentence.windows], all_layers=True
        )
        tokens = (self.layer_weights().to(layers.dtype)[None, None].expand(len(layers), 1, -1) @ layers)[:, 0]
        words = drop(self.words(drop(tokens), torch.tensor([n for s in sentences for n in s.pieces])))
        states = self.context(words, [len(sentence.pieces) for sentence in sentences])
        states = states + self.direct(words) if self.direct else states
        states = drop(states + F.gelu(self.dense(drop(states))))
        logits = self.output(states).float()
        return logits + self.features(states) @ self.has.T if self.design.tuned else logits

    def words(self, tokens: Tensor, pieces: Tensor) -> Tensor:
        """Compose together the words that have the same number of tokens."""
        order = pieces.argsort(stable=True)
        sizes, counts = (part.tolist() for part in pieces.unique(return_counts=True))
        by_size = tokens.index_select(
            0, pieces.repeat_interleave(pieces).argsort(stable=True).to(tokens.device)
        )
        groups = by_size.split([size * count for size, count in zip(sizes, counts, strict=True)])
        composed = [
            self.compose(group.unflatten(0, (n, -1))) for group, n in zip(groups, counts, strict=True)
        ]
        if composed[0].shape != (counts[0], tokens.shape[1]):
            raise ValueError(f"a composition returns (words, width), not {tuple(composed[0].shape)}")
        return torch.cat(composed).index_select(0, order.argsort().to(tokens.device))

    def hide(self, window: Input) -> Input:
        if not (self.training and self.design.unknown):
            return window
        ids = torch.tensor(window.ids)
        ids[1:-1].masked_fill_(
            torch.rand(len(window.read)) < self.design.unknown, self.source.tokenizer.unk_token_id
        )
        return Input(tuple(ids.tolist()), window.read)

    def size(self, example: Example) -> int:
        return len(example.targets)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        logits = self([example.aligned for example in examples])
        targets = self.hardware.tensor([t for example in examples for t in example.targets])
        return F.cross_entropy(logits, targets, reduction="sum", label_smoothing=SMOOTHING) / TYPICAL_WORDS

    def tag(self, sentences: Sequence[Any]) -> list[list[str]]:
        """One tag for every word of every sentence."""
        sentences = [getattr(sentence, "words", sentence) for sentence in sentences]
        if any(isinstance(s, str) or not all(isinstance(word, str) for word in s) for s in sentences):
            raise ValueError('give a list of sentences, each a list of words: [["Ev", "geldik"]]')

        def best(batch: list[Aligned]) -> list[list[str]]:
            logits = self(batch)
            if logits.isnan().any():
                raise FloatingPointError("the tagger's scores are NaN")
            chosen = logits.argmax(1).cpu().split([len(sentence.pieces) for sentence in batch])
            return [[self.tags[i] for i in row.tolist()] for row in chosen]

        aligned = align(self.source, [sentence for sentence in sentences if len(sentence)])
        tagged = iter(infer(best, aligned, lambda one: sum(one.pieces) + 2, self.hardware, "tagging"))
        return [next(tagged) if len(sentence) else [] for sentence in sentences]

    def predict(self, sentences: Sequence[Sentence]) -> pd.DataFrame:
        """A row for each word: its `sentence`, its number of `tokens`, its `tag` and the one `predicted`."""
        words = [sentence.words for sentence in sentences]
        columns = zip(sentences, align(self.source, words), self.tag(words), strict=True)
        rows = [
            (number, *row)
            for number, (sentence, aligned, tags) in enumerate(columns)
            for row in zip(sentence.words, aligned.pieces, sentence.tags, tags, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["sentence", "word", "tokens", "tag", "predicted"])
        return table.assign(correct=table.tag == table.predicted)

    def tag_file(self, source: PathLike, target: PathLike, encoding: str = "utf-8") -> None:
        """Copy a CoNLL-U file with predicted tags, leaving all else as it was."""
        tags = self.tag([sentence.words for sentence in read_treebank(source, encoding)])
        write_tags(source, target, tags, ud=any("=" in tag for tag in self.tags), encoding=encoding)

    def save(self, folder: PathLike) -> None:
        """Save what was learned, for `ml.load`. Frozen weights are saved by name and revision."""
        about: dict[str, Any] = {
            "model": "tagger",
            "source": asdict(self.source),
            "design": asdict(self.design),
            "tags": self.tags,
        }
        about |= {"composition": self.composition, "finetuned": self.encoder.trainable}
        buffers = {name: b for name, b in self.named_buffers() if not name.startswith("encoder.")}
        save_model(folder, about, self.snapshot() | buffers, self.history)

    @classmethod
    def load(
        cls, folder: PathLike, hardware: Hardware, composition: type[Composition] | None = None
    ) -> "Tagger":
        about, weights, history = read_model(folder)
        if about["composition"] not in COMPOSITIONS and not composition:
            raise ValueError(f"this tagger has its {about['composition']}: pass that class as composition=")
        parts = (
            about["tags"],
            composition or about["composition"],
            about["finetuned"],
            Design(**about["design"]),
        )
        tagger = cls(Pretrained(**about["source"]), hardware, *parts)
        tagger.load_state_dict(weights, strict=False)
        tagger.history = history
        return tagger.eval()
