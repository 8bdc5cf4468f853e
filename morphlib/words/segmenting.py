"""The paper's cut: a word as affixes of the inventory on a base, read off the analyser's steps."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from .analyser import MAX_LENGTH, PLAUSIBLE, Analyser
from .spelling import Spelling
from .steps import DERIVATION, Change, Changes

MOST_AFFIXES = 4
CONVINCING = 0.45  # the least probability of a cut that is accepted


class Analysis(NamedTuple):
    """A word's base and its affixes, canonical and in reading order."""

    prefixes: tuple[str, ...]
    base: str
    suffixes: tuple[str, ...]

    @property
    def affixes(self) -> tuple[str, ...]:
        return self.prefixes + self.suffixes

    def inside(self, affix: str) -> Analysis:
        """This analysis with one more affix, which is given with its hyphen, around it."""
        if affix.endswith("-"):
            return self._replace(prefixes=(affix[:-1], *self.prefixes))
        return self._replace(suffixes=(*self.suffixes, affix[1:]))


Path = tuple[tuple[str, str, str], ...]  # for each step: the word, its base and its affix


class Segmenter:
    def __init__(self, analyser: Analyser, changes: Iterable[Change], spelling: Spelling) -> None:
        self.spelling = spelling
        changes = list(changes)
        hyphenated = [change._replace(head=f"{change.head}-") for change in changes if change.head]
        self.analyser, self.changes = analyser, Changes(changes + hyphenated)

    def ranked(self, word: str, bases: Container[str], further: bool = False) -> list[tuple[Analysis, float]]:
        """Each cut with its probability: the convincing ones first, and of those the fewest affixes."""
        found: dict[Analysis, float] = {}
        for analysis, path in self.cuts(word, bases, further):
            probability = 1.0
            for step in path:
                probability *= self._probability(*step) if probability else 0
            found[analysis] = max(probability, found.get(analysis, 0))
        return sorted(found.items(), key=lambda cut: (cut[1] < CONVINCING, len(cut[0].affixes), -cut[1]))

    def cuts(
        self, word: str, bases: Container[str], further: bool = False, affixes: int = MOST_AFFIXES
    ) -> Iterator[tuple[Analysis, Path]]:
        """Each way down to a base, and `further` to others inside it, with its steps."""
        if len(word) > MAX_LENGTH:
            return
        for base, change in self.changes.undo(word, bases):
            step = word, base, change.affix
            if base in bases:
                yield Analysis((), base, ()).inside(change.affix), (step,)
            if affixes > 1 and (further or base not in bases):
                for inner, path in self.cuts(base, bases, further, affixes - 1):
                    yield inner.inside(change.affix), (step, *path)

    def _probability(self, word: str, base: str, affix: str) -> float:
        """That an affix sets a word apart from a base, in whatever order the word was built.

        So prejudged is pre- and judged in so far as prejudge is pre- and judge.
        """
        total, is_prefix = 0.0, affix.endswith("-")
        form = word.removesuffix(base)
        if (
            is_prefix
            and form in self.spelling.allomorphs
            and form not in self.spelling.forms(affix[:-1], base)
        ):
            return 0  # imtired
        for probability, found, change in self.analyser.ranked(word):
            inner = found.lower()
            if inner == base:
                total += probability * self._stands_for(affix, change, word)
            elif probability < PLAUSIBLE or len(inner) >= len(word):
                continue
            elif is_prefix and not change.head:
                rest = inner[len(word) - len(base) :]
                total += probability * self._probability(inner, rest, affix)
            elif not is_prefix and change.head and base.startswith(change.head):
                total += probability * self._probability(inner, base.removeprefix(change.head), affix)
        return total

    def _stands_for(self, affix: str, change: Change, word: str) -> bool:
        """Whether an affix is the analyser's, or the inventory's name for it: -ation for -ion in creation."""
        if change.affix in self.changes.affixes or change.kind != DERIVATION:
            return change.affix == affix
        return word.endswith(affix[1:]) if affix.startswith("-") else word.startswith(affix[:-1])
