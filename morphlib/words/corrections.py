"""A user's own analyses, such as un+lock+able, checked and turned into steps."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from .analyser import Analyser
from .segmenting import Analysis
from .steps import COMPOUNDING, WHOLE, Change, Step

if TYPE_CHECKING:
    from .language import Language


class Correction:
    """A piece is an affix if it has a hyphen (tera-), or is a known one and leaves a root."""

    def __init__(self, word: str, text: str, language: Language, analyser: Analyser) -> None:
        self.word, self.language, self.analyser = word, language, analyser
        pieces, affixes = [piece.strip() for piece in text.split("+")], analyser.changes.affixes
        prefixes, suffixes = list[str](), list[str]()
        while pieces[1:] and not pieces[1].startswith("-"):
            prefix = language.canonical(pieces[0].strip("-"))
            if not pieces[0].endswith("-") and f"{prefix}-" not in affixes:
                break
            prefixes.append(prefix)
            del pieces[0]
        while pieces[1:]:
            suffix = language.canonical(pieces[-1].strip("-"))
            if not pieces[-1].startswith("-") and f"-{suffix}" not in affixes:
                break
            suffixes.insert(0, suffix)
            del pieces[-1]
        if not all(pieces) or (pieces[1:] and not analyser.lexicon.known.issuperset(pieces)):
            raise ValueError(
                f"{text!r} is not a base with known affixes, as un+lock+able is; "
                "give a new affix its hyphen, as in info+-tainment"
            )
        self.roots, self.analysis = pieces, Analysis(tuple(prefixes), "".join(pieces), tuple(suffixes))
        if not self._makes_word():
            raise ValueError(f"{text!r} does not make {word}; write its parts as in un+lock+able")

    def _makes_word(self) -> bool:
        """It spells the word. Or it is irregular (deep+th): real roots, and the affixes at the ends."""
        if (spelt := self._spell(self.analysis)) == self.word:
            return True
        if not (self.analysis.affixes or self.roots[1:]) or not self.analyser.lexicon.known >= {*self.roots}:
            return False
        (prefixes, base, suffixes), forms = self.analysis, self.language.forms
        starts = tuple(forms(prefixes[0])) if prefixes else base[:1]
        ends = tuple(forms(suffixes[-1])) if suffixes else base[-3:]
        is_alike = SequenceMatcher(None, spelt, self.word).ratio() >= 0.7
        return is_alike and self.word.startswith(starts) and self.word.endswith(ends)

    def steps(self) -> Iterator[tuple[str, Step]]:
        """The word and each word inside it, with its step. The analyser chooses the bracketing."""
        word, analysis = self.word, self.analysis
        while analysis.affixes:
            likely = {base.lower(): p for p, base, _ in reversed(self.analyser.ranked(word))}
            affix, inner = max(self._peel(analysis), key=lambda way: likely.get(self._spell(way[1]), 0))
            known = (change for change in self.analyser.changes.all if change.affix == affix)
            yield word, (self._spell(inner), next(known, Change(affix)))
            word, analysis = self._spell(inner), inner
        if self.roots[1:]:
            for i, root in enumerate(self.roots[:-1]):
                last = "".join(self.roots[i + 1 :])
                yield root + last, (last, Change(root, root, kind=COMPOUNDING))
        elif not self.analysis.affixes:
            yield self.word, (self.word, WHOLE)

    def _spell(self, analysis: Analysis) -> str:
        return self.language.attach(analysis).lower()

    @staticmethod
    def _peel(analysis: Analysis) -> Iterator[tuple[str, Analysis]]:
        prefixes, base, suffixes = analysis
        if suffixes:
            yield f"-{suffixes[-1]}", Analysis(prefixes, base, suffixes[:-1])
        if prefixes:
            yield f"{prefixes[0]}-", Analysis(prefixes[1:], base, suffixes)
