"""Rank the steps that could have made a word, and follow them down to its root."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from unicodedata import normalize

from .lexicon import Lexicon
from .ranker import Ranker
from .steps import COMPOUNDING, DERIVATION, INFLECTION, WHOLE, Change, Changes, Step, shared_start
from .tree import Tree

MAX_LENGTH = 64  # longer words are left whole
PLAUSIBLE = 0.02  # the least confidence of a reading
MARKED = re.compile(r"(.*[^-\s])([-\s]+|(?=['’]s$)|(?<=\d)'?(?=[^\W\d]))([^-\s]+)")  # non-toxic, 30ish

Ranked = list[tuple[float, str, Change]]  # steps with their probabilities, the likeliest first


class Analyser:
    """Without a ranker, a word that the lexicon lacks is read as the fewest affixes on one that it has.

    given: steps that are certain, such as a user's corrections.
    closing: suffixes that take in the whole of a hyphenated word (self-aware + ness).
    """

    def __init__(
        self,
        lexicon: Lexicon,
        changes: Changes,
        ranker: Ranker | None,
        given: Mapping[str, Step] = {},
        closing: frozenset[str] = frozenset(),
    ) -> None:
        self.lexicon, self.changes, self.ranker = lexicon, changes, ranker
        self.given, self.closing = given, closing
        self.ranked = lru_cache(1 << 16)(self._rank)

    def with_steps(self, given: Mapping[str, Step]) -> "Analyser":
        """This analyser, with further steps that are certain."""
        if not given:
            return self
        return Analyser(self.lexicon, self.changes, self.ranker, {**self.given, **given}, self.closing)

    def tree(self, word: str, above: tuple[str, ...] = ()) -> Tree:
        """The likeliest step, and so on down. A word is not found again inside itself."""
        for probability, base, change in self.ranked(word):
            if change is WHOLE:
                return Tree(word, probability=probability, _read=self.readings)
            if base not in above:
                modifier = self.tree(change.affix) if change.kind == COMPOUNDING else None
                return self._join(word, self.tree(base, (*above, word)), change, modifier, probability)
        return Tree(word)

    def readings(self, word: str) -> list[Tree]:
        return sorted(self._trees(word, PLAUSIBLE, ()), key=lambda tree: -tree.confidence)

    def _trees(self, word: str, least: float, above: tuple[str, ...]) -> Iterator[Tree]:
        for probability, base, change in self.ranked(word):
            if probability >= least and change is WHOLE:
                yield Tree(word, probability=probability, _read=self.readings)
            elif probability >= least and base not in above:
                modifier = self.tree(change.affix) if change.kind == COMPOUNDING else None
                for inner in self._trees(base, least / probability, (*above, word)):
                    yield self._join(word, inner, change, modifier, probability)

    def _join(self, word: str, base: Tree, change: Change, modifier: Tree | None, probability: float) -> Tree:
        judged = change.kind == DERIVATION and word.lower() not in self.given
        opaque = judged and self.lexicon.is_opaque(word.lower(), base.word.lower())
        affix = None if modifier else change.affix
        return Tree(word, base, affix, change.kind, modifier, opaque, probability, self.readings)

    def _rank(self, written: str) -> Ranked:
        word = written.lower()
        if word in self.given:
            ranked = [(1.0, *self.given[word])]
        elif len(word) > MAX_LENGTH:
            ranked = []
        elif not word.isalpha() and (marked := MARKED.fullmatch(written)):
            return [(1.0, *self._marked_step(*marked.groups()))]
        else:
            ranked = self._rank_steps(written) if word else []
        cased = self.lexicon.cased_base
        return [(p, cased(base, written, change), change) for p, base, change in ranked] or [
            (1, written, WHOLE)
        ]

    def _rank_steps(self, written: str) -> Ranked:
        word = written.lower()
        steps = self.changes.steps(word, self.lexicon.known)
        if not steps[1:]:
            probabilities = [1.0]
        elif self.ranker:
            probabilities = self.ranker.probabilities(self.lexicon.features(written, steps))
        else:
            probabilities = self._by_length(word, steps)
        ranked = [
            (p, base, change) for p, (base, change) in zip(probabilities, steps, strict=True) if p > 0.001
        ]
        if not self.changes.inflect and (step := self._listed_inflection(written)):
            ranked = [(0.8, *step), *((0.2 * p, base, change) for p, base, change in ranked)]
        return sorted(ranked, key=lambda step: -step[0])

    def _by_length(self, word: str, steps: list[Step]) -> list[float]:
        """Each further affix makes a reading ten times less likely, and a longer base a little more."""
        known = self.lexicon.known

        def odds(base: str) -> float:
            if base in known:
                return 1 + len(base) / 100
            return 0.1 * max(p * (change.kind == DERIVATION) for p, _, change in self.ranked(base))

        found = [0.0 if word in known else odds(base) for base, _ in steps[1:]]
        return [0.0, *(odd / sum(found) for odd in found)] if any(found) else [1.0, *found]

    def _listed_inflection(self, written: str) -> Step | None:
        """The step to the dictionary's lemma, for a language whose changes include no inflection."""
        word, lemma = written.lower(), self.lexicon.lemma(written).lower()
        if not lemma or lemma == word or word in self.lexicon.classes:
            return None
        return lemma, Change(f"-{ending(word, lemma)}", kind=INFLECTION)

    def _marked_step(self, first: str, mark: str, last: str) -> Step:
        """The step at the last hyphen or space, or after a number, unless a suffix takes in the whole."""
        if last.lower() in ("'s", "’s"):
            return first, Change("-'s", kind=INFLECTION)
        suffixes = [c for c in self.changes.tails.get(last.lower(), []) if c.regular and not c.old]
        if suffixes and " " not in mark:
            return first, min(suffixes, key=lambda change: change.affix != f"-{last.lower()}")
        _, base, change = self.ranked(self.lexicon.cased(last))[0]
        is_word = (first + base).lower() in self.lexicon.classes
        if change.affix.startswith("-") and (change.affix in self.closing or is_word):
            return first + mark + base, change
        head, *rest = re.split(r"[-\s]+", first + mark + last, maxsplit=1)
        prefixes = [c for c in self.changes.heads.get(head.lower(), []) if not c.old and not c.new]
        if prefixes and rest and first[len(head) :][:1] != " " and " " not in mark:
            return self.lexicon.cased(rest[0]), prefixes[0]
        return self.lexicon.cased(last), Change(self.lexicon.cased(first), first, kind=COMPOUNDING)


def ending(word: str, lemma: str) -> str:
    """What a form has after the stem that it shares with its lemma, accents aside; "∅" if nothing.

    >>> ending("häuser", "haus"), ending("mütter", "mutter")
    ('er', '∅')
    """
    plain = ["".join(normalize("NFD", letter)[0] for letter in text) for text in (word, lemma)]
    return word[shared_start(*plain) :] or "∅"
