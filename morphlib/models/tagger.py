"""Morphological tagging: mix an encoder's layers, compose each word's tokens, and read the words."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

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
from ..engine.training import Recipe
from ..files import PathLike
from ..hub import XLMR
from ..options import keywords, refuse_unknown
from .alignment import Aligned, align
from .composition import COMPOSITIONS, Composition
from .model import Model, train_model

SMOOTHING, LAYER_DROPOUT = 0.03, 0.1
TYPICAL_WORDS = 12  # in a sentence; keeps the loss near that of one word


class Design(NamedTuple):
    hidden: int  # of the word LSTM, in each direction
    dropout: float
    tuned: bool  # a path around the word LSTM, scores for single features, and fixed token embeddings
    unknown: float = 0.0  # the share of tokens hidden while the encoder learns


PAPER = Recipe([1e-3], 15, 32, "restarts", encoder_rate=1e-6, frozen_epochs=1, weight_decay=0.05, clip=5)
TUNED = Recipe([2e-3], 15, 32, "linear", encoder_rate=5e-5, weight_decay=0.05, bucket=True)
RECIPES = {
    ("paper", "frozen"): (PAPER, Design(768, 0.5, tuned=False)),
    ("paper", "finetuned"): (PAPER.but(batch_size=4), Design(768, 0.5, tuned=False)),
    ("tuned", "frozen"): (TUNED, Design(256, 0.3, tuned=True)),
    ("tuned", "finetuned"): (TUNED.but(rates=1.5e-3, clip=5), Design(256, 0.35, tuned=True, unknown=0.05)),
}


class Example(NamedTuple):
    aligned: Aligned
    targets: list[int]


class Tagger(Model):
    name = "tagger"

    def __init__(
        self,
        source: Pretrained,
        hardware: Hardware,
        tags: list[str],
        composition: str | type[Composition],
        finetuned: bool,
        design: dict[str, Any],
    ) -> None:
        super().__init__(source, hardware)
        if isinstance(composition, str) and composition.startswith("own "):
            raise ValueError(f"this tagger has its {composition}: pass that class as composition=")
        self.tags, self.design = tags, Design(**design)
        self.encoder = Encoder.of(source, hardware, finetuned)
        if self.design.tuned:
            self.encoder.body.get_input_embeddings().requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.mix = nn.Parameter(torch.zeros(self.encoder.config.num_hidden_layers + 1))
        self.composition = composition if isinstance(composition, str) else f"own {composition.__name__}"
        self.compose = (COMPOSITIONS[composition] if isinstance(composition, str) else composition)(width)
        hidden = self.design.hidden
        self.context = BiLSTM(width, hidden)
        self.direct = Linear(width, 2 * hidden) if self.design.tuned else None
        self.dense = Linear(2 * hidden, 2 * hidden)
        self.output = Linear(2 * hidden, len(tags))
        if self.design.tuned:
            sets = [set(tag.split(";")) for tag in tags]
            features = sorted(set.union(*sets))
            self.has = torch.tensor(
                [[float(f in own) for f in features] for own in sets], device=hardware.device
            )
            self.features = Linear(2 * hidden, len(features))
        self.to(hardware.device)

    def __repr__(self) -> str:
        regime = "fine-tuned" if self.encoder.trainable else "frozen"
        return f"tagger on {regime} {self.source.name}, {self.composition} composition, {len(self.tags)} tags"

    def layer_weights(self) -> Tensor:
        """The share of each layer, the embeddings first. In training, some are dropped at each step."""
        mix = self.mix * (10 if self.design.tuned else 1)  # so that it learns in few epochs
        if self.training:
            mix = mix.masked_fill(torch.rand_like(mix) < LAYER_DROPOUT, -1e4)
        return mix.softmax(0)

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
            0, self.hardware.tensor(pieces.repeat_interleave(pieces).argsort(stable=True))
        )
        groups = by_size.split([size * count for size, count in zip(sizes, counts, strict=True)])
        composed = [
            self.compose(group.unflatten(0, (n, -1))) for group, n in zip(groups, counts, strict=True)
        ]
        if composed[0].shape != (counts[0], tokens.shape[1]):
            raise ValueError(f"a composition returns (words, width), not {tuple(composed[0].shape)}")
        return torch.cat(composed).index_select(0, self.hardware.tensor(order.argsort()))

    def hide(self, window: Input) -> Input:
        if not (self.training and self.design.unknown):
            return window
        ids = torch.tensor(window.ids)
        ids[1:-1].masked_fill_(torch.rand(len(window.read)) < self.design.unknown, self.source.unknown)
        return Input(tuple(ids.tolist()), window.read)

    def prepare(self, train: Sequence[Sentence], dev: Sequence[Sentence]) -> list[Example]:
        aligned = align(self.source, [sentence.words for sentence in (*train, *dev)])
        self.encoder.remember([window for one in aligned for window in one.windows], all_layers=True)
        numbers = {tag: number for number, tag in enumerate(self.tags)}
        return [Example(a, [numbers[tag] for tag in s.tags]) for a, s in zip(aligned, train, strict=False)]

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

    def settings(self) -> dict[str, Any]:
        settings = {"tags": self.tags, "composition": self.composition, "design": self.design._asdict()}
        return settings | {"finetuned": self.encoder.trainable}

    @classmethod
    def rebuild(
        cls,
        source: Pretrained,
        hardware: Hardware,
        settings: dict[str, Any],
        *_: Any,
        composition: Any = None,
    ) -> Self:
        trained = settings["composition"]
        tagger = cls(source, hardware, **{**settings, "composition": composition or trained})
        if tagger.composition != trained:
            raise ValueError(f"this tagger's composition is {trained}, not {tagger.composition}")
        return tagger


def train_tagger(
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    composition: str | type[Composition] = "rnn",
    regime: str = "frozen",
    recipe: str = "tuned",
    *,
    model: PathLike = XLMR,
    **options: Any,
) -> Tagger:
    """Train a tagger, "frozen" or "finetuned", and keep the epoch that is most accurate on dev.

    composition: first, sum, mean, rnn, last, max, attention, first+relu, sum+relu, mean+relu, or
    a subclass of Composition. recipe: "tuned", or "paper" for the slides' own.
    options: `rates`, `epochs`, `batch_size`, `bucket`, `seed`, `device`, `precision` and `work`.

    >>> sentences = [Sentence(["Evler", "geldi"], ["N;PL", "PST;V"])]
    >>> train_tagger(sentences, sentences, epochs=10).tag([["Evler", "geldi"]])
    [['N;PL', 'PST;V']]
    """
    refuse_unknown(options, keywords(train_tagger, train_model))
    composition = composition.lower() if isinstance(composition, str) else composition
    if isinstance(composition, str) and composition not in COMPOSITIONS:
        raise ValueError(f"composition is one of {', '.join(COMPOSITIONS)}, not {composition!r}")
    regime = regime.lower().replace("-", "")
    if (recipe, regime) not in RECIPES:
        raise ValueError(
            f"recipe is tuned or paper and regime frozen or finetuned, not {recipe!r} and {regime!r}"
        )
    if not all(
        isinstance(part, Sequence) and all(isinstance(s, Sentence) for s in part) for part in (train, dev)
    ):
        raise ValueError("train and dev are lists of sentences, as ml.read_treebank gives")
    train = [sentence for sentence in train if sentence.words]
    if not train or not dev:
        raise ValueError(f"too few sentences to train on: {len(train)} in train and {len(dev)} in dev")
    steps, design = RECIPES[recipe, regime]
    tags = sorted({tag for sentence in train for tag in sentence.tags})

    def build(source: Pretrained, hardware: Hardware) -> Tagger:
        tagger = Tagger(source, hardware, tags, composition, regime == "finetuned", design._asdict())
        tagger.recipe = steps
        return tagger

    return train_model(build, train, dev, lambda tagged: tagged.correct.mean(), model, **options)
