"""The log-probability of words in their sentences, under a masked or a causal language model."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .batching import Input
from .encoder import Encoder
from .hardware import Hardware
from .inference import infer
from .kernels import accelerate
from .pretrained import Pretrained

# Architectures in which a token meets others by attention alone, and knows its place by its position id.
BRANCHING = ("gpt2", "gpt_neox", "gptj", "llama", "mistral", "olmo", "olmo2", "opt", "phi", "qwen2", "qwen3")
TREE_SIZE = 384  # tokens


class Phrase(NamedTuple):
    """A sentence's tokens, as the tokenizer cuts the whole of it, around a word."""

    left: tuple[int, ...]
    word: tuple[int, ...]
    right: tuple[int, ...]
    spaced: bool  # whether a space parts the word from an earlier one


def phrases(source: Pretrained, texts: Sequence[tuple[str, str, str]]) -> list[Phrase]:
    """Tokenise each (left, word, right). The space before a word, and any token it shares, are the word's."""
    found = []
    for (left, word, _), encoded in zip(
        texts, source.plain.encode_batch(list(map("".join, texts)), add_special_tokens=False), strict=True
    ):
        start, end, offsets = len(left.removesuffix(" ")), len(left + word), encoded.offsets
        own = [i for i, (first, last) in enumerate(offsets) if last > start and first < end]
        if not 0 < len(own) <= source.room // 2:
            raise ValueError(f"{source.name} makes {len(own)} tokens of {word!r:.40}, and cannot score it")
        ids = tuple(source.as_text(encoded.ids))
        spaced = left[-1:].isspace() and bool(left.strip())
        found.append(Phrase(ids[: own[0]], ids[own[0] : own[-1] + 1], ids[own[-1] + 1 :], spaced))
    return found


def cuts_token(source: Pretrained, left: str, word: str, right: str) -> bool:
    """Whether one of the word's tokens also holds a letter of its context."""
    text, start, end = left + word + right, len(left), len(left + word)
    own = [(first, last) for _, first, last in source.spans(text) if last > start and first < end]
    return any(letter.isalnum() for first, last in own for letter in text[first:start] + text[end:last])


def pseudo_likelihoods(encoder: Encoder, words: Sequence[Phrase], tokens: int | None = None) -> list[float]:
    """PLL-word-l2r (Kauf and Ivanova 2023): predict each token of a word, with it and later ones masked.

    Words that begin alike and are as long share a pass. With `tokens`, only so many of a word are scored.
    """
    source, mask = encoder.source, encoder.source.special("mask")
    asked: dict[Input, list[tuple[int, int]]] = defaultdict(list)  # a word's number, and its token there
    for number, (left, word, right, _) in enumerate(words):
        left, right = source.trim(left, len(word), right)
        for known, token in enumerate(word[:tokens]):
            ids = source.wrap([*left, *word[:known], *[mask] * (len(word) - known), *right])
            asked[Input(ids, (1 + len(left) + known,))].append((number, token))

    def read(batch: list[Input]) -> Iterable[Tensor]:
        logprobs = encoder.head.logits(encoder.head.transform(encoder(batch))).log_softmax(1)
        places = [(row, token) for row, one in enumerate(batch) for _, token in asked[one]]
        rows, ids = encoder.hardware.tensor(places).T
        return logprobs[rows, ids].cpu().split([len(asked[one]) for one in batch])

    totals = [0.0] * len(words)
    results = infer(read, list(asked), lambda one: len(one.ids), encoder.hardware)
    for questions, answers in zip(asked.values(), results, strict=True):
        for (number, _), logprob in zip(questions, answers.tolist(), strict=True):
            totals[number] += logprob
    return totals


class Path(NamedTuple):
    """A sequence, whose tokens are scored from `start` on."""

    ids: tuple[int, ...]
    start: int
    closed: bool  # whether a boundary must follow; if not, the model need not read the last token


class Tree:
    """Sequences in one row, which holds once the tokens that they begin with in common."""

    def __init__(self, first: Path) -> None:
        self.nodes: dict[tuple[int, int], int] = {}  # from (parent or -1, token) to a place in the row
        self.paths: dict[Path, list[int]] = {}  # the places at which its scores are read
        self.add(first)

    def add(self, path: Path) -> None:
        places = [-1]
        for token in path.ids if path.closed else path.ids[:-1]:
            places.append(self.nodes.setdefault((places[-1], token), len(self.nodes)))
        self.paths[path] = places[path.start :]

    def layout(self, width: int) -> tuple[np.ndarray, np.ndarray]:
        """The row's ids, and which places each place sees: its own and its ancestors'."""
        ids, sees = np.zeros(width, np.int64), np.eye(width, dtype=bool)
        for (parent, token), place in self.nodes.items():
            ids[place] = token
            if parent >= 0:
                sees[place] |= sees[parent]
        return ids, sees


def plant(paths: list[Path]) -> list[Tree]:
    """Fill one tree after another. In sorted order, neighbours have the most in common."""
    trees: list[Tree] = []
    for path in sorted(set(paths)):
        if trees and len(trees[-1].nodes) <= max(TREE_SIZE - len(path.ids), 2 * len(path.ids)):
            trees[-1].add(path)
        else:
            trees.append(Tree(path))
    return trees


class Decoder:
    """A causal language model. One that cannot take a tree's mask reads each sequence in a row of its own."""

    def __init__(self, source: Pretrained, hardware: Hardware) -> None:
        self.source, self.hardware = source, hardware
        self.model = source.weights(hardware.dtype)
        accelerate(self.model)
        self.model.to(hardware.device)
        self.branches = source.config.model_type in BRANCHING
        # A tree's mask would override a sliding window, so only shorter sequences may branch.
        self.window = getattr(source.config, "sliding_window", None) or source.room

    def logprobs(self, words: Sequence[Phrase], follow: int = 0, whole: bool = True) -> list[float]:
        """Each word's log-probability given its left context, with that of the `follow` tokens after it.

        A word's tokens also begin longer words, so if none follows, a boundary must. The boundary before
        the word belongs to the word before (Pimentel and Meister 2024). Unless `whole`, none need follow.
        """
        start, paths = self.source.special("bos", "eos"), []
        for left, word, right, _ in words:
            left, right = self.source.trim(left, len(word), right[:follow])
            paths.append(Path((start, *left, *word, *right), 1 + len(left), whole and not right))
        branch = self.branches and all(len(path.ids) <= self.window for path in paths)
        trees = plant(paths) if branch else [Tree(path) for path in dict.fromkeys(paths)]
        # A token counts four times, to leave room for its logits.
        results = infer(partial(self.read, branch), trees, lambda tree: 4 * len(tree.nodes), self.hardware)
        known = {path: result for tree in results for path, result in tree.items()}
        totals = []
        for path, phrase in zip(paths, words, strict=True):
            total, before, after = known[path]
            if phrase.spaced:
                total -= before
            totals.append(total + after if path.closed else total)
        return totals

    def logits(self, branch: bool, trees: list[Tree], places: list[tuple[int, int]]) -> Tensor:
        """The logits at each (row, place)."""
        width = max(len(tree.nodes) for tree in trees)
        layouts = zip(*(tree.layout(width) for tree in trees), strict=True)
        ids, sees = (self.hardware.tensor(np.stack(part)) for part in layouts)
        rows, columns = self.hardware.tensor(places).T
        if not branch:
            return self.model(ids, use_cache=False).logits[rows, columns]
        mask = torch.where(sees, 0.0, -torch.inf).to(self.hardware.dtype)[:, None]
        output = self.model.base_model(
            ids, attention_mask=mask, position_ids=sees.sum(2) - 1, use_cache=False
        )
        return self.model.get_output_embeddings()(output.last_hidden_state[rows, columns])

    def read(self, branch: bool, trees: list[Tree]) -> Iterator[dict[Path, tuple[float, float, float]]]:
        """For each path: the log-probability of its scored tokens, and of a boundary on either side."""
        wanted = {
            (row, place) for row, tree in enumerate(trees) for own in tree.paths.values() for place in own
        }
        slots = {place: slot for slot, place in enumerate(sorted(wanted))}
        logprobs = self.logits(branch, trees, list(slots)).float().log_softmax(1)
        steps = [
            (slots[row, place], token)
            for row, tree in enumerate(trees)
            for path, places in tree.paths.items()
            for place, token in zip(places, path.ids[path.start :], strict=False)
        ]
        taken = iter(logprobs[tuple(self.hardware.tensor(steps).T)].tolist())
        boundary = logprobs.exp_().mul_(self.is_boundary).sum(1).log().tolist()
        for row, tree in enumerate(trees):
            yield {
                path: (
                    sum(next(taken) for _ in path.ids[path.start :]),
                    boundary[slots[row, own[0]]],
                    boundary[slots[row, own[-1]]],
                )
                for path, own in tree.paths.items()
            }

    @cached_property
    def is_boundary(self) -> Tensor:
        """1 for the tokens that end the word before: a space, punctuation, or the end of the text."""
        [lead], size = self.source.encode(["a"]), self.model.get_output_embeddings().weight.shape[0]
        skip = len(self.source.plain.decode(lead))
        texts = self.source.plain.decode_batch([[*lead, token] for token in range(size)])
        ends = [ends_word(text[skip : skip + 1]) for text in texts]
        ends[self.source.special("eos", "bos")] = True
        return self.hardware.tensor(ends).float()


shared_decoder = lru_cache(maxsize=1)(Decoder)


def ends_word(character: str) -> bool:
    if character in ("", "\ufffd"):  # a special token, or some of a letter's bytes
        return False
    return character.isspace() or unicodedata.category(character)[0] in "PS"
