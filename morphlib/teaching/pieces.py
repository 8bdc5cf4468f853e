"""A word's morphemes and a tokenizer's tokens, and where their cuts agree."""

from functools import cache

from tokenizers import Tokenizer

from ..hub import BERT, GPT2, XLMR, model_file
from ..words import Language, Tree
from ..words.steps import shared_start

TOKENIZERS = {"BERT": BERT, "XLM-R": XLMR, "GPT-2": GPT2}
BEFORE = "a "  # so that a word is cut as it is in the middle of a sentence


@cache
def tokenizer(name: str) -> Tokenizer:
    """Read from its one file, which needs no torch."""
    try:
        file = model_file(TOKENIZERS.get(name.upper(), name), "tokenizer.json")
    except ValueError, OSError:
        raise ValueError(
            f"found no tokenizer.json for {name!r}: give {', '.join(TOKENIZERS)}, a model's folder, "
            "or a name on Hugging Face, which needs a network once"
        ) from None
    found = Tokenizer.from_file(str(file))
    found.no_padding()
    return found


def spans(word: str, name: str) -> list[tuple[str, int]]:
    """Each token of a word, and how many of the word's letters precede it."""
    found = tokenizer(name).encode(BEFORE + word, add_special_tokens=False)
    skipped = len(tokenizer(name).encode(BEFORE.strip(), add_special_tokens=False))
    starts = (max(0, start - len(BEFORE)) for start, _ in found.offsets)
    return list(zip(found.tokens, starts, strict=True))[skipped:]


def tokens(word: str, name: str = "BERT") -> list[str]:
    """A word's tokens for BERT, XLM-R, GPT-2, or any model by its folder or its name on Hugging Face.

    >>> tokens("unallowed")
    ['una', '##llo', '##wed']
    """
    return [token for token, _ in spans(word, name)]


def joins(tree: Tree, language: Language) -> set[int]:
    """The places at which morphemes meet. A letter that spelling added or changed may go to either side.

    >>> from morphlib.words import english
    >>> sorted(joins(ml.analyse("unclippable"), english()))
    [2, 6, 7]
    """
    if not tree.base:
        return set()
    word, base, inner = tree.word.lower(), tree.base.word.lower(), joins(tree.base, language)
    if tree.affix and tree.affix.startswith("-"):
        forms = language.forms(tree.affix[1:])
        ends = {len(word) - len(form) for form in forms if word.endswith(form)}
        kept = shared_start(word, base)
        if kept >= len(base) - 1:
            ends |= {kept, len(base)}
        return inner | ends
    start = len(word) - len(base)
    first = joins(tree.modifier, language) if tree.modifier else set()
    return first | {start, len(word[:start].rstrip("-"))} | {start + place for place in inner}
