"""A word's morphemes and a tokenizer's tokens, and where their cuts agree."""

from collections.abc import Iterator
from functools import cache
from operator import eq
from typing import NamedTuple

from tokenizers import Tokenizer

from ..hub import BERT, GPT2, XLMR, model_file
from ..words import Analysis, english

TOKENIZERS = {"BERT": BERT, "XLM-R": XLMR, "GPT-2": GPT2}


class Tree(NamedTuple):
    """A word and its parts: none, or an affix and a smaller word in reading order."""

    label: str
    parts: tuple["Tree", ...] = ()


@cache
def tokenizer(name: str) -> Tokenizer:
    if name not in TOKENIZERS:
        raise ValueError(f"the tokenizers are {', '.join(TOKENIZERS)}, not {name!r}")
    return Tokenizer.from_file(str(model_file(TOKENIZERS[name], "tokenizer.json")))  # without torch


def spans(word: str, name: str) -> list[tuple[str, int]]:
    """Each token of a word that follows a space, and how many of the word's letters precede it."""
    lead = " " * (name == "GPT-2")  # the others add their own
    found = tokenizer(name).encode(lead + word, add_special_tokens=False)
    return [(t, max(0, start - len(lead))) for t, (start, _) in zip(found.tokens, found.offsets, strict=True)]


def tokens(word: str, name: str = "BERT") -> list[str]:
    """The tokens of BERT, XLM-R or GPT-2 for a word in the middle of a sentence.

    >>> tokens("unallowed")
    ['una', '##llo', '##wed']
    """
    return [token for token, _ in spans(word, name)]


def trees(analysis: Analysis) -> Iterator[Tree]:
    """Every order in which the affixes could have been added. Only meaning can choose among them.

    >>> [[part.label for part in tree.parts] for tree in trees(Analysis(("un",), "lock", ("able",)))]
    [['un-', 'lockable'], ['unlock', '-able']]
    """
    prefixes, base, suffixes = analysis
    if not prefixes and not suffixes:
        yield Tree(base)
    for inner in trees(Analysis(prefixes[1:], base, suffixes)) if prefixes else ():
        yield Tree(english().spell(inner.label, prefix=prefixes[0]), (Tree(f"{prefixes[0]}-"), inner))
    for inner in trees(Analysis(prefixes, base, suffixes[:-1])) if suffixes else ():
        yield Tree(english().spell(inner.label, suffix=suffixes[-1]), (inner, Tree(f"-{suffixes[-1]}")))


def joins(word: str, analysis: Analysis) -> set[int]:
    """The places at which morphemes meet. A letter that spelling added may go to either side.

    >>> sorted(joins("unstoppable", ml.segment("unstoppable")))
    [2, 6, 7]
    """
    language, places, start = english(), set(), 0
    for prefix in analysis.prefixes:
        start += max((len(f) for f in language.forms(prefix) if word.startswith(f, start)), default=0)
        places |= {start, start := start + word.startswith("-", start)}
    rest, stem = word[start:], analysis.base
    for suffix in analysis.suffixes:
        spellings = language.spellings(stem, suffix=suffix)
        longer = max(spellings, key=lambda spelling: sum(map(eq, spelling, rest)))
        cut = len(longer) - max(len(form) for form in language.forms(suffix) if longer.endswith(form))
        places |= {start + cut, start + min(cut, len(stem))}
        stem = longer
    return places
