"""Score the analyser, the segmenter and the speller on words that the analyser was not trained on.

python benchmarks/segmenter.py eng.word.dev.tsv [--development] [--errors]
"""

import argparse
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz.distance import LCSseq
from wordfreq import zipf_frequency

from morphlib.words import Analysis, english

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from train_analyser import Row, read_gold


def morpheme_f1(rows: list[Row]) -> float:
    """The task's measure: the longest common subsequences of morphemes, summed over words."""
    pairs = [(english().analyse(word).morphemes, gold) for word, gold, _ in rows]
    shared = sum(LCSseq.similarity(found, gold) for found, gold in pairs)
    return 2 * shared / sum(len(found) + len(gold) for found, gold in pairs)


def one_affix(morphemes: tuple[str, ...]) -> Analysis | None:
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
        if not re.fullmatch("[a-z]+", word):
            continue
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--development", action="store_true", help="as the analyser was trained")
    parser.add_argument("--errors", action="store_true", help="list the errors too")
    args = parser.parse_args()

    rows = list(read_gold(args.gold, "development" if args.development else "test"))
    english().analyse("words")
    start = time.process_time()
    for word, _, _ in rows:
        english().analyse(word)
    print(f"{len(rows) / (time.process_time() - start):,.0f} new words a second")
    common = [row for row in rows if row[0].islower() and zipf_frequency(row[0], "en") >= 2]
    print(f"morpheme F1: {morpheme_f1(rows):.3f} on all {len(rows)}, ", end="")
    print(f"{morpheme_f1(common):.3f} on the {len(common)} common")

    results = defaultdict(list)
    for measure, counts, description in outcomes(rows):
        results[measure].append(counts)
        if args.errors and counts == measure.endswith("false splits"):
            print(f"  {measure}: {description}")
    for measure, hits in sorted(results.items()):
        print(f"{measure:24} {sum(hits) / len(hits):.3f}  ({sum(hits)}/{len(hits)})")


if __name__ == "__main__":
    main()
