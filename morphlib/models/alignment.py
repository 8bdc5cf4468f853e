"""Align tokens to words, so that every word has at least one and no sentence is too long."""

from collections.abc import Sequence
from typing import NamedTuple

from ..data.treebanks import Treebank
from ..engine.batching import Input
from ..engine.pretrained import Pretrained

MAX_PIECES = 32  # a longer word keeps its first and last tokens
MAX_LETTERS = 10_000


class Aligned(NamedTuple):
    windows: list[Input]  # the sentence, cut between words where it does not fit the encoder
    pieces: list[int]  # how many tokens each word has


def align(source: Pretrained, sentences: Sequence[Sequence[str]]) -> list[Aligned]:
    """Each word is tokenised alone. One that yields nothing gets the token for unknown text."""
    words = list({word for sentence in sentences for word in sentence})
    half, unknown = MAX_PIECES // 2, [source.unknown]
    texts = [" " + word[:MAX_LETTERS].encode(errors="replace").decode() for word in words]
    tokens = {
        word: (ids[:half] + ids[-half:] if len(ids) > MAX_PIECES else ids) or unknown
        for word, ids in zip(words, source.encode(texts), strict=True)
    }
    aligned = []
    for sentence in sentences:
        windows: list[list[int]] = []
        for word in sentence:
            if not windows or len(windows[-1]) + len(tokens[word]) > source.room:
                windows.append([])
            windows[-1] += tokens[word]
        inputs = [Input(source.wrap(ids), tuple(range(1, len(ids) + 1))) for ids in windows]
        aligned.append(Aligned(inputs, [len(tokens[word]) for word in sentence]))
    return aligned


def describe(treebank: Treebank, source: Pretrained) -> dict[str, object]:
    """The slides' statistics: tokens a word, tags, and the words in each part."""
    parts = {"train": treebank.train, "dev": treebank.dev, "test": treebank.test}
    everything = [sentence for part in parts.values() for sentence in part]
    pieces = [n for one in align(source, [sentence.words for sentence in everything]) for n in one.pieces]
    return {
        "tokens a word": sum(pieces) / len(pieces),
        "tags": len({tag for sentence in everything for tag in sentence.tags}),
        **{name: sum(len(sentence.words) for sentence in part) for name, part in parts.items()},
        "note": treebank.note,
    }
