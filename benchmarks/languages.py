"""Learn a language from nine tenths of a MorphyNet file, and score it on the rest and on simple words.

python benchmarks/languages.py deu.derivational.v1.tsv de [--development] [--errors]
"""

import argparse
import tomllib
from collections import defaultdict
from pathlib import Path

from xxhash import xxh32_intdigest

from morphlib.data.pairs import read_pairs
from morphlib.words import Language
from morphlib.words.language import learn
from morphlib.words.learning import Pair


def tenth_of(word: str) -> int:
    return xxh32_intdigest(word.lower().encode(), seed=1502) % 10


def misspelt(language: Language, pairs: list[Pair]) -> list[str]:
    errors = []
    for base, derivative, affix in pairs:
        spelt = language.spell(base, **{"prefix" if affix.endswith("-") else "suffix": affix})
        if spelt.lower() != derivative.lower():
            errors.append(f"{derivative}: {spelt}")
    return errors


def misread(language: Language, right: dict[str, set[tuple[str, str]]]) -> list[str]:
    """The derivatives whose outermost step is none of the file's, including those left whole."""
    trees = zip(right, language.analyse_all(right), strict=True)
    return [
        f"{word}: {tree}, not {min(right[word])}"
        for word, tree in trees
        if not tree.base or (tree.base.word.lower(), tree.affix) not in right[word]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("code")
    parser.add_argument("--development", action="store_true", help="score another tenth, and no simple words")
    parser.add_argument("--errors", action="store_true", help="list the errors too")
    args = parser.parse_args()

    pairs, scored = read_pairs(args.pairs), int(args.development)
    language = learn([pair for pair in pairs if tenth_of(pair.derivative) > scored], args.code)
    held_out, right = [pair for pair in pairs if tenth_of(pair.derivative) == scored], defaultdict(set)
    for base, derivative, affix in held_out:
        right[derivative].add((base.lower(), affix))
    lists = tomllib.loads(Path(__file__).with_name("simple_words.toml").read_text("utf-8"))
    simple = [] if args.development else lists.get(args.code, "").split()
    split = [repr(tree) for tree in language.analyse_all(simple) if tree.base]

    results = {
        "spelling": (misspelt(language, held_out), len(held_out)),
        "outermost step": (misread(language, right), len(right)),
        "simple words left whole": (split, len(simple)),
    }
    for name, (errors, total) in results.items():
        if total:
            print(f"{name:24} {1 - len(errors) / total:.3f} of {total}")
        if args.errors:
            print(*errors[:: len(errors) // 50 + 1], sep="; ")


if __name__ == "__main__":
    main()
