"""A language's affixes, bases and rules, read from one file and used to spell and to segment."""

import math
import re
import tomllib
import unicodedata
from collections.abc import Callable, Container, Mapping, Sequence
from copy import copy
from functools import cache, cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from ..options import keywords, refuse_unknown
from .lexicon import bases_of, frequencies, names_of, read_similarity, read_vocabulary, stop_words
from .parsing import Analysis, Parse, Parser
from .spelling import Allomorph, Rule, Spelling

MAX_LENGTH = 64  # longer words are left whole

# Costs measure doubt. An analysis pays for each affix and for each change of spelling.
STRONG, ORDINARY, WEAK = 1.75, 2.75, 5.0
SHORT_BASE, SHORT_BASE_COST = 5, 1.25  # so few letters often match by chance
NAME_COST = 2.0  # Dave is not in daven
ACCEPTED = 6.0  # the most that `segment` accepts
LISTED = 12.0  # the most that the affixes of a candidate may cost

# A word that is itself a base splits if it is near its own base in meaning. It must be nearer the
# more frequent it is than that base (corner, corn), since such words drift from their parts.
RELATED, RARITY_WEIGHT, RANK_OFFSET = 0.12, 0.05, 500


class Language:
    """The morphology that a TOML file describes; english.toml explains the form."""

    def __init__(self, path: str | Path) -> None:
        try:
            self.source = unicodedata.normalize("NFC", Path(path).read_text("utf-8-sig"))
            refuse_unknown(given := tomllib.loads(self.source), keywords(self._read))
            self._read(**given)
        except (TypeError, AttributeError, ValueError, re.error) as error:
            raise ValueError(f"{path} does not describe a language: {error}") from error

    def _read(
        self,
        code: str = "",
        prefixes: str = "",
        suffixes: str = "",
        bases: str = "",
        model: str = "",
        cased_model: str = "",
        strong: str = "",
        weak: str = "",
        expected_after: Mapping[str, str] = {},
        on_names: str = "",
        comparative: Mapping[str, str] = {},
        irregular: str = "",
        family: Sequence[Sequence[str]] = (),
        allomorphs: Mapping[str, Any] = {},
        rules: Sequence[Any] = (),
    ) -> None:
        if bool(bases) == bool(model):
            raise ValueError("give either `bases` or `model`")
        if not re.fullmatch(r"([a-z]{2,3}(-\w+)?)?", code):
            raise ValueError(f"code is a language's short code, such as de, not {code!r}")
        self.code, self.on_names, self.comparative = code, listed(on_names), comparative
        self.prefixes = tuple(sorted(set(listed(prefixes))))
        self.suffixes = tuple(sorted(set(listed(suffixes))))
        self._spelling = Spelling(
            {form: Allomorph(**fields) for form, fields in allomorphs.items()},
            [Rule(**fields) for fields in rules],
        )
        costs = dict.fromkeys(self.prefixes + self.suffixes, ORDINARY if strong else STRONG)
        named = [*listed(strong), *listed(weak), *map(self.canonical, allomorphs)]
        if unknown := [affix for affix in named if affix not in costs]:
            raise ValueError(f"{unknown[0]!r} is not among the prefixes or suffixes")
        words = listed(bases) or bases_of(read_vocabulary(model), [*costs, *allomorphs])
        costs |= dict.fromkeys(listed(strong), STRONG) | dict.fromkeys(listed(weak), WEAK)
        after = {suffix: tuple(listed(endings)) for suffix, endings in expected_after.items()}
        self._parser = Parser(self.prefixes, self.suffixes, costs, after, self._spelling)
        self.bases = frozenset(words)
        self._ranks = {word: rank for rank, word in enumerate(words)}
        self._model = model
        self._names = names_of(read_vocabulary(cased_model)) if cased_model else set()
        self._whole = frozenset(stop_words() if model else ())  # they is not thee + y
        self._family = [(re.compile(pattern), new) for pattern, new in family]
        self._merged: dict[str, str] = {}  # the key of an irregular form, to that of its lemma
        for forms in map(str.split, irregular.split(",")):
            keys = [self.family(form) for form in forms]
            self._merged |= {key: keys[0] for key in keys if key != keys[0]}

    def with_affixes(self, prefixes: Sequence[str], suffixes: Sequence[str]) -> "Language":
        """This language with further affixes in its inventory."""
        wider = copy(self)
        wider.prefixes = tuple(sorted({*self.prefixes, *prefixes}))
        wider.suffixes = tuple(sorted({*self.suffixes, *suffixes}))
        costs = dict.fromkeys([*prefixes, *suffixes], STRONG) | dict(self._parser.costs)
        wider._parser = Parser(
            wider.prefixes, wider.suffixes, costs, self._parser.expected_after, self._spelling
        )
        return wider

    def is_attested(self, word: str) -> bool:
        """Whether wordfreq lists a word, hyphens aside. Without a list for `code`, only bases are."""
        return _lower(word).replace("-", "").casefold() in (frequencies(self.code) or self.bases)

    def canonical(self, affix: str) -> str:
        """The canonical form of an allomorph (im gives in); any other affix is unchanged."""
        return self._spelling.canonical(affix)

    def forms(self, affix: str) -> list[str]:
        """A canonical affix and its allomorphs."""
        return self._spelling.all_forms(affix)

    def spell(self, base: str, prefix: str = "", suffix: str = "") -> str:
        """The usual spelling of a base with a prefix, a suffix or both."""
        return self.spellings(base, prefix, suffix)[0]

    def spellings(self, base: str, prefix: str = "", suffix: str = "") -> list[str]:
        """All spellings, the usual one first. An allomorph given by name (ise) is kept."""
        base, prefix, suffix = _lower(base), _lower(prefix).strip("-"), _lower(suffix).strip("-")
        if not base:
            raise ValueError("cannot spell a word without a base")
        stems = self._spelling.stems(base, self.canonical(suffix)) if suffix else [base]
        heads, tails = self._spelling.forms(prefix, base), self._spelling.forms(suffix, base)
        return list(dict.fromkeys(map("".join, product(heads, stems, tails))))

    def segment(self, word: str, among: Container[str] | None = None) -> Analysis:
        """The best analysis of a word, in lower case, or the word whole if none is convincing.

        `among` gives other bases than the lexicon's.
        """
        word = _lower(word)
        for cost, analysis in self._parse(word, among or self.bases, ACCEPTED):
            if analysis.base != word and self._convinces(word, analysis, cost):
                return analysis
        return Analysis((), word, ())

    def candidates(self, word: str) -> list[Analysis]:
        """The analyses with an affix, best first, including those that `segment` turns down."""
        word = _lower(word)
        found = [(c, a) for c, a in self._parse(word, self.bases, LISTED) if a.base != word]
        found.sort(key=lambda pair: not self._convinces(word, pair[1], pair[0]))
        return list(dict.fromkeys(analysis for _, analysis in found))

    def recover(self, derivative: str, base: str) -> Analysis | None:
        """The affixes that lead from `base`, in the lexicon or not, to `derivative`, if any do."""
        found = self._parse(_lower(derivative), {_lower(base)}, LISTED)
        return found[0][1] if found else None

    def last_suffix(self, word: str) -> str:
        """The suffix that a word ends in, even on a bound stem (compuls-ive), or "" if none."""
        endings = (s for s in self.suffixes if len(s) > 2 and word[3:].endswith(s))
        return "".join(self.segment(word).suffixes[-1:]) or max(endings, key=len, default="")

    def family(self, base: str) -> str:
        """One key for a base and its inflections. Unrelated words may share a key."""
        key = _lower(base)
        for pattern, new in self._family:
            key = pattern.sub(new, key)
        while key in self._merged:
            key = self._merged[key]
        return key

    def _parse(self, word: str, bases: Container[str], budget: float) -> list[Parse]:
        if len(word) > MAX_LENGTH or word in self._whole:
            return []
        found = self._parser.parse(word, bases, budget)
        return sorted(found, key=self._order) if len(found) > 1 else found

    def _order(self, parse: Parse) -> tuple[float, ...]:
        """Fewest affixes first, then the lowest cost, the longest base, the most frequent base."""
        cost, (prefixes, base, suffixes) = parse
        cost += NAME_COST * (base in self._names)
        return len(prefixes + suffixes), cost, -len(base), self._ranks.get(base, 0)

    def _convinces(self, word: str, analysis: Analysis, cost: float) -> bool:
        prefixes, base, suffixes = analysis
        if word not in self.bases:
            if base in self._names and all(self._parser.costs[a] > STRONG for a in prefixes + suffixes):
                cost += NAME_COST
            return cost + SHORT_BASE_COST * (len(base) <= SHORT_BASE) <= ACCEPTED
        if base not in self.bases or cost > ACCEPTED or not self._model:
            return False
        rarity = math.log((self._ranks[word] + RANK_OFFSET) / (self._ranks[base] + RANK_OFFSET))
        return self._similarity(word, base) + RARITY_WEIGHT * rarity >= RELATED

    @cached_property
    def _similarity(self) -> Callable[[str, str], float]:
        return read_similarity(self._model, self._ranks)


def listed(words: str | list[str]) -> list[str]:
    """Words or affixes, however they are set apart, without an affix's hyphen."""
    text = " ".join(words) if isinstance(words, list) else words
    return [word.strip("-") for word in _lower(text).replace(",", " ").split()]


def _lower(text: str) -> str:
    if not isinstance(text, str):
        raise ValueError(f"expected a string, not {text!r}")
    return text.strip().lower()


@cache
def english() -> Language:
    """English, with DagoBERT's affixes and bases."""
    return Language(Path(__file__).with_name("english.toml"))


def load_language(path: str | Path | None = None) -> Language:
    """The language that a file describes, as the file is now; English if there is none."""
    if path and not Path(path).is_file():
        raise FileNotFoundError(f"{path} does not exist: language is a TOML file, or None for English")
    return _read_once(Path(path).resolve(), Path(path).read_bytes()) if path else english()


@lru_cache
def _read_once(path: Path, content: bytes) -> Language:
    return Language(path)


def choose_affixes(language: Language, affixes: Sequence[str] | None) -> tuple[list[str], list[str]]:
    """The prefixes and suffixes named, or all. One outside the inventory needs its hyphen: dis-."""
    if not affixes:
        return list(language.prefixes), list(language.suffixes)
    prefixes, suffixes = set(), set()
    for given in affixes.replace(",", " ").split() if isinstance(affixes, str) else affixes:
        given = str(given).strip().replace("##", "-")
        affix = language.canonical(given.strip("-").lower())
        if affix and (given.endswith("-") or (affix in language.prefixes and given[0] != "-")):
            prefixes.add(affix)
        elif affix and (given.startswith("-") or affix in language.suffixes):
            suffixes.add(affix)
        else:
            raise ValueError(
                f"{given!r} is not in the inventory: write a new prefix as {affix}- and a new suffix "
                f"as -{affix}, or choose from {' '.join(language.prefixes + language.suffixes)}"
            )
    return sorted(prefixes), sorted(suffixes)
