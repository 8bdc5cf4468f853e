"""Baayen's measures of productivity, for a corpus and for groups of its texts."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.corpus import Corpus
from ..data.index import Index, Indexer
from ..data.passes import scratch_for
from ..data.reading import save_sheet
from ..data.tokenising import PUNCTUATION
from ..files import PathLike, as_path
from ..options import keywords, refuse_unknown
from ..words import Language, load_language
from .productivity_samples import ESTIMATES, at_size, growth_curve
from .productivity_sheet import read_corrections, sheet_of
from .productivity_words import Judge, Vocabulary, affix_names, solid

COUNTS = ["tokens", "types", "hapaxes"]
COLUMNS = ["affix", *COUNTS, "P", "P*", "words", "documents", "size", *ESTIMATES]
SMALLEST = 50  # tokens; a group with fewer does not set the size at which groups are compared


def productivity(
    corpus: Corpus | pd.DataFrame,
    affixes: Sequence[str],
    by: str | Sequence[str] | None = None,
    size: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """How productive some affixes are: a row for each group and affix.

    corpus: files, folders, globs or a DataFrame; None for 25,000 IMDb reviews.
    by: "source", "file", "folder" or any of the corpus's columns.
    size: the number of an affix's tokens at which groups are compared.
    options: those of `Productivity.read`, which also gives the words behind each figure.

    >>> texts = pd.DataFrame({"year": [1999, 2000], "text": ["Finish it soon-ish.", "Tallish, tall-ish."]})
    >>> productivity(texts, ["-ish"], by="year")[["year", "tokens", "types", "hapaxes"]].values.tolist()
    [[1999, 1, 1, 1], [2000, 2, 1, 0]]
    """
    affixes = affix_names(load_language(options.get("language")), affixes)
    return Productivity.read(corpus, by, **options).compare(affixes, size)


class Productivity:
    """Each word counts for its outermost derivational affix: hopelessness for -ness, and not for -less.

    counts: the columns `word` and `count` for every word of a corpus, or a dict of them, or the words.
    corrections: a sheet of words to strike out or add, as `write_sheet` makes it.
    opaque: also count words whose base does not give their meaning (business).

    A method's further keywords choose a group, as in `words("-ish", year=1999)`.

    >>> corpus = Productivity({"happiness": 3, "tallness": 1, "witness": 5, "purity": 2})
    >>> corpus.words("-ness").to_dict()
    {'happiness': 3, 'tallness': 1}
    >>> corpus.measures(["-ness", "-ity"]).P.tolist()
    [0.25, 0.0]
    >>> corpus.growth("-ness", [1, 4]).types.round(2).tolist()
    [1.0, 2.0]
    """

    def __init__(
        self,
        counts: pd.DataFrame | Mapping[str, int] | Iterable[str],
        language: Language | PathLike | None = None,
        corrections: PathLike | pd.DataFrame | None = None,
        opaque: bool = False,
    ) -> None:
        self._vocabulary = Vocabulary(word_counts(counts))
        self.counts, self.language, self.opaque = self._vocabulary.counts, load_language(language), opaque
        self._index: Index | None = None
        self._indexer: Indexer | None = None  # a temporary index lasts as long as this
        self.correct(corrections)

    @classmethod
    def read(
        cls,
        corpus: Corpus | pd.DataFrame = None,
        by: str | Sequence[str] | None = None,
        *,
        corrections: PathLike | pd.DataFrame | None = None,
        opaque: bool = False,
        out: PathLike | None = None,
        workers: int | None = None,
        **options: Any,
    ) -> Self:
        """Read a corpus once, for any affix.

        out: a folder in which to keep it, so that reading it again takes no time.
        document: a column that says which posts belong together, such as their author.
        repeats: also count posts that repeat another.
        text_column, encoding, markdown, bots, language: as for `ml.mine`.
        """
        refuse_unknown(options, sorted({*keywords(Indexer, cls.read)} - {"keep"}))
        indexer = Indexer(corpus, by=by or (), **options)
        if clash := {*indexer.by} & {*COLUMNS, "word", "left", "written", "right"}:
            raise ValueError(f"cannot group by {clash.pop()!r}: morphlib makes a column of that name")
        index = indexer.run(out or scratch_for(indexer), workers)
        found = cls(index.counts(), indexer.reading.language, corrections, opaque)
        found._index, found._indexer = index, indexer
        return found

    def __repr__(self) -> str:
        return f"{self.counts.sum():,} word tokens of {len(self.counts):,} types"

    @property
    def index(self) -> Index:
        if not self._index:
            raise ValueError("word counts have no groups or sentences; use Productivity.read(corpus)")
        return self._index

    def correct(self, corrections: PathLike | pd.DataFrame | None) -> None:
        """From now on, count as this sheet says."""
        self._corrections = {} if corrections is None else read_corrections(corrections)
        self._forms: dict[str, pd.DataFrame] = {}
        self._tokens: dict[str, pd.DataFrame] = {}

    def forms(self, affix: str) -> pd.DataFrame:
        """Each written form with the affix's letters: its `word`, its `count` and any `reason` to omit it."""
        [affix] = affix_names(self.language, [affix])
        if affix not in self._forms:
            corrections = self._corrections.get(affix.strip("-"), {}) | self._corrections.get(affix, {})
            self._forms[affix] = Judge(self._vocabulary, self.language, affix, self.opaque).table(corrections)
        return self._forms[affix]

    def words(self, affix: str, /, **group: Any) -> pd.Series:
        """The count of each word made with an affix (un-, -ness), the most frequent first."""
        if group:
            [tokens] = self._occurrences([affix]).values()
            counted = tokens[tokens.group.isin(self._groups(group))].assign(count=1).astype({"word": str})
        else:
            counted = self._counted(affix)
        return counted.groupby("word")["count"].sum().sort_values(ascending=False, kind="stable")

    def measures(self, affixes: Sequence[str]) -> pd.DataFrame:
        """For the whole corpus: tokens N, types V, hapaxes V1, P = V1 / N and P* = V1 / all hapaxes."""
        affixes = affix_names(self.language, affixes) if isinstance(affixes, str) else affixes
        rows = [tally(self.words(affix).to_numpy()) for affix in affixes]
        return with_shares(pd.DataFrame(rows, affixes, COUNTS), (self.counts == 1).sum())

    def growth(self, affix: str, sizes: Sequence[int] | None = None, **group: Any) -> pd.DataFrame:
        """The types, hapaxes and P to expect in random samples of so many of an affix's tokens."""
        counts = self.words(affix, **group).to_numpy()
        if not (total := counts.sum()):
            raise ValueError(f"this corpus has no word with {affix}: choose another affix, or a longer text")
        n = np.unique(np.linspace(1, total, 60).astype(int)) if sizes is None else np.array(sizes)
        if n.min() < 1 or n.max() > total:
            raise ValueError(f"a sample of {affix} has from 1 to {total:,} tokens")
        return growth_curve(counts, n)

    def compare(self, affixes: Sequence[str], size: int | None = None) -> pd.DataFrame:
        """The measures of each group and affix, as found and at an equal `size`, with 95% intervals."""
        if size is not None and not (isinstance(size, int | np.integer) and size > 0):
            raise ValueError(f"size is a number of tokens above 0, not {size!r}")
        groups, occurrences = self.index.groups, self._occurrences(affixes)
        tables = []
        for affix, tokens in occurrences.items():
            rivals = tokens.group.value_counts() if len(groups) > 1 else map(len, occurrences.values())
            table = by_group(tokens, groups["_words"], size or common_size(rivals))
            table = with_shares(table, groups["_hapaxes"]).assign(affix=affix, words=groups["_words"])
            tables.append(self.index.labels.join(table[COLUMNS])[groups["_words"] > 0])
        return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)

    def sentences(
        self, affix: str, words: Iterable[str] | None = None, most: int | None = None, **group: Any
    ) -> pd.DataFrame:
        """Every token of an affix, or of some `words`, in its sentence; at `most` so many a spelling."""
        forms = self._counted(affix)
        if words is not None:
            wanted = set(map(solid, [words] if isinstance(words, str) else words))
            forms = self.forms(affix)
            named = forms.word[forms.word.map(solid).isin(wanted) | forms.index.map(solid).isin(wanted)]
            forms = forms[forms.word.isin(named)]
        lines = self.index.sentences(forms.index.tolist(), self._groups(group), most)
        labels = self.index.labels.iloc[lines.group].reset_index(drop=True)
        lines = lines.assign(word=lines.word.map(forms.word))[["word", "left", "written", "right"]]
        return labels.join(lines).sort_values("word", kind="stable", ignore_index=True)

    def write_sheet(self, path: PathLike, affixes: Sequence[str]) -> None:
        """List the words that count and the near misses, for correcting. An existing sheet is left alone."""
        if (path := as_path(path)).exists():
            warnings.warn(
                f"{path} exists and was left as it is; name a new file for a new sheet", stacklevel=2
            )
            return
        sheets = []
        for affix in affix_names(self.language, affixes):
            sheet = sheet_of(affix, self.forms(affix))
            if self._index:
                lines = self.sentences(affix, sheet.word, most=1).drop_duplicates("word").set_index("word")
                examples = "..." + lines.left.str[-50:] + lines.written + lines.right.str[:50] + "..."
                sheet["example"] = sheet.word.map(examples)
            sheets.append(sheet)
        save_sheet(pd.concat(sheets), path)

    def _counted(self, affix: str) -> pd.DataFrame:
        return self.forms(affix).query("reason == ''")

    def _occurrences(self, affixes: Sequence[str]) -> dict[str, pd.DataFrame]:
        """Each affix's tokens. One search of the corpus finds all that are new."""
        names = affix_names(self.language, affixes)
        if new := {affix: self._counted(affix).word for affix in names if affix not in self._tokens}:
            found = self.index.occurrences(sorted({form for words in new.values() for form in words.index}))
            for affix, words in new.items():
                own = found[found.word.isin(words.index)]
                self._tokens[affix] = own.assign(word=own.word.map(words).astype("category"))
        return {affix: self._tokens[affix] for affix in names}

    def _groups(self, chosen: dict[str, Any]) -> list[int]:
        labels = self.index.labels
        for name, value in chosen.items():
            if name not in labels:
                raise ValueError(f"there are no groups by {name}; read the corpus with by={name!r}")
            values = labels[name]
            same = (
                values.isna() if pd.isna(value) else values.isin([value]) | (values.astype(str) == str(value))
            )
            if not same.any():
                raise ValueError(f"no {name} is {value!r}; some are {values.unique()[:8].tolist()}")
            labels = labels[same]
        return labels.index.tolist()


def word_counts(given: pd.DataFrame | Mapping[str, int] | Iterable[str]) -> pd.DataFrame:
    """The `count` of each word in lower case, and how often it was `capitalised`, the most frequent first."""
    if isinstance(given, str | Path):
        raise ValueError("Productivity takes word counts; Productivity.read takes a corpus")
    if isinstance(given, Mapping):
        given = pd.DataFrame(given.items(), columns=["word", "count"])
    elif not isinstance(given, pd.DataFrame):
        given = pd.DataFrame({"word": list(given), "count": 1})
    if not {"word", "count"} <= set(given):
        raise ValueError("word counts need the columns word and count; Productivity.read takes a corpus")
    numbers = given.reindex(columns=["count", "capitalised"], fill_value=0).astype(int)
    totals = numbers.groupby(given.word.astype(str).str.lower().str.strip(PUNCTUATION), sort=False).sum()
    return (
        totals[totals["count"] > 0]
        .sort_values("count", ascending=False, kind="stable")
        .rename_axis("written")
    )


def tally(counts: np.ndarray) -> list[np.integer]:
    return [counts.sum(), (counts > 0).sum(), (counts == 1).sum()]


def with_shares(table: pd.DataFrame, all_hapaxes: Any) -> pd.DataFrame:
    return table.assign(**{"P": table.hapaxes / table.tokens, "P*": table.hapaxes / all_hapaxes})


def common_size(tokens: Iterable[int]) -> int:
    """The smallest rival's tokens. A tiny one is passed over, as long as two are left to compare."""
    sizes = sorted(filter(None, tokens))
    return min([size for size in sizes if size >= SMALLEST] + sizes[-2:], default=0)


def by_group(tokens: pd.DataFrame, words: pd.Series, size: int) -> pd.DataFrame:
    """One affix's counts and estimates in every group. A group with fewer than `size` has no estimates."""
    counts, estimates = np.zeros((len(words), 4), int), np.full((len(words), len(ESTIMATES)), np.nan)
    columns = [tokens.word.cat.codes.to_numpy(), tokens.document.to_numpy(), tokens.position.to_numpy()]
    for group, rows in tokens.groupby("group").indices.items():
        word, document, position = (column[rows] for column in columns)
        counts[group] = *tally(np.bincount(word)), len(np.unique(document))
        if len(rows) >= size:
            estimates[group] = at_size(word, document, position, words[group], size)
    table = pd.DataFrame(counts, columns=[*COUNTS, "documents"]).assign(size=size)
    return table.join(pd.DataFrame(estimates, columns=ESTIMATES))
