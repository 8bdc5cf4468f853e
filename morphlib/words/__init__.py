"""Word structure: affixes, bases, segmenting and spelling."""

from ..files import PathLike
from .language import Language, choose_affixes, english, load_language
from .lexicon import bases_of, read_vocabulary
from .segmenting import Analysis
from .tree import Tree

__all__ = [
    "Analysis",
    "Language",
    "Tree",
    "analyse",
    "bases_of",
    "choose_affixes",
    "english",
    "load_language",
    "read_vocabulary",
    "segment",
    "spell",
]


def analyse(word: str, language: Language | PathLike | None = None) -> Tree:
    """A word's tree, down to its root, in English or in another language.

    >>> analyse("unkindnesses").morphemes
    ('un', 'kind', 'ness', 's')
    """
    return load_language(language).analyse(word)


def segment(word: str, language: Language | PathLike | None = None) -> Analysis:
    """Split a word into prefixes, a base and suffixes.

    >>> segment("unwearable")
    Analysis(prefixes=('un',), base='wear', suffixes=('able',))
    """
    return load_language(language).segment(word)


def spell(base: str, prefix: str = "", suffix: str = "", language: Language | PathLike | None = None) -> str:
    """Write a base with a prefix, a suffix or both.

    >>> spell("happy", suffix="ness")
    'happiness'
    """
    return load_language(language).spell(base, prefix, suffix)
