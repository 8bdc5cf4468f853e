"""Spelling: how affixes are written on a base, and the same rules read backwards."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product

from .steps import Change, shared_start


@dataclass
class Rule:
    """Rewrite the ending of a base before a suffix, where both match their patterns."""

    change: Mapping[str, str]
    base: str = ""
    suffix: str = ""
    use: str = "always"

    def __post_init__(self) -> None:
        if self.use not in ("always", "usually", "sometimes"):
            raise ValueError(f"a rule's use is always, usually or sometimes, not {self.use!r}")
        self.fits_base = re.compile(self.base).search
        self.fits_suffix = re.compile(self.suffix).search

    def apply(self, base: str) -> str | None:
        for old, new in self.change.items():
            if base.endswith(old) and self.fits_base(base):
                return base.removesuffix(old) + new
        return None


@dataclass
class Allomorph:
    """Another form of an affix: the usual one where `base` matches, a variant if there is none."""

    of: str
    base: str = ""

    def __post_init__(self) -> None:
        self.fits_base = re.compile(self.base).search


class Spelling:
    """A language's allomorphs and spelling rules."""

    def __init__(self, allomorphs: Mapping[str, Allomorph], rules: Iterable[Rule]) -> None:
        self.allomorphs = allomorphs
        rules = list(rules)
        self._rules_before = cache(lambda suffix: [r for r in rules if r.fits_suffix(suffix)])

    def canonical(self, affix: str) -> str:
        return self.allomorphs[affix].of if affix in self.allomorphs else affix

    def all_forms(self, affix: str) -> list[str]:
        return [affix, *(form for form, a in self.allomorphs.items() if a.of == affix)]

    def forms(self, affix: str, base: str) -> list[str]:
        """The forms that a canonical affix takes on a base, the usual one first."""
        fitting = [f for f, a in self.allomorphs.items() if a.of == affix and a.fits_base(base)]
        usual = [form for form in fitting if self.allomorphs[form].base]
        return list(dict.fromkeys([*usual, affix, *fitting]))

    def stems(self, base: str, suffix: str) -> list[str]:
        """The forms that a base takes before a canonical suffix, the usual one first."""
        usual: list[str] = []
        rare: list[str] = []
        for rule in self._rules_before(suffix):
            if stem := rule.apply(base):
                (rare if rule.use == "sometimes" else usual).append(stem)
                if rule.use == "always":
                    return usual
        return [*usual, base, *rare]

    def spellings(self, base: str, prefix: str, suffix: str) -> list[str]:
        stems = self.stems(base, self.canonical(suffix)) if suffix else [base]
        return list(map("".join, product(self.forms(prefix, base), stems, self.forms(suffix, base))))

    def changes(self, affix: str) -> list[Change]:
        """Every way in which the rules may write an affix, which is given with its hyphen."""
        forms = self.all_forms(affix.strip("-"))
        if affix.endswith("-"):
            return [Change(affix, form) for form in forms]
        found = [Change(affix, new=form) for form in forms]
        for rule, form in product(self._rules_before(affix[1:]), forms):
            for old, new in rule.change.items():
                if old != new:
                    shared = min(shared_start(old, new), len(old) - 1) if old else 0
                    found.append(Change(affix, "", old[shared:], new[shared:] + form, regular=False))
        return found
