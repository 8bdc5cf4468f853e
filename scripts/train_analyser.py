"""Train the English analyser, and write morphlib/words/english.npz.

python scripts/train_analyser.py eng.word.dev.tsv /usr/share/wordnet [--development]

A tenth of the words, chosen by hash, is never trained on; --development holds out a second tenth.
"""

import argparse
import re
import tomllib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from morphlib.hub import BERT, model_file
from morphlib.words import lexicon as lexicons
from morphlib.words.ranker import Example, fit
from morphlib.words.spelling import Allomorph, Rule, Spelling
from morphlib.words.steps import (
    COMPOUNDING,
    INFLECTION,
    WHOLE,
    Change,
    Changes,
    Step,
    change_between,
    compounds,
)

WORDS = Path(lexicons.__file__).parent
WRITTEN = tomllib.loads((WORDS / "english.toml").read_text("utf-8"))
SPELLING = Spelling(
    {form: Allomorph(**fields) for form, fields in WRITTEN["allomorphs"].items()},
    [Rule(**fields) for fields in WRITTEN["rules"]],
)

# The gold file does not say which morphemes are affixes. These are, and so is any other morpheme
# that recurs at one end of derived words without being a common word.
PREFIXES = """a after ante be circum crypto cyber dis down dys eco en geo hemi hetero homo hypo infra macro
meta micro mid nano omni paleo para peri quasi retro self step supra tele uni up"""
SUFFIXES = """ally ancy arian ary ative cy ence ency ent esque fold ible ical ie ine ion ior itis itude
ious like most ocracy oid ology ory ry some th ual ure wards"""
AFFIXES = {f"{prefix}-" for prefix in f"{PREFIXES} {WRITTEN['prefixes']}".split()}
AFFIXES |= {f"-{suffix}" for suffix in f"{SUFFIXES} {WRITTEN['suffixes']}".split()}
ALWAYS_INFLECT, MAY_INFLECT = {"-s", "-ed", "-ing", "-est", "-eth"}, {"-er", "-en"}
FUSED = {"ability": "able ity", "ibility": "ible ity", "ization": "ize ation", "isation": "ise ation"}
FUSED |= {"ification": "ify ation", "istic": "ist ic"}
FIRST_FORMS = {"im": "in", "il": "in", "ir": "in", "em": "en"}
LATER_FORMS = {"ise": "ize", "fy": "ify", "d": "ed", "es": "s", "r": "er", "n": "en"}

Morphemes = tuple[str, ...]
Row = tuple[str, Morphemes, str]  # word, morphemes, class


def read_gold(path: Path, tenths: range) -> Iterator[Row]:
    """The rows in some tenths of the file, with fused suffixes split."""
    for line in path.read_text("utf-8").splitlines():
        word, text, word_class = line.split("\t")
        if zlib.crc32(word.lower().encode()) % 10 in tenths:
            first, *later = text.split(" @@")
            later = [part for m in later for part in (FUSED[m].split() if m in FUSED else [m])]
            yield word, (first, *later), word_class


def canonical(word: str, morphemes: Morphemes) -> Morphemes:
    found = [morpheme.lower() for morpheme in morphemes]
    for i in range(len(found) - 1):
        found[i] = FIRST_FORMS.get(found[i], found[i])
        if found[i + 1] != "n" or not word.endswith(("an", "ans")):
            found[i + 1] = LATER_FORMS.get(found[i + 1], found[i + 1])
        else:
            found[i + 1] = "an"
    return tuple(found)


def read_wordnet(folder: Path) -> tuple[dict[str, str], dict[str, set[str]], dict[str, set[str]]]:
    """Each word's parts of speech, the words that it is linked to, and the words of its definitions."""
    classes, linked, defined = defaultdict(set), defaultdict(set), defaultdict(set)
    synsets, pointers = {}, []
    for name, letter in {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}.items():
        for line in (folder / f"data.{name}").read_text("utf-8").splitlines():
            if line.startswith(" "):
                continue
            head, _, gloss = line.partition(" | ")
            fields = head.split()
            words = [re.sub(r"\(.*|-", "", w) for w in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
            synsets[letter, fields[0]] = lowered = [word.lower() for word in words]
            for word in words:
                classes[word.lower()].add(letter if word.islower() else letter.upper())
                defined[word.lower()] |= {*re.findall("[a-z]+", gloss.partition('"')[0].lower()), *lowered}
            for target in re.findall(r" [-+\\!<@&] (\d{8}) ([nvasr]) ", head):
                pointers.append((lowered, (target[1].replace("s", "a"), target[0])))
    for words, target in pointers:
        for word in words:
            linked[word].update(synsets[target])
    return {w: "".join(sorted(c)) for w, c in classes.items() if w.isalpha() and len(w) > 1}, linked, defined


def bert_vectors() -> dict[str, np.ndarray]:
    """BERT's input embeddings of whole words, centred and of length one."""
    with safe_open(model_file(BERT, "model.safetensors"), "numpy") as weights:
        vectors = weights.get_tensor("bert.embeddings.word_embeddings.weight")
    ids = {w: i for i, w in enumerate(lexicons.read_vocabulary(BERT)) if w.isascii() and w.isalpha()}
    vectors = vectors[list(ids.values())]
    vectors -= vectors.mean(axis=0)
    return dict(zip(ids, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))


def find_links(lexicon, changes: Changes, linked, defined) -> dict[str, str]:
    """How near each dictionary word is to each word that could be its base."""
    vectors, links = bert_vectors(), {}
    for word in sorted({*lexicon.classes, *vectors}):
        near = {lexicon.lemma(other).lower() for other in defined.get(word, ())} | defined.get(word, set())
        for base, _ in changes.undo(word, lexicon.known) + compounds(word, lexicon.known):
            link = "l" if base in linked.get(word, ()) else "d" if base in near else ""
            if word in vectors and base in vectors:
                link += str(int(np.clip(vectors[word] @ vectors[base] * 15, 0, 9)))
            if link:
                links[f"{word} {base}"] = link
    return links


def find_affixes(rows: list[Row], lexicon) -> set[str]:
    """In a derived word, the affix is the end that more words share."""
    derived = []
    for _, morphemes, word_class in rows:
        while f"-{morphemes[-1]}" in ALWAYS_INFLECT and morphemes[1:]:
            morphemes = morphemes[:-1]
        if word_class[2] == "0" and morphemes[1:]:
            derived.append((f"{morphemes[0]}-", f"-{morphemes[-1]}", morphemes))
    ends = Counter(end for first, last, _ in derived for end in (first, last))
    wins = Counter[str]()
    for first, _, morphemes in derived:
        while morphemes[2:] and f"-{morphemes[-1]}" in AFFIXES:
            morphemes = morphemes[:-1]
        wins[max(f"-{morphemes[-1]}", first, key=ends.__getitem__)] += 1
    free = {w for w in lexicon.classes if lexicon.zipf.get(w, 0) > 3 and len(w) > 3 and not w.endswith("o")}
    found = {affix for affix, count in wins.items() if count > 1 and affix.strip("-") not in free}
    return found | AFFIXES | ALWAYS_INFLECT


def find_changes(rows: list[Row], affixes: set[str]) -> list[Change]:
    """The changes that the written rules allow, and those that the gold file shows."""
    seen = Counter[Change]()
    for word, (*inner, last), _ in rows:
        if inner and f"-{last}" in affixes:
            base = inner[0]
            for morpheme in inner[1:]:
                base = (
                    SPELLING.spellings(base, "", morpheme)[0]
                    if f"-{morpheme}" in affixes
                    else base + morpheme
                )
            change = change_between(base, word.lower(), f"-{last}")
            if not change.head and len(change.old) < 5 and len(change.new) < len(last) + 5:
                seen[change] += 1
    found = {c[:4]: c for affix in sorted(affixes) for c in SPELLING.changes(affix)[::-1]}
    found = {
        key: c
        for key, c in found.items()
        if c.regular or c.affix in AFFIXES | ALWAYS_INFLECT or c.old in ("e", "y")
    }
    for change, count in seen.items():
        if count > 1 or (change.new.endswith(change.affix[1:]) and len(change.old) < 3):
            plain = change.new == change.affix[1:] and not change.old
            found[change[:4]] = change._replace(regular=plain or count >= 6)
    changes = [*found.values(), Change("en-", "em")]
    inflected = [c._replace(kind=INFLECTION) for c in changes if c.affix in ALWAYS_INFLECT | MAY_INFLECT]
    return [change for change in changes if change.affix not in ALWAYS_INFLECT] + inflected


class Teacher:
    """Finds the steps that lead to a gold analysis, which lists morphemes but gives no tree."""

    def __init__(self, lexicon, changes: Changes) -> None:
        self.lexicon, self.changes = lexicon, changes
        self.steps, self.reached = cache(self.steps), cache(self.reached)

    def steps(self, word: str) -> list[Step]:
        return self.changes.steps(word, self.lexicon.known)

    def parts(self, step: Step, morphemes: Morphemes) -> Iterator[list[tuple[str, Morphemes]]]:
        """The ways to share the morphemes among what a step leaves."""
        base, change = step
        if change.kind == COMPOUNDING:
            for cut in range(1, len(morphemes)):
                if base[:2] == morphemes[cut][:2]:
                    yield [(change.head, morphemes[:cut]), (base, morphemes[cut:])]
        elif morphemes[1:] and change.affix == f"{morphemes[0]}-":
            yield [(base, morphemes[1:])]
        elif morphemes[1:] and change.affix == f"-{morphemes[-1]}":
            yield [(base, morphemes[:-1])]

    def value(self, step: Step, morphemes: Morphemes, depth: int = 0) -> tuple[float, list]:
        """The most gold morphemes that can be found after a step, and the parts that find them."""
        if step[1] is WHOLE:
            return float(morphemes == (step[0],)), []
        options = [
            ((len(parts) == 1) + sum(self.reached(*part) for part in parts), parts)
            for parts in self.parts(step, morphemes)
        ]
        return max(options, default=(-1, []))

    def reached(self, word: str, morphemes: Morphemes) -> float:
        best = max(self.value(step, morphemes)[0] for step in self.steps(word))
        return best or 0.1 * (word in self.lexicon.known)

    def preference(self, word: str, step: Step) -> float:
        """How fit a right step is to be the outermost."""
        base, change = step
        zipf, classes = self.lexicon.zipf, self.lexicon.classes
        fit = zipf.get(base, 0) / 4 + (base in classes) / 2
        if change.affix in ("-s", "-ness", "-ly", "-ally", "-ity", "-est", "-eth"):
            return 9
        if change.affix == "non-":
            return 5
        if change.affix in ("un-", "in-", "anti-"):
            return 3
        if change.affix in ("-ed", "-ing", "-able", "-er"):
            is_verb = "v" in classes.get(base, "") and zipf.get(base, 0) > zipf.get(word, 0) - 0.5
            return 4 if is_verb and change.affix != "-able" else 2.9 if change.kind == INFLECTION else 1 + fit
        return fit + (0.8 if not change.head and base in classes else 0)

    def examples(self, written: str, morphemes: Morphemes, inflected: bool) -> Iterator[tuple]:
        word = written.lower()
        steps = self.steps(word)
        values = [self.value(step, morphemes) for step in steps]
        for i, (_, change) in enumerate(steps):
            if change.affix in MAY_INFLECT and (change.kind == INFLECTION) != inflected:
                values[i] = (-1, [])
        most = max(value for value, _ in values)
        right = [i for i, (value, _) in enumerate(values) if value == most]
        best = max(right, key=lambda i: self.preference(word, steps[i]))
        if most >= 1 and steps[1:]:
            second = [0.15 if base in self.lexicon.classes else 0.02 for base, _ in steps]
            yield written, tuple(1 if i == best else second[i] * (i in right) for i in range(len(steps)))
        for i in right:
            for part, its_morphemes in values[i][1]:
                part = self.lexicon.cased_base(part, written, steps[i][1])
                yield from self.examples(part, its_morphemes, False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("wordnet", type=Path, help="the folder of WordNet 3.0's data.noun and its like")
    parser.add_argument("--development", action="store_true")
    args = parser.parse_args()

    gold = read_gold(args.gold, range(2 if args.development else 1, 10))
    rows = [(w, canonical(w, morphemes), word_class) for w, morphemes, word_class in gold if w.isalpha()]
    classes, linked, defined = read_wordnet(args.wordnet)
    lexicon = lexicons.Lexicon("en", classes)
    changes = find_changes(rows, find_affixes(rows, lexicon))
    teacher = Teacher(lexicon, Changes(changes))
    lexicon.links = find_links(lexicon, teacher.changes, linked, defined)

    found = Counter(
        e
        for w, m, word_class in rows
        for e in set(teacher.examples(lexicon.cased(w), m, word_class[0] == "1"))
    )
    examples = [
        Example(lexicon.features(word, teacher.steps(word.lower())), list(merits), count**0.5)
        for (word, merits), count in sorted(found.items())
    ]
    print(f"{len(changes):,} changes, {len(examples):,} examples")
    ranker = fit(examples, width=32, epochs=6)
    (WORDS / "english.npz").write_bytes(
        ranker.to_bytes(changes=changes, classes=classes, links=lexicon.links)
    )


if __name__ == "__main__":
    main()
