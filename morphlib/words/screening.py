"""Use a corpus's word counts to doubt an analysis, or to find a word's outermost affix."""

import re
from collections import ChainMap
from collections.abc import Mapping
from functools import cached_property

from .language import Language
from .segmenting import Analysis
from .steps import INFLECTION

COMMONER = 10  # how many times more frequent than a typo the intended word is
SHORTEST_TYPO = 7  # shorter words resemble others by chance


class Evidence:
    def __init__(self, language: Language, counts: Mapping[str, int]) -> None:
        self.language = language
        self.counts = ChainMap(dict(counts), dict.fromkeys(language.bases, COMMONER))

    def doubt(self, word: str, analysis: Analysis, count: int, capitalised: int) -> str | None:
        """Why a word is probably not the derivative that it looks like, if there is a reason."""
        if analysis.suffixes and self.language.analyse(word).kind == INFLECTION:
            return "comparatives"
        named = capitalised > count / 2 and not self.language.analyser.lexicon.capitalises_nouns
        if named and set(self.language.on_names).isdisjoint(analysis.suffixes):
            return "names"
        return "typos" if self.is_typo(word, analysis, count) else None

    def is_typo(self, word: str, analysis: Analysis, count: int) -> bool:
        """Whether a slip of the usual kinds leads here from a far commoner word of another build."""
        if len(word) < SHORTEST_TYPO:
            return False
        places = range(1, len(word))
        near = {word[:i] + word[i + 1 :] for i in places[:-1]}
        near |= {word[: i - 1] + word[i] + word[i - 1] + word[i + 1 :] for i in places}
        near |= {self._intended.get(word, ""), self._intended.get(skeleton(word), "")}
        for other in near:
            if self.counts.get(other, 0) >= COMMONER * count and other != word:
                theirs = self.language.segment(other)
                if self.language.family(theirs.base) != self.language.family(analysis.base):
                    if not theirs.prefixes or theirs.prefixes != analysis.prefixes:
                        return True
                elif theirs.base == analysis.base:  # the same word, misspelt
                    spellings = self.language.spellings(analysis.base, *map("".join, analysis[::2]))
                    return theirs != analysis or word not in spellings
        return False

    @cached_property
    def _intended(self) -> dict[str, str]:
        """The commonest word behind each skeleton, and behind each loss of an inner letter."""
        common = sorted(
            (n, word) for word, n in self.counts.items() if n >= COMMONER and len(word) >= SHORTEST_TYPO
        )
        lost = {word[:i] + word[i + 1 :]: word for _, word in common for i in range(1, len(word) - 1)}
        return lost | {skeleton(word): word for _, word in common}

    def outermost(self, word: str, analysis: Analysis) -> Analysis:
        """One affix on all the rest of the word, which may be any word of the corpus."""
        prefixes, base, suffixes = analysis
        if not prefixes and not suffixes:
            found = self.language.segment(word, among=self._frequent)
            return found if len(found.prefixes + found.suffixes) == 1 else analysis
        readings = [Analysis((), self.attach(Analysis(prefixes, base, suffixes[:-1])), suffixes[-1:])] * bool(
            suffixes
        )
        readings += [Analysis(prefixes[:1], self.attach(Analysis(prefixes[1:], base, suffixes)), ())] * bool(
            prefixes
        )
        return max(readings, key=lambda reading: reading.base in self.counts)

    @cached_property
    def _frequent(self) -> frozenset[str]:
        return frozenset(word for word, n in self.counts.items() if n > 2 and len(word) > 5)

    def attach(self, analysis: Analysis) -> str:
        return self.language.attach(analysis)


def skeleton(word: str) -> str:
    """A word without doubled letters, and with its inner vowels all alike."""
    return re.sub(r"(?<=.)[aeiou]+(?=.)", "*", re.sub(r"(.)\1", r"\1", word)) + "."
