"""Decide which of a corpus's words are derivatives, and of what."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..words import Analysis, Language, Tree
from ..words.screening import Evidence
from ..words.steps import DERIVATION
from .funnel import Funnel
from .items import kind_of

ANALYSIS = ("word", "derivative", "base", "prefix", "suffix", "kind", "base_suffix")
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


def outermost_of(tree: Tree) -> Analysis:
    assert tree.base and tree.affix
    return Analysis((), tree.base.word, ()).inside(tree.affix)


def find_derivatives(counts: str, part: int, parts: int, chosen: Selection, output: Path) -> Funnel:
    """Analyse one share of the word counts; return how many occurrences were found and set aside."""
    language = chosen.language.corrected(chosen.overrides)
    forms = {form for prefix in language.prefixes for form in language.forms(prefix)}
    file = pq.ParquetFile(counts)
    frequent = (next(file.iter_batches(ATTESTED), None) or file.read()).to_pydict()
    evidence = Evidence(language, dict(zip(frequent["word"], frequent["count"], strict=True)))
    prefixes, suffixes = {"", *chosen.prefixes}, {"", *chosen.suffixes}

    def analyse(word: str, cut: int) -> Analysis | None:
        if not word.isalpha() or (word in language.bases and not cut and not chosen.in_vocabulary):
            return None
        written = f"{word[:cut]}-{word[cut:]}" if cut else word
        found = language.segment(written)
        if not chosen.screen and found.base == written and word not in language.bases:
            found = next(iter(language.candidates(written)), found)  # the paper takes any reading
        if chosen.outermost and len(found.affixes) != 1:
            tree = language.analyse(written)
            return outermost_of(tree) if tree.kind == DERIVATION else None
        return found

    rows, funnel = [], Funnel()
    for batch in file.iter_batches():
        for written, count, capitalised in zip(*batch[part::parts].to_pydict().values(), strict=True):
            head, hyphen, rest = written.partition("-")
            word, cut = (head + rest, len(head)) if hyphen and head in forms else (written, 0)
            analysis = language.segment(word) if word in language.corrections else analyse(word, cut)
            if not analysis or max(len(analysis.prefixes), len(analysis.suffixes)) != 1:
                continue
            prefix, suffix = "".join(analysis.prefixes), "".join(analysis.suffixes)
            if prefix not in prefixes or suffix not in suffixes:
                continue
            funnel.count("derivatives", count)
            screened = chosen.screen and not cut and word not in language.corrections
            if screened and (doubt := evidence.doubt(word, analysis, count, capitalised)):
                funnel.count(doubt, count, word)
            else:
                inner = language.last_suffix(analysis.base) if chosen.outermost else ""
                rows.append((written, word, analysis.base, prefix, suffix, kind_of(prefix, suffix), inner))
    columns = {name: pa.array([row[i] for row in rows], pa.string()) for i, name in enumerate(ANALYSIS)}
    pq.write_table(pa.table(columns), output)
    return funnel
