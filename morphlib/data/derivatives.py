"""Decide which of a corpus's words are derivatives, and of what."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ..words import Analysis, Language, Tree
from ..words.lexicon import stop_words
from ..words.screening import Evidence
from ..words.segmenting import CONVINCING
from ..words.steps import DERIVATION
from .funnel import Funnel
from .items import kind_of

ANALYSIS = ("word", "derivative", "base", "prefix", "suffix", "kind", "base_suffix")
POSSIBLE = 0.05  # a less likely reading is not even counted
ATTESTED = 100_000  # the most frequent words are the evidence on all others


@dataclass(frozen=True)
class Selection:
    """Which words to mine."""

    language: Language
    prefixes: list[str]
    suffixes: list[str]
    overrides: dict[str, str]
    screen: bool
    outermost: bool
    in_vocabulary: bool
    full_lexicon: bool = False


class Found(NamedTuple):
    derivative: str
    analysis: Analysis
    probability: float


class Finder:
    """Reads a word as the paper does, down to a base in the vocabulary, or in the full lexicon."""

    def __init__(self, chosen: Selection) -> None:
        self.chosen, self.language = chosen, chosen.language.corrected(chosen.overrides)
        self.prefix_forms = {
            form for prefix in self.language.prefixes for form in self.language.forms(prefix)
        }
        self.lexicon = self.language.analyser.lexicon
        self.stop_words = frozenset(stop_words() if self.language.is_english else ())

    def find(self, written: str, capitalised: bool) -> Found | None:
        head, _, rest = written.partition("-")
        word = head + rest if head in self.prefix_forms else written
        if not word.isalpha() or word in self.stop_words:
            return None
        if word in self.language.corrections:
            return Found(word, self.language.segment(word), 1)
        if self.chosen.full_lexicon or self.language.is_learnt:
            named = capitalised and self.lexicon.capitalises_nouns
            return self._in_lexicon(self.language.analyse(written.capitalize() if named else written))
        if written in self.language.bases and not self.chosen.in_vocabulary:
            return None
        found = self._in_vocabulary(word, written)
        is_plain = found and len(found.analysis.affixes) == 1 and found.probability >= CONVINCING
        if self.chosen.outermost and not is_plain:
            tree = self.language.analyse(written)
            return self._in_lexicon(tree) if tree.kind == DERIVATION else found
        return found

    def _in_vocabulary(self, word: str, written: str) -> Found | None:
        cuts = self.language.segmenter.ranked(written, self.language.bases)
        least = CONVINCING if written in self.language.bases else POSSIBLE if self.chosen.screen else 0
        return Found(word, *cuts[0]) if cuts and cuts[0][1] >= least else None

    def _in_lexicon(self, tree: Tree) -> Found | None:
        """The lemma's affixes, down to the first base that is a word of the language."""
        if not (lemma := tree.derivation):
            return None
        affixes, probability, inner = [], 1.0, lemma
        while inner.base and inner.kind == DERIVATION:
            affixes.append(str(inner.affix))
            probability, inner = probability * inner.probability, inner.base
            if self.chosen.outermost or self.lexicon.is_listed(inner.word):
                break
        analysis = Analysis((), inner.word, ())
        for affix in reversed(affixes):
            analysis = analysis.inside(affix)
        if inner.word.lower() not in self.lexicon.known:
            probability = 0
        return Found(lemma.word.replace("-", ""), analysis, probability)


def find_derivatives(counts: str, part: int, parts: int, chosen: Selection, output: Path) -> Funnel:
    """Analyse one share of the word counts; return how many occurrences were found and set aside."""
    finder, file = Finder(chosen), pq.ParquetFile(counts)
    frequent = (next(file.iter_batches(ATTESTED), None) or file.read()).to_pydict()
    evidence = Evidence(finder.language, dict(zip(frequent["word"], frequent["count"], strict=True)))
    prefixes, suffixes = set(chosen.prefixes), set(chosen.suffixes)

    rows, funnel = [], Funnel()
    for batch in file.iter_batches():
        for word, count, capitalised in zip(*batch[part::parts].to_pydict().values(), strict=True):
            if not (found := finder.find(word, capitalised > count / 2)):
                continue
            derivative, analysis, probability = found
            if not (
                analysis.affixes and prefixes >= {*analysis.prefixes} and suffixes >= {*analysis.suffixes}
            ):
                continue
            doubt = None
            if len(analysis.prefixes) > 1 or len(analysis.suffixes) > 1:
                if probability < CONVINCING:
                    continue
                doubt = "stacked affixes"
            elif chosen.screen and derivative not in finder.language.corrections:
                doubt = evidence.doubt(word, analysis, count, capitalised, probability)
            funnel.count("derivatives", count)
            if doubt:
                funnel.count(doubt, count, word)
                continue
            prefix, base, suffix = "".join(analysis.prefixes), analysis.base, "".join(analysis.suffixes)
            inner = finder.language.last_suffix(base) if chosen.outermost else ""
            rows.append((word, derivative, base, prefix, suffix, kind_of(prefix, suffix), inner))
    columns = {name: pa.array([row[i] for row in rows], pa.string()) for i, name in enumerate(ANALYSIS)}
    pq.write_table(pa.table(columns), output)
    return funnel
