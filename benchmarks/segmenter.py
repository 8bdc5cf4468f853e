"""Score the segmenter and the speller on SIGMORPHON 2022's English word segmentations.

python benchmarks/segmenter.py eng.word.dev.tsv [--errors]
"""

import argparse
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from morphlib.words import Analysis, english

Row = tuple[str, list[str], str]  # word, morphemes, class


def read_gold(path: Path) -> Iterator[Row]:
    """The lowercase alphabetic words."""
    for line in path.read_text("utf-8").splitlines():
        word, morphemes, word_class = line.split("\t")
        if re.fullmatch("[a-z]+", word):
            yield word, morphemes.split(" @@"), word_class


def one_affix(morphemes: list[str]) -> Analysis | None:
    """The gold analysis, if it is one affix of the inventory and one base."""
    if len(morphemes) != 2:
        return None
    language = english()
    first, last = morphemes
    if language.canonical(first) in language.prefixes and last in language.bases:
        return Analysis((language.canonical(first),), last, ())
    if first in language.bases and language.canonical(last) in language.suffixes:
        return Analysis((), first, (language.canonical(last),))
    return None


def outcomes(rows: list[Row]) -> Iterator[tuple[str, bool, str]]:
    """For each word and measure: the measure, whether the word counts to it, and what happened."""
    language = english()
    for word, morphemes, word_class in rows:
        group = "bases" if word in language.bases else "non-bases"
        if gold := one_affix(morphemes):
            found = language.segment(word)
            yield f"{group}: recall", found == gold, f"{word}: {show(found)}, not {show(gold)}"
            # The gold names the suffix's variant (-ise or -ize); the prefix's is ours to find.
            suffix = morphemes[1] if gold.suffixes else ""
            spelt = language.spell(gold.base, "".join(gold.prefixes), suffix)
            yield f"{group}: spelling", spelt == word, f"{show(gold)}: {spelt}, not {word}"
        elif word_class == "000":
            found = language.segment(word)
            yield f"{group}: false splits", found.base != word, f"{word}: {show(found)}"


def show(analysis: Analysis) -> str:
    return "+".join([*analysis.prefixes, analysis.base, *analysis.suffixes])


def microseconds_a_word(words: list[str]) -> float:
    segment = english().segment
    start = time.process_time()
    for word in words:
        segment(word)
    return 1e6 * (time.process_time() - start) / len(words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the errors too")
    args = parser.parse_args()

    rows, results = list(read_gold(args.gold)), defaultdict(list)
    for measure, counts, description in outcomes(rows):
        results[measure].append(counts)
        if args.errors and counts == measure.endswith("false splits"):
            print(f"  {measure}: {description}")
    for measure, hits in sorted(results.items()):
        print(f"{measure:24} {sum(hits) / len(hits):.3f}  ({sum(hits)}/{len(hits)})")
    words = [word for word, _, _ in rows if word not in english().bases]
    print(f"{microseconds_a_word(words):.1f} µs a non-base word")


if __name__ == "__main__":
    main()
