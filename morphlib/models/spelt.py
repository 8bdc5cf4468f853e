"""A pretrained language model, asked about words as they are spelt."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..data.reading import read_table
from ..engine.scoring import Phrase, cuts_token, phrases, shared_decoder
from ..files import PathLike
from ..words import Language
from .evidence import Corrected
from .predictor import Affix, around_blank

ARTICLE = re.compile(r"(?<![\w'’/-])(a)(?:n|\(n\)|/an)? +$", re.IGNORECASE)
SENTENCE_START = re.compile(r"(^|[!?]\s|\w\w\w\.\s)[\s\"'“‘(\[¿¡]*$")
BEST_FEW = 5  # prefixes and suffixes, from which bundles are made
SHORTLIST = 12  # affixes, of which what follows is weighed
FOLLOW = 32  # tokens of what follows
BLOCK = 20_000  # sentences tokenised at a time


class LanguageModel(Corrected):
    def logprobs(self, words: list[Phrase], depth: str) -> list[float]:
        """depth: the "word" itself; a "choice" among words; or a "glance", which is cheap and rough."""
        raise NotImplementedError

    def score(self, stimuli: pd.DataFrame | PathLike, encoding: str = "utf-8") -> pd.DataFrame:
        """To a table of `sentence` (one ___) and `word`, add `logprob` (nats), `surprisal` (bits), `tokens`.

        A masked model sees the whole sentence (PLL-word-l2r). A causal one sees its start token and the text
        to the left, and the word must end there (Pimentel and Meister's correction). A word with a token
        that the model does not know gets NaN.

        >>> pair = pd.DataFrame({"sentence": "Yesterday she ___ home.", "word": ["went", "goed"]})
        >>> ml.load("openai-community/gpt2").score(pair).round(1)[["word", "surprisal", "tokens"]]
           word  surprisal  tokens
        0  went        5.8       1
        1  goed       22.8       2
        """
        if isinstance(stimuli, str) and "___" in stimuli:
            raise ValueError('stimuli is a table or its file: pd.DataFrame({"sentence": ..., "word": [...]})')
        table = read_table(stimuli, needed=["sentence", "word"], encoding=encoding)
        if taken := [name for name in ("logprob", "surprisal", "tokens") if name in table]:
            raise ValueError(f"the stimuli already have {', '.join(taken)}: rename or drop that first")
        texts = [
            self.stimulus(row, *pair)
            for row, pair in enumerate(zip(table.sentence, table.word, strict=True), 1)
        ]
        scores, tokens = self.measure(texts, "word")
        unknown = [self.source.tokenizer.unk_token_id in own for own in tokens]
        logprob = np.where(unknown, np.nan, scores.numpy())
        return table.assign(logprob=logprob, surprisal=-logprob / math.log(2), tokens=list(map(len, tokens)))

    def stimulus(self, row: int, sentence: str, word: str) -> tuple[str, str, str]:
        left, right = around_blank(sentence, f"row {row}'s sentence")
        if not (word := unicodedata.normalize("NFC", word.strip())):
            raise ValueError(f"row {row} has no word")
        if cuts_token(self.source, left, word, right):
            raise ValueError(f"row {row}'s blank cuts one of the model's tokens: put the whole word in it")
        return left, word, right

    def measure(self, texts: list[tuple[str, str, str]], depth: str) -> tuple[Tensor, list[tuple[int, ...]]]:
        """The log-probability of each (left, word, right), and its word's tokens."""
        logprobs, tokens = [], []
        for start in range(0, len(texts), BLOCK):
            words = phrases(self.source, texts[start : start + BLOCK])
            logprobs += self.logprobs(words, depth)
            tokens += [one.word for one in words]
        return torch.tensor(logprobs, dtype=torch.float64), tokens

    def predict(self, items: pd.DataFrame, corrected: bool = True, spelt: bool = False) -> pd.DataFrame:
        """With `spelt`, a masked model ranks whole words, as a causal one does, and is not corrected."""
        if spelt and self.source.is_masked:
            return self.tabulate(items, lambda *block: [self.spelt_scores(*block)])[0]
        return super().predict(items, corrected)

    def writings(self, left: str, base: str, affix: Affix, agree: bool) -> list[tuple[str, str]]:
        """Each way to write a derivative, as (left, word). To `agree`, the word takes in "a" or "an"."""
        prefix, suffix = affix
        words = own_spellings(self.language, base, prefix, suffix)
        if prefix:
            words = [*words, *(f"{prefix}-{w}" for w in own_spellings(self.language, base, "", suffix))]
        if agree and self.language.is_english and (found := ARTICLE.search(left)):
            left, words = (
                left[: found.start()],
                [f"{found[1]}{n} {word}" for n in ("", "n") for word in words],
            )
        elif SENTENCE_START.search(left[-20:]):
            words = [word[0].upper() + word[1:] for word in words]
        return [(left, word) for word in dict.fromkeys(words)]

    def spelt(
        self, items: pd.DataFrame, affixes: Sequence[Sequence[Affix]], depth: str, agree: bool = False
    ) -> Tensor:
        """(items, affixes): the log-probability of each item's derivatives, summed over spellings."""
        texts, counts = [], []
        for left, base, right, own in zip(items.left, items.base, items.right, affixes, strict=True):
            for affix in own:
                ways = self.writings(left, base, affix, agree)
                texts += [(*way, right) for way in ways]
                counts.append(len(ways))
        spellings = self.measure(texts, depth)[0].split(counts)
        return torch.stack([own.logsumexp(0) for own in spellings]).float().view(len(items), -1)

    def among(self, items: pd.DataFrame, kind: str, chosen: Tensor, depth: str = "choice") -> Tensor:
        """Scores for the candidates that each row of `chosen` numbers, and minus infinity for the others."""
        affixes = [[self.affixes[kind][number] for number in row] for row in chosen.tolist()]
        scores = torch.full((len(items), len(self.affixes[kind])), -torch.inf)
        return scores.scatter(1, chosen, self.spelt(items, affixes, depth))

    def spelt_scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        """(items, candidates). Bundles are too many, so they are made of the best few affixes."""
        if kind == "PS":
            suffixes = best(self.spelt(items, [self.affixes["S"]] * len(items), "word"), BEST_FEW)
            # A prefix is judged on a word that fits the sentence, which is one with the best suffix.
            fitting = torch.arange(len(self.prefixes)) * len(self.suffixes) + suffixes[:, :1]
            prefixes = best(self.among(items, kind, fitting, "word").gather(1, fitting), BEST_FEW)
            return self.among(
                items, kind, (prefixes[:, :, None] * len(self.suffixes) + suffixes[:, None]).flatten(1)
            )
        every = [self.affixes[kind]] * len(items)
        if self.source.is_masked or len(self.affixes[kind]) <= SHORTLIST:
            return self.spelt(items, every, "choice")
        alone = self.spelt(items, every, "glance")
        return self.with_sequels(items, kind, alone, best(alone, SHORTLIST))

    def with_sequels(self, items: pd.DataFrame, kind: str, alone: Tensor, chosen: Tensor) -> Tensor:
        """Weigh what follows the chosen candidates. The others are given the average of that."""
        scores = self.among(items, kind, chosen)
        average = (scores - alone).gather(1, chosen).mean(1, keepdim=True)
        return torch.where(scores.isfinite(), scores, alone + average)

    def rivalry(self, items: pd.DataFrame) -> tuple[list[Affix], Tensor]:
        rivals = [affix for kind in self.kinds if kind != "PS" for affix in self.affixes[kind]]
        return rivals, self.spelt(items, [rivals] * len(items), "choice", agree=True)

    def chances(self, item: pd.DataFrame, kind: str | None, top: int) -> dict[Affix, float]:
        """Weigh a shortlist: the best at a glance, the attested words, and bundles of the best affixes."""
        base, scores = item.base.iloc[0], dict[Affix, float]()

        def weigh(affixes: list[Affix], depth: str) -> dict[Affix, float]:
            logprobs = self.spelt(item, [affixes], depth, agree=True)[0].tolist()
            return dict(zip(affixes, logprobs, strict=True))

        def attested(side: str) -> list[Affix]:
            return [a for a in self.affixes[side] if self.language.is_attested(self.language.spell(base, *a))]

        for side in kind or [side for side in "PS" if side in self.kinds]:
            shortlist = self.affixes[side]
            # Suffixed words begin alike, so a masked model scores them cheaply, and a glance says nothing.
            if len(shortlist) > top and not (side == "S" and self.source.is_masked):
                shortlist = [*likeliest(weigh(shortlist, "glance"), top), *attested(side)]
            scores |= weigh(shortlist, "choice")
        if kind == "PS" or (not kind and "PS" in self.kinds):
            ranked, few = likeliest(scores, len(scores)), math.isqrt(top - 1) + 1 if kind else 2
            prefixes, suffixes = [p for p, _ in ranked if p][:few], [s for _, s in ranked if s][:few]
            bundled = weigh([*((p, s) for p in prefixes for s in suffixes), *attested("PS")], "choice")
            scores = bundled if kind else scores | bundled
        # A word counts once, as made by its longest affix: probably is probable + ly, and not + y.
        longest = {self.language.spell(base, *a): a for a in sorted(scores, key=lambda a: len("".join(a)))}
        chances = torch.tensor([scores[affix] for affix in longest.values()]).softmax(0)
        return dict(zip(longest.values(), chances.tolist(), strict=True))


def own_spellings(language: Language, base: str, prefix: str, suffix: str) -> list[str]:
    """A derivative's spellings, with and without the base's capitals.

    None is another suffix's usual one (legal + y as legally), nor a learnt language's mere guess.
    """
    usual, *others = language.spellings(base, prefix, suffix)
    if suffix:
        taken = tuple(word for own, word in suffixed(language, base).items() if own != suffix)
        others = [word for word in others if not word.endswith(taken)]
    if language.is_learnt:
        return [usual, *(word for word in others if suffix and language.is_attested(word))]
    words = [usual, *others]
    return words if prefix else [*words, *(with_capitals(word, base) for word in words)]


def with_capitals(word: str, base: str) -> str:
    return "".join(
        own if own.lower() == new else new for new, own in zip(word, base.ljust(len(word)), strict=False)
    )


@lru_cache(1024)
def suffixed(language: Language, base: str) -> dict[str, str]:
    return {suffix: language.spell(base, "", suffix) for suffix in language.suffixes}


def best(scores: Tensor, count: int) -> Tensor:
    return scores.argsort(descending=True, stable=True)[:, :count]


def likeliest(scores: dict[Affix, float], count: int) -> list[Affix]:
    return sorted(scores, key=lambda affix: -scores[affix])[:count]


class CausalModel(LanguageModel):
    """A left-to-right model. A choice among words also weighs the tokens that follow."""

    name = "causal"

    def __init__(self, *shared: Any, **options: Any) -> None:
        super().__init__(*shared, **options)
        self.decoder = shared_decoder(self.source, self.hardware)

    def logprobs(self, words: list[Phrase], depth: str) -> list[float]:
        return self.decoder.logprobs(words, FOLLOW if depth == "choice" else 0, whole=depth != "glance")

    def model_scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        return self.spelt_scores(items, kind)
