"""Rank the steps that could have made a word, and follow them down to its root."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice

from .lexicon import Lexicon
from .ranker import Ranker
from .steps import COMPOUNDING, DERIVATION, INFLECTION, WHOLE, Change, Changes, Step, shared_start, unaccented
from .tree import Tree

MAX_LENGTH = 64  # longer words are left whole
PLAUSIBLE = 0.02  # the least confidence of a reading
COMMON_FORMS = 30_000  # the words that show which kinds of form a list takes for derived
LISTED = 0.9  # the least probability of a listed step; a listed simple word is certain
MARKED = re.compile(r"(.*[^-\s])([-\s]+|(?=['’]s$)|(?<=\d)'?(?=[^\W\d]))([^-\s]+)")  # non-toxic, 30ish

Ranked = list[tuple[float, str, Change]]  # steps with their probabilities, the likeliest first


class Analyser:
    """Without a ranker, a word that the lexicon lacks is read as the fewest affixes on one that it has.

    given: steps that are certain, such as a user's corrections.
    listed: steps that a list gives, which are very likely.
    closing: suffixes that take in the whole of a hyphenated word (self-aware + ness).
    """

    def __init__(
        self,
        lexicon: Lexicon,
        changes: Changes,
        ranker: Ranker | None,
        given: Mapping[str, Step] = {},
        listed: Mapping[str, Step] = {},
        closing: frozenset[str] = frozenset(),
    ) -> None:
        self.lexicon, self.changes, self.ranker = lexicon, changes, ranker
        self.given, self.listed, self.closing = given, listed, closing
        self.ranked = lru_cache(1 << 16)(self._rank)

    def with_steps(self, given: Mapping[str, Step]) -> Analyser:
        """This analyser, with steps that are certain."""
        if not given:
            return self
        return Analyser(self.lexicon, self.changes, self.ranker, given, self.listed, self.closing)

    def tree(self, word: str, above: tuple[str, ...] = ()) -> Tree:
        """The likeliest step, and so on down. A word is not found again inside itself."""
        for probability, base, change in self.ranked(word):
            if not change.kind:
                return Tree(word, probability=probability, _read=self.readings)
            if base not in above:
                modifier = self.tree(change.affix) if change.kind == COMPOUNDING else None
                return self._join(word, self.tree(base, (*above, word)), change, modifier, probability)
        return Tree(word)

    def readings(self, word: str) -> list[Tree]:
        return sorted(self._trees(word, PLAUSIBLE, ()), key=lambda tree: -tree.confidence)

    def _trees(self, word: str, least: float, above: tuple[str, ...]) -> Iterator[Tree]:
        for probability, base, change in self.ranked(word):
            if probability >= least and not change.kind:
                yield Tree(word, probability=probability, _read=self.readings)
            elif probability >= least and base not in above:
                modifier = self.tree(change.affix) if change.kind == COMPOUNDING else None
                for inner in self._trees(base, least / probability, (*above, word)):
                    yield self._join(word, inner, change, modifier, probability)

    def _join(self, word: str, base: Tree, change: Change, modifier: Tree | None, probability: float) -> Tree:
        judged = change.kind != INFLECTION and word.lower() not in self.given
        opaque = judged and f"{word} {base.word}".lower() in self.lexicon.opaque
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
        listed = self.listed.get(word) or self._listed_inflection(written)
        if listed and not listed[1].kind:
            return [(1.0, *listed)]
        steps = self.changes.steps(word, self.lexicon.known, self.lexicon.accented)
        if not steps[1:]:
            probabilities = [1.0]
        elif self.ranker:
            probabilities = self.ranker.probabilities(self.lexicon.features(written, steps))
        else:
            probabilities = self._by_length(word, steps)
        likely = {step: p for step, p in zip(steps, probabilities, strict=True) if p > 0.001}
        for base, change in list(likely):
            if change.kind == DERIVATION and self.lexicon.is_form_of_adjective(word, base):  # taller
                form = base, change._replace(kind=INFLECTION)
                if form in steps:
                    likely[form] = likely.get(form, 0) + likely.pop((base, change))
        if listed:
            same = [step for step in likely if is_same(step, listed)] or [listed]
            likely = {step: (1 - LISTED) * p for step, p in likely.items()}
            likely[same[0]] = likely.get(same[0], 0) + LISTED
        return sorted(((p, *step) for step, p in likely.items()), key=lambda step: -step[0])

    def _by_length(self, word: str, steps: list[Step]) -> list[float]:
        """Each further affix makes a reading ten times less likely, and a longer base a little more."""
        known, classes, zipf = self.lexicon.known, self.lexicon.classes, self.lexicon.zipf

        def odds(base: str) -> float:
            if base in classes or (base in known and zipf[base] > zipf.get(word, 0)):
                return 1 + len(base) / 100
            return 0.1 * max(p * (change.kind == DERIVATION) for p, _, change in self.ranked(base))

        is_base = classes.get(word, "").lower() == "b"
        found = [0.0 if is_base else odds(base) for base, _ in steps[1:]]
        return [0.0, *(odd / sum(found) for odd in found)] if any(found) else [1.0, *found]

    def _listed_inflection(self, written: str) -> Step | None:
        """The step to the dictionary's lemma, for a language whose changes include no inflection."""
        if self.changes.inflect:
            return None
        word, lemma = written.lower(), self.lexicon.lemma(written).lower()
        if not lemma or lemma == word or word in self.lexicon.classes:
            return None
        if (ending(lemma, word), ending(word, lemma)) in self._derived_forms:
            return None
        return lemma, Change(f"-{ending(word, lemma)}", kind=INFLECTION)

    @cached_property
    def _derived_forms(self) -> set[tuple[str, str]]:
        """The endings of lemma and form where the list often calls the form derived (Polish -ć, -nie)."""
        listed = defaultdict(list)
        for word in islice(self.lexicon.zipf, COMMON_FORMS):
            if (lemma := self.lexicon.lemma(word).lower()) not in ("", word):
                listed[ending(lemma, word), ending(word, lemma)].append(word in self.listed)
        return {endings for endings, found in listed.items() if sum(found) > max(2, len(found) / 3)}

    def _marked_step(self, first: str, mark: str, last: str) -> Step:
        """The step at the last hyphen or space, or after a number, unless a suffix takes in the whole."""
        if last.lower() in ("'s", "’s"):
            return first, Change("-'s", kind=INFLECTION)
        is_particle = len(last) < 4 and self.lexicon.zipf.get(last.lower(), 0) > 6  # mother-in-law
        suffixes = [c for c in self.changes.tails.get(last.lower(), []) if not (c.old or is_particle)]
        is_prefixed = f"{first.lower()}-" in self.changes.affixes and last.lower() in self.lexicon.classes
        if suffixes and " " not in mark and not is_prefixed:  # normal-ish, but not anti-age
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


def is_same(one: Step, other: Step) -> bool:
    """Whether two steps differ at most in how the affix is written."""
    return len({(base, change.affix, change.kind) for base, change in (one, other)}) == 1


def ending(word: str, lemma: str) -> str:
    """What a form has after the stem that it shares with its lemma, accents aside; "∅" if nothing.

    >>> ending("häuser", "haus"), ending("mütter", "mutter")
    ('er', '∅')
    """

    return word[shared_start(unaccented(word), unaccented(lemma)) :] or "∅"
