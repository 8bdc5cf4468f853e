"""Write an item as the tokens that a masked language model reads."""

from collections.abc import Callable
from functools import cached_property

import pandas as pd

from ..engine.batching import Input
from ..engine.pretrained import Pretrained

SEGMENTATIONS = ("HYP", "INIT", "TOK", "PROJ")
MAX_WORD = 64  # tokens


class Cloze:
    """`[MASK] - base [MASK]` between an item's contexts. The segmentation decides how the base
    follows a prefix: after a hyphen (HYP), as a new word (INIT), in word-internal tokens (TOK), or
    as a word-internal vector (PROJ), which has the id of the base plus the size of the vocabulary.
    """

    def __init__(
        self, source: Pretrained, segmentation: str = "HYP", stem: Callable[[str], str] = str
    ) -> None:
        """stem: gives the form of a base before a suffix, such as entwickel for entwickeln."""
        self.source, self.segmentation, self.stem = source, segmentation.upper(), stem
        self.mask = source.special("mask")
        if self.segmentation not in SEGMENTATIONS:
            raise ValueError(f"segmentation is one of {', '.join(SEGMENTATIONS)}, not {segmentation!r}")
        if self.segmentation == "PROJ" and "##s" not in self.vocabulary:
            raise ValueError(f"PROJ needs a WordPiece model such as BERT, and {source.name} is not one")

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        return self.source.tokenizer.get_vocab()

    @cached_property
    def hyphen(self) -> list[int]:
        return self.source.after(" a", ["-"])[0]

    def initial(self, words: list[str]) -> list[list[int]]:
        """Each word's tokens at the start of a word."""
        return self.source.encode([f" {word}" for word in words])

    def internal(self, word: str) -> list[int]:
        """A word's tokens inside another word, each as long as it can be."""
        mark = "##" if "##s" in self.vocabulary else ""
        word = "".join(token for token, _, _ in self.source.spans(word)).replace("##", "") if mark else word
        ids = []
        while word:
            size = next((n for n in range(len(word), 0, -1) if mark + word[:n] in self.vocabulary), 0)
            ids.append(self.vocabulary[mark + word[:size]] if size else self.source.unknown)
            word = word[size or 1 :]
        return ids

    def bases(self, bases: list[str], prefixed: bool) -> list[list[int]]:
        if prefixed and self.segmentation == "HYP":
            return [self.hyphen + ids for ids in self.source.after(" a-", bases)]
        if prefixed and self.segmentation == "TOK":
            return list(map(self.internal, bases))
        encoded = self.initial(bases)
        if prefixed and self.segmentation == "PROJ":
            for base, ids in zip(bases, encoded, strict=True):
                ids[0] = self.vocabulary.get(f"##{base}", ids[0] + len(self.vocabulary))
        return encoded

    def inputs(self, items: pd.DataFrame, before: int, after: int) -> list[Input]:
        """Inputs with so many masks before and after the base, read at the masks."""
        bases = self.bases([self.stem(base) if after else base for base in items.base], prefixed=before > 0)
        words = [[self.mask] * before + ids[:MAX_WORD] + [self.mask] * after for ids in bases]
        placed = self.place(items, words)
        return [Input(ids, read[:before] + read[len(read) - after :]) for ids, read in placed]

    def place(self, items: pd.DataFrame, words: list[list[int]]) -> list[Input]:
        """Put each word between its contexts, cut to fit the model, and read it at every token."""
        lefts = self.source.encode([text.rstrip() for text in items.left.tolist()])
        rights = self.source.after(" the", items.right.tolist())  # as they are after a word
        inputs = []
        for left, word, right in zip(lefts, words, rights, strict=True):
            left, right = self.source.trim(left, len(word), right)
            ids = self.source.wrap(left + word + right)
            inputs.append(Input(ids, tuple(range(len(left) + 1, len(left) + 1 + len(word)))))
        return inputs

    def show(self, one: Input) -> list[str]:
        """An input's tokens; T(word) is a projected vector."""
        size, name = len(self.vocabulary), self.source.tokenizer.convert_ids_to_tokens
        return [name(i) if i < size else f"T({name(i - size)})" for i in one.ids]
