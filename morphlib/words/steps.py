"""The ways in which affixes are written, and every single step that could have made a word."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple
from unicodedata import normalize

DERIVATION, INFLECTION, COMPOUNDING = "derivation", "inflection", "compounding"


class Change(NamedTuple):
    """One way to write an affix: `head` goes before the base, whose ending `old` becomes `new`."""

    affix: str  # canonical and with its hyphen (un-, -ness), or the first word of a compound
    head: str = ""
    old: str = ""
    new: str = ""
    kind: str = DERIVATION
    regular: bool = True  # so it may be undone even if that leaves an unknown word


Step = tuple[str, Change]  # a base, and what was done to it
WHOLE = Change("", kind="")


def shared_start(one: str, other: str) -> int:
    """How many letters two words have in common at their start."""
    differing = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def unaccented(word: str) -> str:
    return word if word.isascii() else "".join(normalize("NFD", letter)[0] for letter in word)


def change_between(base: str, word: str, affix: str) -> Change:
    """The least change that turns a base into a word, and holds all of a suffix and any doubled letter.

    >>> change_between("happy", "happiness", "-ness")[:4]
    ('-ness', '', 'y', 'iness')
    >>> change_between("run", "runner", "-er")[:4]
    ('-er', '', 'n', 'nner')
    """
    expected = len(affix) - 1 if affix.endswith("-") else 0
    starts = sorted(range(expected + 3), key=lambda start: abs(start - expected))
    start = max(starts, key=lambda start: shared_start(base, word[start:]))
    shared = shared_start(base, word[start:])
    if affix.startswith("-") and word.endswith(affix[1:]):
        stem = word[start : 1 - len(affix)]
        shared = len(base) - 1 if stem == base + base[-1:] else min(shared, len(stem))
    return Change(affix, word[:start], base[shared:], word[start + shared :])


class Changes:
    """Changes, indexed by the letters that they leave at the two ends of a word."""

    def __init__(self, changes: Iterable[Change]) -> None:
        unique: dict[tuple, Change] = {}
        for change in changes:
            unique.setdefault(change[:5], change)
        self.all = list(unique.values())
        self.inflect = any(change.kind == INFLECTION for change in self.all)
        self.affixes = {change.affix for change in self.all}
        heads, tails = defaultdict(list), defaultdict(list)
        for change in self.all:
            if change.head:
                heads[change.head].append(change)
            elif change.new:
                tails[change.new].append(change)
        # The start of every head and the end of every tail are keys too, so the first miss ends a search.
        self.heads = {h[:size]: heads.get(h[:size], []) for h in heads for size in range(1, len(h) + 1)}
        self.tails = {t[start:]: tails.get(t[start:], []) for t in tails for start in range(len(t))}

    def steps(self, word: str, known: Container[str], accented: Mapping[str, str] = {}) -> list[Step]:
        """The word whole, and every step that could have made it.

        accented: bases by their unaccented form, since a suffix may add or remove an accent (Macht, mächtig).
        Compounds are tried where inflections are known, since pairs and written rules teach neither.
        """
        steps = [(word, WHOLE), *self.undo(word, known)]
        if accented:
            stems = ((unaccented(base), change) for base, change in steps if change.regular and change.new)
            others = [(accented[stem], change) for stem, change in stems if stem in accented]
            steps = list(dict.fromkeys(steps + others))
        if self.inflect:
            steps += [step for step in compounds(word, known) if not self._is_affixed(*step)]
        return steps

    def _is_affixed(self, last: str, change: Change) -> bool:
        return f"{change.head}-" in self.affixes or f"-{last}" in self.affixes

    def undo(self, word: str, known: Container[str]) -> list[Step]:
        """Each base, with its change, that is a known word, or a shorter one left by a regular change."""
        steps, length = [], len(word)
        for size in range(1, length):
            if (changes := self.tails.get(word[-size:])) is None:
                break
            stem = word[:-size]
            for change in changes:
                base = stem + change.old
                if base in known or (change.regular and 2 < len(base) < length):
                    steps.append((base, change))
        for size in range(1, length - 1):
            if (changes := self.heads.get(word[:size])) is None:
                break
            for change in changes:
                if word.endswith(change.new, size):
                    base = word[size:].removesuffix(change.new) + change.old
                    if base in known or (change.regular and 2 < len(base) < length):
                        steps.append((base, change))
        return steps


def compounds(word: str, known: Container[str]) -> list[Step]:
    """Each cut into two known words, or into one long known word and a remainder."""
    steps = []
    for cut in range(2, len(word) - 1):
        first, last = word[:cut], word[cut:]
        if last in known and (first in known or (len(last) > 4 and cut > 2)):
            steps.append((last, Change(first, first, kind=COMPOUNDING)))
    return steps
