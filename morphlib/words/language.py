"""A language, read from one file, written or learnt, and used to analyse, segment and spell."""

import base64
import json
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from ..files import PathLike, as_path, atomically, digest
from ..options import keywords, refuse_unknown
from .analyser import Analyser
from .corrections import Correction
from .learning import Analogy, Pair, classes_of, listed_steps, train
from .lexicon import EnglishLexicon, Lexicon, bases_of, frequencies, read_vocabulary
from .ranker import Ranker, read_ranker
from .segmenting import CONVINCING, Analysis, Segmenter
from .spelling import Allomorph, Rule, Spelling
from .steps import INFLECTION, Change, Changes, Step
from .tree import Tree

IN_INVENTORY = 0.001  # the least share of a learnt language's pairs that an affix of its inventory has
RETIRED = ("cased_model", "strong", "weak", "expected_after", "comparative")  # in files saved by 0.2.0


class Language:
    """The morphology that a TOML file describes; english.toml explains the form."""

    def __init__(self, path: PathLike) -> None:
        try:
            self._read_text(Path(path).read_text("utf-8-sig"))
        except (TypeError, AttributeError, ValueError, re.error) as error:
            raise ValueError(f"{path} does not describe a language: {error}") from error

    def _read_text(self, source: str) -> None:
        self.source = unicodedata.normalize("NFC", source)
        self.fingerprint = digest(self.source)
        given = {key: value for key, value in tomllib.loads(self.source).items() if key not in RETIRED}
        refuse_unknown(given, keywords(self._read))
        self._read(**given)

    def _read(
        self,
        code: str = "",
        prefixes: str = "",
        suffixes: str = "",
        bases: str = "",
        model: str = "",
        on_names: str = "",
        seldom_new: str = "",
        compounding: str = "",
        takes: Mapping[str, str] = {},
        closing: str = "",
        prefer_attested: bool = False,
        irregular: str | Mapping[str, str] = "",
        family: Sequence[Sequence[str]] = (),
        allomorphs: Mapping[str, Any] = {},
        rules: Sequence[Any] = (),
        pairs: str = "",
        ranker: str = "",
        corrections: Sequence[Mapping[str, str]] = (),
    ) -> None:
        if [bool(bases), bool(model), bool(pairs)].count(True) != 1:
            raise ValueError("give either `bases` or `model`")
        if not re.fullmatch(r"([a-z]{2,3}(-\w+)?)?", code):
            raise ValueError(f"code is a language's short code, such as de, not {code!r}")
        self.code, self.on_names, self.is_learnt = code, listed(on_names), bool(pairs)
        self.seldom_new, self.compounding = frozenset(listed(seldom_new)), frozenset(compounding.split())
        self.takes = dict(takes)
        self.prefixes = tuple(sorted(set(listed(prefixes))))
        self.suffixes = tuple(sorted(set(listed(suffixes))))
        self._inventory = [*self.prefixes, *self.suffixes, *allomorphs]
        self._spelling = Spelling(
            {form: Allomorph(**fields) for form, fields in allomorphs.items()},
            [Rule(**fields) for fields in rules],
        )
        if unknown := set(map(self.canonical, allomorphs)) - {*self.prefixes, *self.suffixes}:
            raise ValueError(f"{min(unknown)!r} is not among the prefixes or suffixes")
        self._pairs = [Pair(*line.split("\t")) for line in pairs.splitlines()]
        if pairs:
            self._spelling = Analogy(self._pairs)
        self._listed = listed(bases) or [pair.base.lower() for pair in self._pairs]
        self._model, self._ranker = model, base64.b64decode(ranker)
        self._closing = frozenset(f"-{suffix}" for suffix in listed(closing))
        self._prefer_attested = prefer_attested
        self._corrected = {_lower(w): _lower(text) for table in corrections for w, text in table.items()}
        self._family = [(re.compile(pattern), new) for pattern, new in family]
        self._irregular: dict[str, Step] = {}
        self._merged: dict[str, str] = {}  # the key of an irregular form, to that of its lemma
        for suffix, text in irregular.items() if isinstance(irregular, Mapping) else [("", irregular)]:
            for lemma, *forms in map(str.split, filter(str.strip, text.split(","))):
                if suffix:
                    self._irregular |= dict.fromkeys(forms, (lemma, Change(f"-{suffix}", kind=INFLECTION)))
                key = self.family(lemma)
                self._merged |= {other: key for other in map(self.family, forms) if other != key}

    def __reduce__(self) -> tuple[Any, ...]:
        return described, (self.source, self.prefixes, self.suffixes)

    def __repr__(self) -> str:
        return f"<Language {self.code}: {len(self.prefixes)} prefixes, {len(self.suffixes)} suffixes>"

    @property
    def is_english(self) -> bool:
        return self.code.partition("-")[0] == "en"

    def save(self, path: PathLike) -> None:
        """Write the one file that `language=` reads."""
        with atomically(as_path(path)) as draft:
            draft.write_text(self.source, "utf-8")

    def with_affixes(self, prefixes: Iterable[str], suffixes: Iterable[str]) -> Language:
        """This language with further affixes in its inventory."""
        wider = tuple(sorted({*self.prefixes, *prefixes})), tuple(sorted({*self.suffixes, *suffixes}))
        return self if wider == (self.prefixes, self.suffixes) else described(self.source, *wider)

    def corrected(self, corrections: Mapping[str, str]) -> Language:
        """This language with the user's own analyses, as in {"unlockable": "un+lock+able"}."""
        if not corrections:
            return self
        quoted = [
            [json.dumps(_lower(text), ensure_ascii=False) for text in pair] for pair in corrections.items()
        ]
        lines = "".join(f"{word} = {text}\n" for word, text in dict(quoted).items())
        language = described(f"{self.source}\n[[corrections]]\n{lines}", self.prefixes, self.suffixes)
        language.analyse("")  # so that a wrong correction is refused now
        return language

    @cached_property
    def bases(self) -> frozenset[str]:
        """The words at which `segment` stops."""
        return frozenset(self._listed or bases_of(read_vocabulary(self._model), self._inventory))

    @cached_property
    def corrections(self) -> dict[str, Correction]:
        return {w: Correction(w, text, self, self._uncorrected) for w, text in self._corrected.items()}

    @cached_property
    def analyser(self) -> Analyser:
        inner = dict(step for correction in self.corrections.values() for step in correction.steps())
        outer = dict(next(correction.steps()) for correction in self.corrections.values())
        return self._uncorrected.with_steps(inner | outer)

    @cached_property
    def _uncorrected(self) -> Analyser:
        changes = [change for affix in self._affixes() for change in self._spelling.changes(affix)]
        listed: dict[str, Step] = {}
        if isinstance(self._spelling, Analogy):
            ranker = read_ranker(self._ranker)[0] if self._ranker else None
            lexicon, listed = Lexicon(self.code, classes_of(self._pairs)), listed_steps(self._spelling)
            changes += [change for affix in self._spelling.seen for change in self._spelling.changes(affix)]
        elif self.is_english:
            ranker, lexicon, learnt, common = english_ranker()
            known = {change.affix for change in learnt}
            changes = [
                *learnt,
                *(change for change in changes if change.affix not in known or not change.regular),
            ]
            listed = common | {
                form: step for form, step in self._irregular.items() if lexicon.lemma(form) == step[0]
            }
        else:
            ranker, lexicon = None, Lexicon(self.code, dict.fromkeys(self.bases, "b"))
            changes = [change._replace(regular=True) for change in changes]
        if not ranker and not self.is_learnt:
            lexicon.known = set(lexicon.classes)
        return Analyser(lexicon, Changes(changes), ranker, {}, listed, self._closing)

    def _affixes(self) -> list[str]:
        return [*(f"{prefix}-" for prefix in self.prefixes), *(f"-{suffix}" for suffix in self.suffixes)]

    def analyse(self, word: str) -> Tree:
        """The likeliest tree of a word, down to its root."""
        return self.analyser.tree(self.analyser.lexicon.cased(_clean(word)))

    def analyse_all(self, words: Iterable[str]) -> list[Tree]:
        return list(map(self.analyse, words))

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
        if _lower(prefix).startswith("-") or _lower(suffix).endswith("-") or "+" in prefix + suffix:
            raise ValueError("give at most one prefix and one suffix, as in prefix='un', suffix='ness'")
        base, prefix, suffix = _clean(base).strip("-"), _lower(prefix).strip("-"), _lower(suffix).strip("-")
        if not base:
            raise ValueError("cannot spell a word without a base")
        found = list(dict.fromkeys(self._spelling.spellings(base.lower(), prefix, suffix)))
        if self._prefer_attested and suffix == self.canonical(suffix):
            found = self._attested_first(found, base.lower(), prefix, suffix)
        if isinstance(self._spelling, Analogy) and self._spelling.capitalises(base, prefix, suffix):
            return [word.capitalize() for word in found]
        return found

    def _attested_first(self, spellings: list[str], base: str, prefix: str, suffix: str) -> list[str]:
        if not (prefix or self.is_learnt) and (listed := self._listed_spellings.get((base, f"-{suffix}"))):
            return list(dict.fromkeys([listed, *spellings]))
        zipf = frequencies(self.code)
        if spellings[0].casefold() in zipf:
            return spellings
        others = {base + other for other in self.suffixes if other != suffix}  # legally is not legal + y
        own = {word for word in spellings if word.endswith(suffix) and word not in others}
        return sorted(spellings, key=lambda word: -zipf.get(word.casefold(), 0) if word in own else 0)

    @cached_property
    def _listed_spellings(self) -> dict[tuple[str, str], str]:
        """The commonest listed word for each base and affix, unless the regular form is commoner."""
        zipf, found = frequencies(self.code), {}
        for word, (base, change) in sorted(self._uncorrected.listed.items(), key=lambda s: zipf.get(s[0], 0)):
            if change.kind == INFLECTION and change.affix[1:] in self.suffixes:
                continue  # worn is not wear with the -en of sharpen
            regular = self._spelling.spellings(base, "", change.affix[1:])[0]
            if change.affix.startswith("-") and zipf.get(word, 0) > zipf.get(regular, 0) + 1:
                found[base, change.affix] = word
        return found

    def attach(self, analysis: Analysis) -> str:
        """The usual spelling of a base with any number of affixes."""
        word = analysis.base
        for suffix in analysis.suffixes:
            word = self.spell(word, suffix=suffix)
        for prefix in reversed(analysis.prefixes):
            word = self.spell(word, prefix=prefix)
        return word

    def stem(self, base: str) -> str:
        """What a base is before most suffixes (Entwickl), if the language is learnt; otherwise the base."""
        return self._spelling.stem(base) if isinstance(self._spelling, Analogy) else base

    def segment(self, word: str, among: Container[str] | None = None) -> Analysis:
        """The likeliest cut into affixes of the inventory and one of `bases`, or else the word whole.

        `among` gives other bases.
        """
        word = _lower(word)
        if word in self.corrections:
            return self.corrections[word].analysis
        cuts = self.segmenter.ranked(word, among or self.bases)
        return cuts[0][0] if cuts and cuts[0][1] >= CONVINCING else Analysis((), word, ())

    def candidates(self, word: str) -> list[Analysis]:
        """The cuts with an affix, best first, including those that `segment` turns down."""
        cuts = [self.segment(word), *dict(self.segmenter.ranked(_lower(word), self.bases, further=True))]
        return [cut for cut in dict.fromkeys(cuts) if cut.affixes]

    def recover(self, derivative: str, base: str) -> Analysis | None:
        """The affixes that lead from `base`, in the lexicon or not, to `derivative`, if any do."""
        word, base = _lower(derivative), _lower(base)
        if word == base:
            return Analysis((), base, ())
        cuts = (cut for cut, _ in self.segmenter.cuts(word, {base}))
        return min(cuts, key=lambda cut: len(cut.affixes), default=None)

    @cached_property
    def segmenter(self) -> Segmenter:
        affixes = self._affixes()
        analysed = [change for change in self.analyser.changes.all if change.affix in affixes]
        written = [change for affix in affixes for change in self._spelling.changes(affix)]
        return Segmenter(self.analyser, analysed + written, self._spelling)

    def last_suffix(self, word: str) -> str:
        """The suffix that a word ends in, even on a bound stem (compuls-ive), or "" if none."""
        endings = (s for s in self.suffixes if len(s) > 2 and word[3:].endswith(s))
        return "".join(self.segment(word).suffixes[-1:]) or max(endings, key=len, default="")

    def family(self, base: str) -> str:
        """One key for a base and its inflections. Unrelated words may share a key."""
        key = _lower(self.analyse(base).lemma if self.is_learnt else base)
        for pattern, new in self._family:
            key = pattern.sub(new, key)
        while key in self._merged:
            key = self._merged[key]
        return key


def listed(words: str | list[str]) -> list[str]:
    """Words or affixes, however they are set apart, without an affix's hyphen."""
    text = " ".join(words) if isinstance(words, list) else words
    return [word.strip("-") for word in _lower(text).replace(",", " ").split()]


def _clean(text: str) -> str:
    if not isinstance(text, str):
        raise ValueError(f"expected a string, not {text!r}")
    return unicodedata.normalize("NFC", text.strip())


def _lower(text: str) -> str:
    return _clean(text).lower()


@lru_cache(16)
def described(source: str, prefixes: tuple[str, ...] = (), suffixes: tuple[str, ...] = ()) -> Language:
    """The language of a file's text, with any other inventory."""
    language = Language.__new__(Language)
    language._read_text(source)
    language.prefixes, language.suffixes = prefixes or language.prefixes, suffixes or language.suffixes
    return language


def learn(pairs: Sequence[Pair], code: str) -> Language:
    """The language that pairs of base and derivative show."""
    counts = Counter(pair.affix for pair in pairs)
    inventory = sorted(affix for affix, count in counts.items() if count >= IN_INVENTORY * len(pairs))
    fields = {
        "code": code,
        "prefixes": " ".join(affix for affix in inventory if affix.endswith("-")),
        "suffixes": " ".join(affix for affix in inventory if affix.startswith("-")),
    }
    source = "".join(f"{name} = {json.dumps(text, ensure_ascii=False)}\n" for name, text in fields.items())
    source += (
        "prefer_attested = true\npairs = '''\n" + "".join("\t".join(pair) + "\n" for pair in pairs) + "'''\n"
    )
    described(source)  # so that a wrong code is refused before the training
    if ranker := train(pairs, code):
        source += f"ranker = '{base64.b64encode(ranker.to_bytes()).decode()}'\n"
    return described(source)


@cache
def english() -> Language:
    """English, with DagoBERT's affixes and bases."""
    return Language(Path(__file__).with_name("english.toml"))


@cache
def english_ranker() -> tuple[Ranker, Lexicon, list[Change], dict[str, Step]]:
    """What scripts/train_analyser.py has learnt."""
    ranker, tables = read_ranker(Path(__file__).with_name("english.npz").read_bytes())
    changes = [Change(*fields) for fields in tables.pop("changes")]
    listed = {word: (base, Change(*fields)) for word, (base, fields) in tables.pop("listed").items()}
    return ranker, EnglishLexicon(**tables), changes, listed


def load_language(language: Language | PathLike | None = None) -> Language:
    """A language itself, or the one that a file describes as the file is now; English if there is none."""
    if not language:
        return english()
    if isinstance(language, Language):
        return language
    if not (path := as_path(language)).is_file():
        raise FileNotFoundError(
            f"{language} does not exist: language is a file (learn_language makes one), or None"
        )
    return _read_once(path.resolve(), path.read_bytes())


@lru_cache(16)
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
