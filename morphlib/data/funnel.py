"""Count what each filter removes from a corpus, and tell the user when that is unusually much."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd

from ..files import read_json, write_json

# For each unit, its filters in order, with the largest share that is usual for each.
FILTERS = {
    "posts": {"unreadable": 0, "deleted": 0.3, "bots": 0.1, "other languages": 0.1, "duplicate posts": 0.2},
    "characters": {"quotations": 0.1, "code": 0.1, "markup": 0.25, "links": 0.25},
    "tokens": {"addresses": 0.1, "numbers": 0.1},
    "derivatives": {
        "stacked affixes": 0.4,
        "doubtful": 0.5,
        "typos": 0.3,
        "names": 0.4,
        "comparatives": 0.3,
        "wrong length": 0.3,
        "gaps": 0.1,
        "twice in a sentence": 0.2,
        "duplicate sentences": 0.2,
    },
}
REMEDIES = {
    "other languages": "language= names another",
    "quotations": "markdown=False keeps them",
    "code": "markdown=False keeps it",
    "wrong length": "a sentence must have 10 to 100 words",
    "typos": "screen=False keeps them",
    "names": "screen=False keeps them",
}


@dataclass
class Funnel:
    """How many of each unit were found, how many each filter removed, and one example of those."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)  # files

    def count(self, name: str, number: int = 1, example: object = "") -> None:
        self.counts[name] += int(number)
        if number and example and name not in self.examples:
            self.examples[name] = " ".join(str(example)[:200].split())[:80]

    def add(self, other: Funnel) -> None:
        self.counts.update(other.counts)
        self.examples = other.examples | self.examples
        self.skipped += other.skipped

    def save(self, folder: Path) -> None:
        write_json(
            folder / "funnel.json", {**self.counts, "examples": self.examples, "skipped": self.skipped}
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        counts = read_json(folder / "funnel.json")
        examples, skipped = counts.pop("examples", {}), counts.pop("skipped", [])
        return cls(Counter(counts), examples, skipped)

    def steps(self) -> Iterator[tuple[str, str, int, int]]:
        """The unit, the filter, what it removed and what was left."""
        for unit, filters in FILTERS.items():
            if left := self.counts[unit]:
                yield unit, "found", 0, left
                for name in filters:
                    left -= self.counts[name]
                    yield unit, name, self.counts[name], left

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.steps(), columns=["unit", "filter", "removed", "left"]).set_index(
            ["unit", "filter"]
        )

    def warn(self) -> None:
        if self.skipped:
            warnings.warn(f"did not read {some(self.skipped)}", stacklevel=4)
        for unit, name, removed, left in self.steps():
            if removed > FILTERS[unit].get(name, 1) * (removed + left):
                message = f"the filter for {name} removed {removed:,} of {removed + left:,} {unit}"
                if name == "unreadable":
                    message = f"skipped {removed:,} unreadable or overlong posts"
                if name in self.examples:
                    message += f", such as {self.examples[name]!r}"
                if name in REMEDIES:
                    message += f"; {REMEDIES[name]}"
                warnings.warn(message, stacklevel=4)

    def __str__(self) -> str:
        return ", ".join(
            f"{unit}: {left:,}" if name == "found" else f"{name}: {removed:,}"
            for unit, name, removed, left in self.steps()
            if unit in ("posts", "derivatives") and (removed or name == "found")
        )


def some(names: list[str], most: int = 10) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
