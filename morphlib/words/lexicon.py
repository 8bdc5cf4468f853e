"""What is known of a language's words apart from their structure: frequency, class and meaning."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib.metadata import version
from itertools import takewhile
from typing import Any

from ..files import atomically
from ..hub import model_file
from .steps import COMPOUNDING, DERIVATION, Change, Step, unaccented

Counts = Mapping[str, int]


class Lexicon:
    """Words in lower case, and the evidence that they give on the steps of an analysis.

    classes: the parts of speech of each dictionary word, a letter each; a capital marks a name.
    links: for "word base", a letter for how a dictionary links them, and a digit for closeness in meaning.
    opaque: each "word base" in which the base does not give the word's meaning.
    rare: further words that may be bases.
    """

    def __init__(
        self,
        code: str,
        classes: Mapping[str, str],
        links: Mapping[str, str] = {},
        opaque: Iterable[str] = (),
        rare: Iterable[str] = (),
    ) -> None:
        self.classes, self.links, self.opaque = classes, links, frozenset(opaque)
        self.capitalises_nouns = code.partition("-")[0] in ("de", "lb")
        self.zipf, self.lemmas = frequencies(code), lemmas(code)
        self.profile = lru_cache(1 << 17)(self._profile)
        common = takewhile(lambda word: self.zipf[word] >= 2, self.zipf)
        self.known = {word for word in {*classes, *common, *rare} if self._may_be_base(word)}
        self.accented = {} if code == "en" else {unaccented(word): word for word in sorted(classes)[::-1]}

    def _may_be_base(self, word: str) -> bool:
        """Short strings turn up inside words by chance, so more is asked of them."""
        if len(word) == 3:
            return word in self.classes or self.zipf[word] >= 3.5
        return len(word) > 3 or (len(word) == 2 and self.zipf.get(word, 0) >= 4)

    def is_listed(self, word: str) -> bool:
        """Whether a dictionary has a word, as opposed to a list of all that people have typed."""
        return word.lower() in self.classes or bool(self.lemma(word))

    def lemma(self, word: str) -> str:
        """A word's dictionary form, with its capitals, or "" if there is none."""
        return (
            self.lemmas.get(word) or self.lemmas.get(word.lower()) or self.lemmas.get(word.capitalize(), "")
        )

    def is_form_of_adjective(self, word: str, base: str) -> bool:
        return "a" in self.classes.get(base, "") and self.lemmas.get(word) == base

    def cased(self, word: str) -> str:
        """A word with a capital only where the dictionary, or failing that the writer, gives it one."""
        lower = word.lower()
        if word == lower and not self.capitalises_nouns:
            return word
        capital = lower.capitalize()
        listed = self.classes.get(lower, "")
        as_common = lower in self.lemmas or listed != listed.upper()
        as_capital = capital in self.lemmas or listed != listed.lower()
        if as_common and (word != capital or not as_capital):
            return lower
        return capital if as_capital and word == lower else word

    def cased_base(self, base: str, word: str, change: Change) -> str:
        """A base, which inherits a capital where it begins its word, or where nouns have them."""
        if not change.kind:
            return word
        listed = self.classes.get(base, "")
        if self.capitalises_nouns and change.kind == DERIVATION and (listed.islower() or listed.isupper()):
            return base if listed.islower() else base.capitalize()
        if self.capitalises_nouns and change.kind == DERIVATION and not change.head:
            return base if self.lemmas.get(base) == base else self.cased(base.capitalize())
        if word[0].isupper() and (self.capitalises_nouns or not change.head):
            return self.cased(
                word[: len(base)] if word.lower().startswith(base) and not change.head else base.capitalize()
            )
        return self.cased(base) if self.capitalises_nouns else base

    def _profile(self, word: str) -> tuple[float, str, str]:
        """A word's frequency, what the dictionaries say of it, and its lemma."""
        if lemma := self.lemmas.get(word):
            status = "l" if lemma == word else "f"
        else:
            lemma = self.lemmas.get(word.capitalize(), "")
            status = "c" if lemma else "?"
        return self.zipf.get(word, 0), status + self.classes.get(word, ""), lemma.lower()

    def features(self, written: str, steps: list[Step]) -> list[list[str]]:
        """For each step, what the ranker sees of the word, the change and the base."""
        word = written.lower()
        zipf, classes, lemma = self.profile(word)
        shared = [
            f"w{classes}",
            f"z{int(zipf * 2)}{classes[0]}",
            f"n{min(len(word), 16)}{written[0].isupper()}",
            *(f"{word[-size:]}>" for size in (2, 3, 4, 5)),
            *(f"<{word[:size]}" for size in (3, 5)),
        ]
        rows = []
        for base, (affix, head, old, new, kind, _) in steps:
            base_zipf, base_classes, _ = self.profile(base)
            link, side = self.links.get(f"{word} {base}", ""), kind[:1] + ("<" if head else ">")
            if kind == COMPOUNDING:
                head_zipf, head_classes, _ = self.profile(head)
                how = [
                    f"+{head_classes}",
                    f"+{int(head_zipf * 2)}/{min(len(head), 6)}",
                    f"+ {head}",
                    f"+{head[-2:]})",
                    f"+L{self.links.get(f'{word} {head}', '')}",
                ]
            else:
                how = [
                    f"{affix}{kind[:1]}",
                    f"{affix} {head} {old} {new}",
                    f"{affix}{kind[:1]} {base_classes}",
                    f"{affix} {base[:1] if head else base[-2:]}",
                    f"{affix} Z{int(base_zipf)}{bool(link)}",
                ]
            rows.append([
                *shared,
                *how,
                f"={base}" if kind else f"=={base}",
                f"B{side}{base_classes}",
                f"Z{side}{int(base_zipf * 2)}/{min(len(base), 6)}",
                f"D{side}{round((base_zipf - zipf) * 2)}{zipf > 0}",
                f"L{side}{base == lemma}{link}{word in self.classes}",
                f"T{side}{'' if base in self.known else self._known_end(base)}",
                f"{base[-2:]})",
                f"{base[-4:]})",
                f"({side}{base[:3]}",
            ])  # fmt: skip
        return rows

    def _known_end(self, word: str) -> str:
        """The length of the longest known word that ends an unknown one, and whether its start is known."""
        for size in range(min(len(word) - 1, 9), 2, -1):
            if word[-size:] in self.known:
                return f"{size}{word[:-size] in self.known}{min(len(word) - size, 4)}"
        return "0"


class EnglishLexicon(Lexicon):
    """Also knows bound forms, each with the rough logarithm of its count.

    roots: the morphemes inside the training words.
    starts, ends: what stands before, and after, a dictionary word in several longer words (retino, pathy).
    """

    def __init__(
        self, roots: Counts, starts: Counts, ends: Counts, rare: Iterable[str], **tables: Any
    ) -> None:
        super().__init__("en", rare=[*rare, *(root for root in roots if len(root) > 3)], **tables)
        self.roots, self.starts, self.ends = roots, starts, ends

    def features(self, written: str, steps: list[Step]) -> list[list[str]]:
        rows, roots = super().features(written, steps), self.roots
        as_root = f"R{roots.get(steps[0][0])}"
        for row, (base, (affix, head, old, new, kind, _)) in zip(rows, steps, strict=True):
            side = kind[:1] + ("<" if head else ">")
            row += (
                as_root,
                f"r{side}{roots.get(base)}{base in self.zipf}",
                f"H{side}{self.starts.get(head or base)}/{self.ends.get(base)}",
                f"h{side}{roots.get(head)}{head in self.known}{len(head)}" if head else affix + base[-3:],
                f"C{side}{head[-1]}|{base[:2]}" if head else f"C{side}{old} {new[: 1 - len(affix)]}",
                f"N{side}{len(base)}{base in self.known}",
            )
        return rows


@cache
def frequencies(code: str) -> dict[str, float]:
    """The Zipf frequency of each word in wordfreq's largest list for a language, commonest first."""
    import wordfreq

    if (code := code.partition("-")[0]) not in wordfreq.available_languages():
        return {}
    found: dict[str, float] = {}
    for band, words in enumerate(wordfreq.get_frequency_list(code)):
        found.update(dict.fromkeys(words, 9 - band / 100))
    return found


def lemmas(code: str) -> Mapping[str, str]:
    """Simplemma's table from forms to lemmas, if it has one for a language."""
    from simplemma.strategies.dictionaries import dictionary_factory as tables

    code = code.partition("-")[0]
    return (
        tables.DEFAULT_DICTIONARY_FACTORY.get_dictionary(code) if code in tables.SUPPORTED_LANGUAGES else {}
    )


def bases_of(vocabulary: Iterable[str], affixes: Iterable[str]) -> list[str]:
    """DagoBERT's bases: words of four or more letters a-z that are neither stop words nor affixes.

    >>> bases_of(["the", "wear", "##able", "anti", "1990", "about"], affixes=["anti"])
    ['wear']
    """
    excluded = {*stop_words(), *affixes}
    words = (word for word in vocabulary if len(word) > 3 and word.isascii() and word.isalpha())
    return [word for word in words if word not in excluded]


def stop_words() -> list[str]:
    """Scikit-learn's list, kept on disk because importing it takes over a second."""
    from huggingface_hub import cached_assets_path

    name = f"stop-words-{version('scikit-learn')}.txt"
    try:
        return (cached_assets_path("morphlib") / name).read_text("utf-8").split()
    except OSError:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    with suppress(OSError), atomically(cached_assets_path("morphlib") / name) as draft:
        draft.write_text("\n".join(ENGLISH_STOP_WORDS), "utf-8")  # a read-only cache costs only time
    return list(ENGLISH_STOP_WORDS)


def read_vocabulary(model: str) -> list[str]:
    """A WordPiece model's tokens in order of id, which is roughly that of falling frequency."""
    return model_file(model, "vocab.txt").read_text("utf-8").split("\n")
