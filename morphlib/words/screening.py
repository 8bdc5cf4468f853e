"""Doubt a word that looks like a derivative: it may be an inflected form, a name, a typo or an accident."""

from collections.abc import Iterator, Mapping

from .language import Language
from .segmenting import Analysis
from .steps import INFLECTION

LIKELY, SURE = 0.6, 0.9  # the least probability for a word that a dictionary has, and for any other
COMMONER = 10  # how many times more frequent in the corpus than a typo the intended word is
COMMONER_ZIPF, KNOWN_ZIPF = 1.3, 2.3  # or how far above it in wordfreq, and how frequent at least
USUAL = 5.5  # few words above this Zipf frequency are felt to be derived
SHORTEST_TYPO = 6  # shorter words resemble others by chance
VOWELS, LETTERS = "aeiou", "abcdefghijklmnopqrstuvwxyz"


class Evidence:
    def __init__(self, language: Language, counts: Mapping[str, int]) -> None:
        self.language, self.counts, self.lexicon = language, counts, language.analyser.lexicon

    def doubt(
        self, word: str, analysis: Analysis, count: int, capitalised: int, probability: float = 1
    ) -> str | None:
        """Why a word is probably not the derivative that it looks like, if there is a reason."""
        is_listed = self.lexicon.is_listed(word.replace("-", ""))
        is_unfit = not is_listed and not self.fits_base(analysis)
        if "-" in word:  # the writer marked the cut
            first, _, last = word.partition("-")
            is_compound = self.language.compounding & {f"{first}-", f"-{last}"}
            return "doubtful" if is_compound or is_unfit or probability < LIKELY else None
        tree = self.language.analyse(word)
        if tree.kind == INFLECTION and tree.affix in [f"-{suffix}" for suffix in analysis.suffixes]:
            return "comparatives"
        if capitalised > count / 2 and not self.keeps_capital(word, analysis):
            return "names"
        if not is_listed and self.is_typo(word, analysis, count):
            return "typos"
        if is_unfit or not (is_listed or self.language.seldom_new.isdisjoint(analysis.affixes)):
            return "doubtful"
        if probability < (LIKELY if is_listed else SURE) or (tree.derivation or tree).opaque:
            return "doubtful"
        if (
            self.lexicon.lemma(word).lower() == analysis.base.lower()
            or self.lexicon.zipf.get(word, 0) > USUAL
        ):
            return "doubtful"  # a form of its base (tunnelling), or a function word
        ends = tuple(self.language.forms("".join(analysis.suffixes)))
        if not (word.endswith(ends) or tree.lemma.lower().endswith(ends)):
            return "doubtful"
        return None if is_listed or self.is_well_spelt(tree.lemma, word, analysis) else "typos"

    def fits_base(self, analysis: Analysis) -> bool:
        """Whether a lone affix has a base of a class that it takes: extra-stiff, but not extra-money."""
        takes = self.language.takes.get("+".join(analysis.affixes))
        words = analysis.base.lower(), self.lexicon.lemma(analysis.base).lower()
        return not takes or any(
            name in takes for word in words for name in self.lexicon.classes.get(word, "")
        )

    def keeps_capital(self, word: str, analysis: Analysis) -> bool:
        """Whether a derivative may have a capital without being a name: Marxism, but not Broadcastify."""
        has_reason = self.lexicon.is_listed(word) or not self.lexicon.classes.get(analysis.base, "").islower()
        takes_names = not set(self.language.on_names).isdisjoint(analysis.suffixes)
        return self.lexicon.capitalises_nouns or (takes_names and has_reason)

    def is_well_spelt(self, lemma: str, word: str, analysis: Analysis) -> bool:
        """Whether a word has the usual spelling, or simply joins its parts where no dictionary objects."""
        prefix, base, suffix = "".join(analysis.prefixes), analysis.base, "".join(analysis.suffixes)
        right = [self.language.spell(base, prefix, form) for form in self.language.forms(suffix)]
        if not any(map(self.lexicon.is_listed, right)):
            right.append(prefix + base + suffix)
        return not {word, lemma.lower()}.isdisjoint(map(str.lower, right))

    def is_typo(self, word: str, analysis: Analysis, count: int) -> bool:
        """Whether a slip of the usual kinds leads here from a far commoner word of another build."""
        zipf, counts = self.lexicon.zipf, self.counts
        least_zipf, least_count = max(zipf.get(word, 0) + COMMONER_ZIPF, KNOWN_ZIPF), COMMONER * count
        for other in slips(word):
            if zipf.get(other, 0) >= least_zipf or counts.get(other, 0) >= least_count:
                theirs = self.language.segment(other)
                shares_prefix = analysis.prefixes and other.startswith(analysis.prefixes[0])
                if theirs != analysis and not (shares_prefix and theirs.prefixes == analysis.prefixes):
                    return True
        return False


def slips(word: str) -> Iterator[str]:
    """What may have been meant: a letter more or fewer inside, two swapped, or another vowel."""
    if word[-1] == word[-2]:
        yield word[:-1]
    if len(word) < SHORTEST_TYPO:
        return
    for i in range(1, len(word)):
        start, end = word[:i], word[i:]
        yield start[:-1] + end[0] + start[-1] + end[1:]
        yield from (start + letter + end for letter in LETTERS)
        if end[1:]:
            yield start + end[1:]
        if end[0] in VOWELS:
            yield from (start + vowel + end[1:] for vowel in VOWELS)
