"""Learn from pairs of base and derivative: how to spell by analogy, and how to rank steps."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from .lexicon import Lexicon, frequencies
from .ranker import Example, Ranker, fit
from .spelling import Spelling
from .steps import Change, Changes, Step, change_between

FOLDS = 5
SMOOTHING = 1.5  # the number of neighbours that weigh as much as all the more distant ones
ANY_SUFFIX = "-"
COMMONEST = 200  # of a language's words, which are taken for simple unless the pairs derive them
ENOUGH = 500  # pairs, to train a ranker


class Pair(NamedTuple):
    base: str
    derivative: str
    affix: str  # with its hyphen


class Analogy(Spelling):
    """Writes an affix as it is written on the known bases that end, and begin, most alike."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        super().__init__({}, [])
        self.pairs = pairs
        self._neighbours = cache(self._find_neighbours)

    @cached_property
    def seen(self) -> dict[str, list[tuple[str, Change]]]:
        """For each affix, its bases with their changes."""
        seen = defaultdict(list)
        for base, derivative, affix in self.pairs:
            seen[affix].append((base.lower(), change_between(base.lower(), derivative.lower(), affix)))
        return dict(seen)

    def changes(self, affix: str) -> list[Change]:
        counts = Counter(change for _, change in self.seen.get(affix, []))
        often = max(2, counts.total() / 50)
        learnt = [change._replace(regular=count >= often) for change, count in counts.most_common()]
        return [*learnt, *super().changes(affix)]

    def spellings(self, base: str, prefix: str, suffix: str) -> list[str]:
        words = self._attach(base, f"-{suffix}") if suffix else [base]
        return [word for inner in words for word in self._attach(inner, f"{prefix}-")] if prefix else words

    def _attach(self, base: str, affix: str) -> list[str]:
        """The spellings with one affix, the likeliest first."""
        heads, endings = self._neighbours(affix)
        usual_head = votes(heads, (base[:size] for size in range(3)))  # by the first two letters
        fitting = votes(endings, (base[start:] for start in range(len(base), -1, -1)))
        found = [usual_head[0] + base.removesuffix(old) + new for old, new in fitting[:4]]
        return found or [base + affix[1:] if affix.startswith("-") else affix[:-1] + base]

    def stem(self, base: str) -> str:
        """The base as most suffixes find it on the bases that end alike."""
        stem = self._attach(base.lower(), ANY_SUFFIX)[0]
        return stem.capitalize() if base[:1].isupper() else stem

    def _examples(self, affix: str) -> list[tuple[str, Change]]:
        if affix != ANY_SUFFIX:
            return self.seen.get(affix, [])
        return [
            (base, change._replace(new=change.new.removesuffix(suffix[1:])))
            for suffix, examples in self.seen.items()
            for base, change in examples
            if suffix.startswith("-") and change.new.endswith(suffix[1:])
        ]

    def _find_neighbours(self, affix: str) -> tuple[dict, dict]:
        """The changes on the bases with each beginning, and on those with each ending."""
        heads, endings = defaultdict[str, Counter](Counter), defaultdict[str, Counter](Counter)
        for base, (_, head, old, new, *_) in self._examples(affix):
            for size in range(len(base) + 1):
                heads[base[:size]][head] += 1
                if size >= len(old):
                    endings[base[len(base) - size :]][old, new] += 1
        return heads, endings

    def capitalises(self, base: str, prefix: str, suffix: str) -> bool:
        """Whether a derivative has a capital, as most do with its affix on bases of the same case."""
        has_capital = base[0].isupper()
        for affix in (f"-{suffix}", f"{prefix}-"):
            has_capital = self._capitals.get((affix, has_capital), has_capital)
        return has_capital

    @cached_property
    def _capitals(self) -> dict[tuple[str, bool], bool]:
        lead = Counter[tuple[str, bool]]()
        for base, derivative, affix in self.pairs:
            lead[affix, base[0].isupper()] += 1 if derivative[0].isupper() else -1
        return {key: count > 0 for key, count in lead.items() if count}


def votes(neighbours: dict, contexts: Iterable[str]) -> list:
    """Choices from the likeliest down, where each longer context outweighs the shorter ones."""
    shares: dict = defaultdict(float)
    for context in contexts:
        if counts := neighbours.get(context):
            total = counts.total()
            for choice in shares:
                shares[choice] *= SMOOTHING / (total + SMOOTHING)
            for choice, count in counts.items():
                shares[choice] += count / (total + SMOOTHING)
    return sorted(shares, key=shares.__getitem__, reverse=True)


def classes_of(pairs: Iterable[Pair]) -> dict[str, str]:
    """Each word of the pairs: b if it is a base, d if a derivative, in capitals if it is written so."""
    classes = defaultdict(set)
    for base, derivative, _ in pairs:
        classes[base.lower()].add("B" if base[0].isupper() else "b")
        classes[derivative.lower()].add("D" if derivative[0].isupper() else "d")
    return {word: "".join(sorted(letters)) for word, letters in classes.items()}


def listed_steps(analogy: Analogy) -> dict[str, Step]:
    """The first step that the pairs give for each derivative."""
    steps: dict[str, Step] = {}
    for base, derivative, affix in analogy.pairs:
        steps.setdefault(
            derivative.lower(), (base.lower(), change_between(base.lower(), derivative.lower(), affix))
        )
    return steps


def all_changes(analogy: Analogy) -> Changes:
    return Changes(change for affix in analogy.seen for change in analogy.changes(affix))


def train(pairs: Sequence[Pair], code: str) -> Ranker | None:
    """Each word is shown as the other folds' pairs see it, so as a new word will be seen."""
    if len(pairs) < ENOUGH:
        return None
    right = defaultdict(set)
    for base, derivative, affix in pairs:
        right[derivative].add((base.lower(), affix))
    derived = {word.lower() for word in right}
    words = {pair.base for pair in pairs} | set(islice(frequencies(code), COMMONEST))
    simple = sorted(word for word in words if word.lower() not in derived)
    examples = []
    for fold in range(FOLDS):
        others = [pair for pair in pairs if fold_of(pair.derivative) != fold]
        lexicon, changes = Lexicon(code, classes_of(others)), all_changes(Analogy(others))
        for word in [*right, *simple]:
            if fold_of(word) == fold:
                steps, wanted = (
                    changes.steps(word.lower(), lexicon.known, lexicon.accented),
                    right.get(word, {(word.lower(), "")}),
                )
                merits = [float((base, change.affix) in wanted) for base, change in steps]
                if any(merits) and steps[1:]:
                    weight = 1 if word in right else simple_weight(word, lexicon.zipf.get(word.casefold(), 0))
                    examples.append(Example(lexicon.features(word, steps), merits, weight))
    return fit(examples, width=16, epochs=4, members=2)


def simple_weight(word: str, zipf: float) -> float:
    """A word that is listed as no derivative may still be one, and the rarer and longer, the likelier."""
    by_frequency = 2.5 if zipf >= 4 else 0.7 if zipf >= 3 else 0.1
    return by_frequency * min(1, 0.5 ** (len(word) - 6))


def fold_of(word: str) -> int:
    return zlib.adler32(word.lower().encode()) % FOLDS
