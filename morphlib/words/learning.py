"""Learn from pairs of base and derivative: how to spell by analogy, and how to rank steps."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from .lexicon import Lexicon
from .ranker import Example, Ranker, fit
from .spelling import Spelling
from .steps import Change, Changes, Step, change_between

FOLDS = 5
SMOOTHING = 2  # the number of neighbours that weigh as much as all the more distant ones
BORROWED = 0.2  # the weight of neighbours with another suffix that has the same first letter
VARIANTS, PLAUSIBLE = 4, 0.02  # the most spellings, and the least odds of one against the best
COMMONEST = 200  # of a language's words, which are taken for simple unless the pairs derive them
FREQUENT, SHORT = 3, 8  # so are dictionary words of this Zipf frequency, and at most so many letters
ENOUGH = 500  # pairs, to train a ranker

Neighbours = Mapping[str, Counter]  # the changes on the bases that begin, or end, with some letters


class Pair(NamedTuple):
    base: str
    derivative: str
    affix: str  # with its hyphen


class Analogy(Spelling):
    """Writes an affix as it is written on the known bases that end, and begin, most alike."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        super().__init__({}, [])
        self.pairs = pairs
        self._neighbours, self._stems = cache(self._find_neighbours), cache(self._find_stems)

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
        usual = likeliest((heads.get(base[:size]), 1) for size in range(3))  # by the first two letters
        head = usual[0] if usual else ""
        stems = self._stems(affix[:2]) if affix.startswith("-") else {}
        evidence = []
        for end in ends_of(base):
            borrowed = {(old, new + affix[1:]): count for (old, new), count in stems.get(end, {}).items()}
            evidence += [(borrowed, BORROWED), (endings.get(end), 1)]
        found = [head + base.removesuffix(old) + new for old, new in likeliest(evidence)]
        found = found or [base + affix[1:] if affix.startswith("-") else affix[:-1] + base]
        return sorted(found, key=lambda word: word not in self._underived)

    def stem(self, base: str) -> str:
        """The base as most suffixes find it on the bases that end alike."""
        lower, stems = base.lower(), self._stems("-")
        [(old, new), *_] = likeliest((stems.get(end), 1) for end in ends_of(lower)) or [("", "")]
        stem = lower.removesuffix(old) + new
        return stem.capitalize() if base[:1].isupper() else stem

    @cached_property
    def _underived(self) -> set[str]:
        """The words that the pairs attest and do not explain."""
        return {pair.base.lower() for pair in self.pairs} - {pair.derivative.lower() for pair in self.pairs}

    def _find_neighbours(self, affix: str) -> tuple[Neighbours, Neighbours]:
        """An affix's changes on the bases with each beginning, and on those with each ending."""
        heads, examples = defaultdict[str, Counter](Counter), self.seen.get(affix, [])
        for base, change in examples:
            for start in {base[:size] for size in range(3)}:
                heads[start][change.head] += 1
        return heads, by_ending((base, change.old, change.new) for base, change in examples)

    def _find_stems(self, start: str) -> Neighbours:
        """How each ending changes before all the suffixes that start so."""
        return by_ending(
            (base, change.old, change.new.removesuffix(suffix[1:]))
            for suffix, examples in self.seen.items()
            if suffix.startswith(start)
            for base, change in examples
            if change.new.endswith(suffix[1:])
        )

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


def ends_of(base: str) -> list[str]:
    """From the empty ending to the whole base."""
    return [base[start:] for start in range(len(base), -1, -1)]


def by_ending(changes: Iterable[tuple[str, str, str]]) -> Neighbours:
    """Count each base's old and new ending under every ending of the base that holds the old one."""
    endings = defaultdict[str, Counter](Counter)
    for base, old, new in changes:
        for end in ends_of(base)[len(old) :]:
            endings[end][old, new] += 1
    return endings


def likeliest(evidence: Iterable[tuple[Mapping | None, float]]) -> list:
    """The plausible choices, the best first, from weighted counts that each outweigh those before."""
    shares: dict = defaultdict(float)
    for counts, weight in evidence:
        if counts:
            total = sum(counts.values())
            vote = weight / (total + SMOOTHING)
            for choice in shares:
                shares[choice] *= 1 - total * vote
            for choice, count in counts.items():
                shares[choice] += count * vote
    best = sorted(shares, key=shares.__getitem__, reverse=True)[:VARIANTS]
    return [choice for choice in best if shares[choice] >= PLAUSIBLE * shares[best[0]]]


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
    words = {pair.base for pair in pairs} | everyday_words(Lexicon(code, classes_of(pairs)))
    simple = sorted(word for word in words if word.lower() not in derived)
    examples = []
    for fold in range(FOLDS):
        others = [pair for pair in pairs if fold_of(pair.derivative) != fold]
        lexicon, changes = Lexicon(code, classes_of(others)), all_changes(Analogy(others))
        for word in [*right, *simple]:
            if fold_of(word) == fold:
                steps = changes.steps(word.lower(), lexicon.known, lexicon.accented)
                wanted = right.get(word, {(word.lower(), "")})
                merits = [float((base, change.affix) in wanted) for base, change in steps]
                if any(merits) and steps[1:]:
                    weight = 1 if word in right else simple_weight(word, lexicon.zipf.get(word.casefold(), 0))
                    examples.append(Example(lexicon.features(word, steps), merits, weight))
    return fit(examples, width=16, epochs=4, members=2)


def everyday_words(lexicon: Lexicon) -> set[str]:
    """Most of these are simple. Without them, every word that the pairs lack would look derived."""
    frequent = takewhile(lambda word: lexicon.zipf[word] >= FREQUENT, lexicon.zipf)
    short = (word for word in frequent if len(word) <= SHORT and word not in lexicon.classes)
    lemmas = {lemma for word in short if (lemma := lexicon.lemma(word)).lower() == word}
    return lemmas | set(islice(lexicon.zipf, COMMONEST))


def simple_weight(word: str, zipf: float) -> float:
    """A word that is listed as no derivative may still be one, and the rarer and longer, the likelier."""
    by_frequency = 2.5 if zipf >= 4 else 0.7 if zipf >= FREQUENT else 0.1
    return by_frequency * min(1, 0.5 ** (len(word) - 6))


def fold_of(word: str) -> int:
    return zlib.adler32(word.lower().encode()) % FOLDS
