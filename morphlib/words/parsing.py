"""Find every way to read a word as affixes on a base, and what each reading costs."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from .spelling import Spelling

# What spelling adds to the cost of an analysis.
CHANGE = 1.0  # the base is respelt before a suffix (happiness)
VARIANT = 1.0  # the rules prefer another spelling (happyness)
MISSPELT = 6.0  # the rules do not allow it (stopable, imtired)


class Analysis(NamedTuple):
    """A word's base and its affixes, canonical and in reading order."""

    prefixes: tuple[str, ...]
    base: str
    suffixes: tuple[str, ...]


Parse = tuple[float, Analysis]  # with its cost


class Parser:
    """Strips affixes while their costs fit a budget, which is what keeps the search short."""

    def __init__(
        self,
        prefixes: Sequence[str],
        suffixes: Sequence[str],
        costs: Mapping[str, float],
        expected_after: Mapping[str, tuple[str, ...]],
        spelling: Spelling,
    ) -> None:
        self.costs, self.expected_after, self.spelling = costs, expected_after, spelling
        self.cheapest = min(costs.values(), default=0)
        self.endings = spelling.endings(suffixes)
        forms = {form: prefix for prefix in prefixes for form in spelling.all_forms(prefix)}
        # Every head of a key is a key too, so the first miss ends the search.
        self.beginnings = {f[: i + 1]: forms.get(f[: i + 1]) for f in forms for i in range(len(f))}

    def parse(self, word: str, bases: Container[str], budget: float) -> list[Parse]:
        """Every analysis whose affixes fit the budget, with the word whole if it is a base."""
        found = self._strip_suffixes(word, bases, budget)
        size = 1
        while size < len(word) and (form := word[:size]) in self.beginnings:
            if prefix := self.beginnings[form]:
                rest = word[size:].removeprefix("-")
                cost = 0 if word[size] == "-" else self.costs[prefix]  # the writer marked the cut
                for more, inner in self.parse(rest, bases, budget - cost) if cost <= budget else ():
                    more += MISSPELT * (form not in self.spelling.forms(prefix, rest))
                    found.append((cost + more, Analysis((prefix, *inner.prefixes), *inner[1:])))
            size += 1
        return found

    def _strip_suffixes(self, word: str, bases: Container[str], budget: float) -> list[Parse]:
        found = [(0.0, Analysis((), word, ()))] if word in bases else []
        size = 1
        while size <= len(word) and (readings := self.endings.get(word[-size:])) is not None:
            for ending, suffix, form in readings:
                inner = word[:-size] + ending
                own = 0 if inner.endswith(self.expected_after.get(suffix, ())) else self.costs[suffix]
                left = budget - own
                if left < 0 or (left < self.cheapest and inner not in bases):
                    continue
                for cost, (_, base, suffixes) in self._strip_suffixes(inner, bases, left):
                    cost += own + self._spelling_cost(word, inner, suffix, form)
                    found.append((cost, Analysis((), base, (*suffixes, suffix))))
            size += 1
        return found

    def _spelling_cost(self, word: str, inner: str, suffix: str, form: str) -> float:
        stem, stems = word.removesuffix(form), self.spelling.stems(inner, suffix)
        if stem not in stems or form not in self.spelling.forms(suffix, inner):
            return MISSPELT
        return CHANGE * (stem != inner) + VARIANT * (stem != stems[0])
