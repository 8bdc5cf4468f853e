"""Decide which of a corpus's words count for an affix, and as which type."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..data.funnel import some
from ..words import Language, Tree, choose_affixes
from ..words.steps import DERIVATION, INFLECTION

COMMONER = 5  # how many times more frequent than a typo the intended word is
COMMON = 4  # Zipf: ten in a million words
ENGLISH_ENDINGS = "(?:e?s|e?d|ing|e?r|e?st)?(?:'s)?"
# What the analyser calls other affixes, but counts take for the same.
ENGLISH_FORMS = {"-ity": ["icity", "osity"], "-ion": ["ation", "ition"], "-able": ["ible"]}
INFLECTED = {"y": ["i"], "e": ["ing"], "o": ["a", "i", "e"], "a": ["e", "i"]}


class Verdict(NamedTuple):
    word: str  # the lemma, without a compound's first part
    base: str
    reason: str  # why it does not count, if it does not


def affix_names(language: Language, affixes: Sequence[str]) -> list[str]:
    """The affixes in their order, each once, canonical and with its hyphen."""
    names = []
    for affix in affixes.replace(",", " ").split() if isinstance(affixes, str) else affixes:
        prefixes, suffixes = choose_affixes(language, [re.sub("[‐‑–—−]", "-", str(affix))])
        names.append(f"{prefixes[0]}-" if prefixes else f"-{suffixes[0]}")
    if not names:
        raise ValueError('name at least one affix, as in ["-ness", "un-"]')
    return list(dict.fromkeys(names))


class Vocabulary:
    """A corpus's written forms, from a table of their `count` and how often each is `capitalised`."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.counts = table["count"]
        self.uses = self.counts.to_dict()
        self.names = set(table.index[table.capitalised > self.counts / 2])
        self.common = defaultdict[str, list[str]](list)  # by first letter, the most frequent first
        for word in self.counts.index[self.counts >= COMMONER]:
            self.common[word[:1]].append(word)


class Judge:
    """Judges the words of one corpus for one affix."""

    def __init__(self, vocabulary: Vocabulary, language: Language, affix: str, opaque: bool) -> None:
        self.counts, self.uses, self.affix, self.opaque = vocabulary.counts, vocabulary.uses, affix, opaque
        self.prefix, self.suffix = ("", affix[1:]) if affix.startswith("-") else (affix[:-1], "")
        kinds = {change.kind for change in language.analyser.changes.all if change.affix == affix}
        self.is_known, self.inflects = DERIVATION in kinds, INFLECTION in kinds
        if not self.is_known:
            language = language.with_affixes(self.prefix.split(), self.suffix.split())
        self.language, self.lexicon = language, language.analyser.lexicon
        self.labelled = {
            word for word, (_, step) in language.analyser.listed.items() if step.kind == DERIVATION
        }
        self.common = vocabulary.common
        self.forms = ENGLISH_FORMS.get(affix, []) if language.is_english else []
        self.names = set() if self.lexicon.capitalises_nouns else vocabulary.names

    def table(self, corrections: dict[str, bool]) -> pd.DataFrame:
        """A row for each written form that has the affix's letters: its `word`, `count` and `reason`."""
        decisions = {word: "" if counted else "struck out" for word, counted in corrections.items()}
        forms = self.counts[self.counts.index.str.contains(self._pattern(decisions))]
        verdicts = [self._judge_or_cut(written) for written in forms.index]
        table = pd.DataFrame(verdicts, forms.index, Verdict._fields, dtype=str).assign(count=forms)
        table["word"] = self._types(table)

        types = {solid(word): word for word in table.word}
        types |= {solid(str(written)): word for written, word in table.word.items()}
        if unknown := [word for word in corrections if solid(word) not in types]:
            warnings.warn(f"the corpus lacks {some(unknown)}, corrected for {self.affix}", stacklevel=5)
        decided = {types[solid(word)]: reason for word, reason in decisions.items() if solid(word) in types}
        overruled = table.word[table.word.isin(list(decided))]
        table.loc[overruled.index, "reason"] = [decided[word] for word in overruled]
        if len(table) and not self.is_known and table.reason.ne("").all():
            word, reason = table.index[0], table.reason.iloc[0]
            warnings.warn(f"{self.affix} is no derivational affix here: {word} is {reason}", stacklevel=5)
        return table[["word", "count", "reason"]]

    def _types(self, table: pd.DataFrame) -> pd.Series:
        """The spellings of a word are one type (bluish, blue-ish), spelt as in a dictionary if possible."""
        is_new = [not self._is_listed(word) for word in table.word]
        table = table.assign(solid=table.word.map(solid), is_new=is_new)
        bases = table[table.reason == ""].groupby("solid").base.first()
        keys = {word: f"+{base}" for word, base in bases.items()}
        table["type"] = [keys.get(word, word) for word in table.solid]
        return table.sort_values("is_new", kind="stable").groupby("type").word.transform("first")

    def _pattern(self, decisions: dict[str, str]) -> str:
        """Matches every word that could have the affix, so that few need analysing."""
        name = self.prefix or self.suffix
        changes = [change for change in self.language.analyser.changes.all if change.affix == self.affix]
        learnt = [form for change in changes if len(form := change.head or change.new) >= len(name)]
        forms = {*self.language.forms(name), *learnt, *self.forms}
        if self.suffix:  # an inflection can change a last vowel: -ities, -izing
            forms |= {form[:-1] + end for form in forms for end in INFLECTED.get(form[-1], [])}
        pattern = f"(?:{'|'.join(map(re.escape, sorted(forms)))})"
        if self.prefix:
            pattern = f"(?:^|-){pattern}"
        elif self.language.is_english:
            pattern = f".{pattern}{ENGLISH_ENDINGS}$"
        else:
            pattern = f".{pattern}"
        added = [word for word, reason in decisions.items() if not reason and not re.search(pattern, word)]
        return "|".join([pattern, *(f"^{re.escape(word[:-1] or word)}" for word in added)])

    def _judge_or_cut(self, written: str) -> Verdict:
        """Only English's analyser knows solid compounds, so others are cut here (Bundes|regierung)."""
        verdict, known = self._judge(written), self.lexicon.known
        if self.prefix or self.language.is_english or verdict.reason not in ("not derived", "unknown base"):
            return verdict
        for cut in range(3, len(written) - len(self.suffix) - 2):
            has_first = written[:cut] in known or written[: cut - 1] in known  # perhaps with a linking letter
            if has_first and written[cut:] in known and not (last := self._judge(written[cut:])).reason:
                return last
        return verdict

    def _judge(self, written: str) -> Verdict:
        tree = self._reading(written)
        if meant := self._meant(tree):
            tree = self._reading(meant)
        word = tree.word.lower()
        if not (tree.base and self._has_affix(tree)):
            return Verdict(word, "", f"made with {tree.affix}" if tree.affix else "not derived")
        is_marked = word in self.language.corrections or not word.isalpha()  # by the user or the writer
        return Verdict(word, solid(tree.base.word), "" if is_marked else self._doubt(tree, tree.base))

    def _doubt(self, tree: Tree, base: Tree) -> str:
        word, root = tree.word.lower(), base.word.lower()
        if self._is_listed(word):
            if not any(self._is_listed(inner.word) for inner in descent(base)):
                return "unknown base"
            return "opaque" if tree.opaque and not self.opaque else ""
        is_name = word in self.names and root not in self.names  # Kafkaesque has its capital from Kafka
        if is_name and (self.uses[word] > 2 or not self._is_sound(base)):
            return "name"
        is_usual = word in map(str.lower, self.language.spellings(root, self.prefix, self.suffix))
        if not self._fits(base) or not (
            is_usual or self._is_sound(base) or self.uses.get(root, 0) >= COMMONER
        ):
            return "unlikely base"
        words = (inner.word.lower() for inner in descent(base))
        is_used = any(len(word) > 1 and (word in self.uses or word in self.lexicon.known) for word in words)
        return "" if is_used else "unknown base"

    def _reading(self, written: str) -> Tree:
        """A word that no dictionary has is more likely coined than simple, if it can be read as either."""
        marked = self.suffix and re.fullmatch(rf"(.*\w)[-']{re.escape(self.suffix)}", written)
        if marked and self.lexicon.zipf.get(self.suffix, 0) < COMMON:  # new-ish, but not space-ship
            return Tree(written, Tree(marked[1]), self.affix, DERIVATION)
        head = head_of(self.language.analyse(written))
        last = head.word.rpartition("-")[2]
        if self.suffix and self._has_affix(head) and last != head.word and self._is_listed(last):
            head = head if last == self.suffix else head_of(self.language.analyse(last))  # self-awareness
        lemma = self.lexicon.lemma(head.word)
        if lemma != head.word and self._is_listed(lemma):  # the dictionary knows undid and taller as forms
            whole = head_of(self.language.analyse(lemma))
            head = whole if self._has_affix(whole) or self.inflects else head
        if head.base or self._is_listed(head.word):
            return head
        return next(filter(self._has_affix, head.readings), head)

    def _has_affix(self, tree: Tree) -> bool:
        if not tree.affix or tree.affix.startswith("-") != bool(self.suffix):
            return False
        name = self.language.canonical(tree.affix.strip("-"))
        return name in (self.prefix or self.suffix, *self.forms)

    def _is_listed(self, word: str) -> bool:
        return word.lower() in self.lexicon.classes or word.lower() in self.labelled

    def _fits(self, base: Tree) -> bool:
        """Whether a base may be of a class that the affix takes."""
        classes = self.lexicon.classes.get(base.word.lower(), "").lower()
        takes = self.language.takes.get(self.prefix or self.suffix, "").lower()
        return not classes or not takes or any(name in classes for name in takes)

    def _is_sound(self, base: Tree) -> bool:
        """Whether a base is in the dictionary, or is made from a word that is and is itself in use."""
        word = base.word.lower()
        if self._is_listed(word) or self.lexicon.lemma(word):
            return self._fits(base)
        return self.uses.get(word, 0) >= COMMONER and any(self._is_listed(t.word) for t in descent(base))

    def _meant(self, tree: Tree) -> str | None:
        """The far commoner word of which this one is probably a misspelling.

        The better a word is as a coinage, the nearer the other must be.
        """
        word = tree.word.lower()
        has_letters = word.isalpha() and word.startswith(self.prefix) and word.endswith(self.suffix)
        if len(word) < 6 or not has_letters or self._is_listed(word) or word in self.language.corrections:
            return None
        slips = 1 if len(word) < 10 else 2
        if tree.base and self._has_affix(tree):
            usual = self.language.spell(tree.base.word, self.prefix, self.suffix).lower()
            if self._is_sound(tree.base):
                if usual != word and self._is_listed(usual):
                    return usual
                if usual == word or len(word) < 9:
                    return None
                slips = 1
            elif len(word) >= 8 and self.uses.get(tree.base.word, 0) < COMMONER:
                slips = 2
        near = process.extract(
            word, self.common[word[0]], scorer=OSA.distance, score_cutoff=slips, limit=None
        )
        least = COMMONER * self.uses.get(word, 1)
        likely = (other for other, far, _ in near if other.endswith(word[-2:] if far == 1 else self.suffix))
        return next((other for other in likely if self.uses[other] >= least and self._is_listed(other)), None)


def head_of(tree: Tree) -> Tree:
    """A word without its inflection, and without the first part of a compound."""
    while tree.base and tree.kind != DERIVATION:
        tree = tree.base
    return tree


def descent(tree: Tree) -> list[Tree]:
    """A word, its base, and so on, as far as affixes lead."""
    return [tree, *descent(tree.base)] if tree.base and tree.affix else [tree]


def solid(word: str) -> str:
    """Without apostrophes and hyphens, but for that of a range (5-6ish)."""
    return re.sub(r"'|(?<!\d)-|-(?!\d)", "", word.lower())
