"""Train the English analyser, and write morphlib/words/english.npz.

python scripts/train_analyser.py eng.word.dev.tsv /usr/share/wordnet [--development]

A tenth of the words, the test part, is never trained on; --development holds out two more tenths.
"""

import argparse
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
from safetensors import safe_open
from xxhash import xxh32_intdigest

from morphlib.hub import BERT, model_file
from morphlib.words import lexicon as lexicons
from morphlib.words.lexicon import EnglishLexicon, Lexicon
from morphlib.words.ranker import Example, fit
from morphlib.words.spelling import Allomorph, Rule, Spelling
from morphlib.words.steps import (
    COMPOUNDING,
    DERIVATION,
    INFLECTION,
    WHOLE,
    Change,
    Changes,
    Step,
    change_between,
)

WORDS = Path(lexicons.__file__).parent
WRITTEN = tomllib.loads((WORDS / "english.toml").read_text("utf-8"))
SPELLING = Spelling(
    {form: Allomorph(**fields) for form, fields in WRITTEN["allomorphs"].items()},
    [Rule(**fields) for fields in WRITTEN["rules"]],
)

# The gold file does not say which morphemes are affixes. These are, and so is any other morpheme
# that recurs at one end of derived words without being a common word.
PREFIXES = """
a ad after an ante be circum con crypto cyber dis down dys eco en for geo hemi hetero homo hypo infra
macro meta micro mid nano omni paleo para per peri quasi retro self step supra tele uni up"""
SUFFIXES = """
ally ancy arian ary ative cy ence ency ent esque fold i ible ical ie in ine ion ior ious itis itude like
man most o ocracy oid ology on one ory ry some th ual ure wards"""
AFFIXES = {f"{prefix}-" for prefix in f"{PREFIXES} {WRITTEN['prefixes']}".split()}
AFFIXES |= {f"-{suffix}" for suffix in f"{SUFFIXES} {WRITTEN['suffixes']}".split()}
ALWAYS_INFLECT, MAY_INFLECT = {"-s", "-ed", "-ing", "-est", "-eth"}, {"-er", "-en"}
FUSED = {"ability": "able ity", "ibility": "ible ity", "ization": "ize ation", "isation": "ise ation"}
FUSED |= {"ification": "ify ation", "istic": "ist ic"}
FIRST_FORMS = {"im": "in", "il": "in", "ir": "in", "em": "en"}
LATER_FORMS = {"ise": "ize", "fy": "ify", "d": "ed", "es": "s", "r": "er", "n": "en"}
DROPPED = ["a", "e", "y", "o", "um", "us", "is", "ia", "ium"]

FOLDS = 5
COMMON = 3.75  # the least Zipf frequency of the words that common_words.txt covers in full

Morphemes = tuple[str, ...]
Merits = tuple[float, ...]  # of each of a word's steps
Row = tuple[str, Morphemes, str]  # word, morphemes, class


def part_of(word: str) -> str:
    tenth = xxh32_intdigest(word.lower().encode(), seed=2027) % 10
    return "test" if tenth == 0 else "development" if tenth < 3 else "train"


def fold_of(word: str) -> int:
    return xxh32_intdigest(word.lower().encode()) % FOLDS


def read_gold(path: Path, *parts: str) -> Iterator[Row]:
    """The rows in some parts of the file, with fused suffixes split."""
    for line in path.read_text("utf-8").splitlines():
        word, text, word_class = line.split("\t")
        if part_of(word) in parts:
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
    return tuple("+".join(found).replace("+ify+ify", "+ify").split("+"))  # purify + -ification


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
        steps = changes.steps(word, lexicon.known)[1:]
        for base in [base for base, _ in steps] + [c.head for _, c in steps if c.kind == COMPOUNDING]:
            link = "l" if base in linked.get(word, ()) else "d" if base in near else ""
            if word in vectors and base in vectors:
                link += str(int(np.clip(vectors[word] @ vectors[base] * 15, 0, 9)))
            if link:
                links[f"{word} {base}"] = link
    return links


def read_common_words() -> dict[str, tuple[Step, bool]]:
    """The step of each word in common_words.txt, and whether it is opaque."""
    found = {}
    for line in Path(__file__).with_name("common_words.txt").read_text("utf-8").splitlines():
        match line.split():
            case ["#", *_]:
                pass
            case [word]:
                found[word] = (word, WHOLE), False
            case [word, base, first, *marks] if "-" not in first:
                found[word] = (base, Change(first, first, kind=COMPOUNDING)), "opaque" in marks
            case [word, base, affix, *marks]:
                kind = INFLECTION if INFLECTION in marks else DERIVATION
                change = change_between(base, word, affix)._replace(kind=kind, regular=False)
                found[word] = (base, change), "opaque" in marks
    return found


def simple_words(teacher: Teacher, gold_bases: dict[str, set[str]]) -> dict[str, Step]:
    """The common lemmas, but for those that the gold file builds on a familiar word (port, not hap)."""
    lexicon, found = teacher.lexicon, {}
    for word in (word for word, zipf in lexicon.zipf.items() if zipf >= COMMON and len(word) > 2):
        is_lemma = lexicon.lemmas.get(word) == word and not re.search("([^siu]s|ed|ing)$", word)
        is_built = any(len(base) > 3 and lexicon.zipf.get(base, 0) > 3.5 for base in gold_bases[word])
        if is_lemma and not is_built and teacher.steps(word)[1:]:
            found[word] = word, WHOLE
    return found


def irregular_forms(lexicon: Lexicon) -> dict[str, Step]:
    """The dictionary's forms that end in an irregular one: rewrote, fishermen."""
    groups = [
        (suffix, group.split()) for suffix, text in WRITTEN["irregular"].items() for group in text.split(",")
    ]
    irregular = {form: (lemma, suffix) for suffix, (lemma, *forms) in groups for form in forms}
    found = {}
    for word, lemma in lexicon.lemmas.items():
        for cut in range(2, len(word) - 2):
            end, suffix = irregular.get(word[cut:], ("", ""))
            is_adjective = "a" in lexicon.classes.get(word, "")  # unspoken
            if end and word.islower() and lemma == word[:cut] + end and not is_adjective:
                found[word] = lemma, Change(f"-{suffix}", kind=INFLECTION)
    return found


def find_opaque(lexicon: Lexicon, labels: dict[str, tuple[Step, bool]]) -> list[str]:
    """Beyond the labels, the pairs that WordNet does not link and that BERT puts far apart."""

    def is_independent(word: str, base: str) -> bool:
        """A word that is far rarer than its base is understood through it."""
        return word not in labels and lexicon.zipf.get(word, 0) > lexicon.zipf.get(base, 0) - 1.2

    distant = {pair for pair, link in lexicon.links.items() if link in ("0", "1", "2")}
    unlabelled = {pair for pair in distant if is_independent(*pair.split())}
    return sorted(unlabelled | {f"{word} {base}" for word, ((base, _), opaque) in labels.items() if opaque})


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
    free |= {word for word, zipf in lexicon.zipf.items() if zipf > 4.5}
    found = {
        affix
        for affix, count in wins.items()
        if count > 2 and len(affix) > 2 and affix.strip("-") not in free
    }
    return found | AFFIXES | ALWAYS_INFLECT


def stem_changes(affixes: set[str]) -> Iterator[Change]:
    """What any suffix may do to a known base: drop its ending (derm-al), or make it an o (retino-pathy)."""
    for suffix in sorted(affix for affix in affixes if affix.startswith("-") and len(affix) > 2):
        link = "" if suffix[1] in "aeiouy" else "o"
        if not link or (suffix not in AFFIXES and len(suffix) > 3):
            yield from (Change(suffix, "", old, link + suffix[1:], regular=False) for old in DROPPED)
    yield from (Change("-le", "", letter, f"{letter * 2}le", regular=False) for letter in "bdgpz")
    yield Change("-ar", "", "le", "ular", regular=False)


def find_changes(rows: list[Row], affixes: set[str], known: set[str]) -> list[Change]:
    """The changes that the written rules allow, and those that the gold file shows."""
    seen = Counter[Change]()
    for word, (*inner, last), _ in rows:
        if not inner or f"-{last}" not in affixes:
            continue
        base = inner[0]
        for morpheme in inner[1:]:
            base = SPELLING.spellings(base, "", morpheme)[0] if f"-{morpheme}" in affixes else base + morpheme
        change = change_between(base, word.lower(), f"-{last}")
        is_small = len(change.old) < 5 and len(change.new) < len(last) + 5
        if is_small and not change.head and (base in known or not inner[1:]):
            seen[change] += 1
    found = {}
    for affix in sorted(affixes):
        for change in SPELLING.changes(affix):
            if change.regular or affix in AFFIXES | ALWAYS_INFLECT or change.old in ("e", "y"):
                found.setdefault(change[:4], change)
    for change, count in seen.items():
        is_plain = change.new == change.affix[1:]
        is_rare = count < 3 and (change.affix in ALWAYS_INFLECT or not change.new.endswith(change.affix[1:]))
        if not is_rare and (count > 1 or is_plain):
            found[change[:4]] = change._replace(regular=count >= 5 or (is_plain and not change.old))
    for change in stem_changes(affixes - ALWAYS_INFLECT - MAY_INFLECT):
        found.setdefault(change[:4], change)
    changes = [*found.values(), Change("en-", "em")]
    inflected = [c._replace(kind=INFLECTION) for c in changes if c.affix in ALWAYS_INFLECT | MAY_INFLECT]
    return [change for change in changes if change.affix not in ALWAYS_INFLECT] + inflected


def find_roots(rows: list[Row]) -> dict[str, int]:
    counts = Counter(morpheme for _, morphemes, _ in rows if morphemes[1:] for morpheme in morphemes)
    return {morpheme: min(count.bit_length(), 4) for morpheme, count in sorted(counts.items())}


def find_bound_forms(lexicon: Lexicon) -> dict[str, dict[str, int]]:
    """What stands before, and after, a dictionary word in three or more of the lexicon's lemmas."""
    starts, ends = Counter[str](), Counter[str]()
    for word in {*lexicon.zipf, *lexicon.known}:
        if word.isalpha() and word.isascii() and lexicon.lemmas.get(word, word) == word:
            starts.update(word[:cut] for cut in range(3, len(word) - 4) if word[cut:] in lexicon.classes)
            ends.update(word[cut:] for cut in range(4, len(word) - 3) if word[:cut] in lexicon.classes)
    return {
        name: {form: min(count.bit_length(), 7) for form, count in sorted(counts.items()) if count > 2}
        for name, counts in {"starts": starts, "ends": ends}.items()
    }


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

    def value(self, step: Step, morphemes: Morphemes) -> tuple[float, list]:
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
        if f"{base}-" in AFFIXES and zipf.get(base, 0) < 4.5:
            return 0  # dislike is not dis and -like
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

    def is_plainly_complex(self, word: str) -> bool:
        """Whether the dictionaries list a word as an inflected form, or explain it by one of its parts."""
        classes, links = self.lexicon.classes, self.lexicon.links
        parts = [
            base for base, change in self.steps(word) if change.kind == DERIVATION and len(base) < len(word)
        ]
        for cut in range(3, len(word) - 2):
            if word[:cut] in classes and word[cut:] in classes:
                parts += word[:cut], word[cut:]
        is_explained = any(links.get(f"{word} {part}", "")[:1].isalpha() for part in parts)
        return is_explained or self.lexicon.lemmas.get(word, word) != word

    def examples(self, written: str, morphemes: Morphemes, inflected: bool) -> Iterator[tuple[str, Merits]]:
        """The merits of a word's steps, and of those of the words inside it."""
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
                if its_morphemes[1:] or not self.is_plainly_complex(part):  # the gold often stops early
                    part = self.lexicon.cased_base(part, written, steps[i][1])
                    yield from self.examples(part, its_morphemes, False)


def examples_by_fold(
    rows: list[Row], changes: Changes, tables: dict
) -> Iterator[tuple[str, list[Step], Example]]:
    """Each word as it looks with only the other folds' roots known, which is how a new word will look."""
    entries = {word.lower() for word, _, _ in rows}
    for fold in range(FOLDS):
        lexicon = EnglishLexicon(find_roots([row for row in rows if fold_of(row[0]) != fold]), **tables)
        teacher, found = Teacher(lexicon, changes), Counter[tuple[str, Merits]]()
        for word, morphemes, word_class in rows:
            if fold_of(word) == fold:
                found.update(set(teacher.examples(lexicon.cased(word), morphemes, word_class[0] == "1")))
        for (word, merits), count in sorted(found.items()):
            steps = teacher.steps(word.lower())
            weight = (
                2 if lexicon.zipf.get(word.lower(), 0) >= 2 else 0.7
            )  # users mostly ask about known words
            weight *= 1.4 if word.lower() in entries else 0.7  # the gold takes more care over its own entries
            yield word, steps, Example(lexicon.features(word, steps), list(merits), weight * count**0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("wordnet", type=Path, help="the folder of WordNet 3.0's data.noun and its like")
    parser.add_argument("--development", action="store_true")
    args = parser.parse_args()

    parts = ["train"] if args.development else ["train", "development"]
    gold = read_gold(args.gold, *parts)
    held_out = {word.lower() for word, _, _ in read_gold(args.gold, *{"development", "test"} - {*parts})}
    rows = [(w, canonical(w, morphemes), word_class) for w, morphemes, word_class in gold if w.isalpha()]
    classes, linked, defined = read_wordnet(args.wordnet)
    lemmas = {lemma.lower() for lemma in lexicons.lemmas("en").values() if len(lemma) > 3 and lemma.isalpha()}
    rare = sorted(lemmas - Lexicon("en", classes).known)
    lexicon, labels = Lexicon("en", classes, rare=rare), read_common_words()
    changes = find_changes(rows, find_affixes(rows, lexicon), lexicon.known)
    changes += [change for (_, change), _ in labels.values() if change.kind in (DERIVATION, INFLECTION)]
    teacher = Teacher(lexicon, Changes(changes))
    lexicon.links = find_links(lexicon, teacher.changes, linked, defined)
    tables = {"classes": classes, "rare": rare, "links": lexicon.links, **find_bound_forms(lexicon)}

    examples, gold_bases = [], defaultdict(set)
    for word, steps, example in examples_by_fold(rows, teacher.changes, tables):
        if word.lower() not in held_out:  # it may be the base of a training word
            examples.append(example)
            gold_bases[word] |= {base for base, _ in compress(steps[1:], example.merits[1:])}
    print(f"{len(teacher.changes.all):,} changes, {len(examples):,} examples")

    listed = simple_words(teacher, gold_bases) | irregular_forms(lexicon)
    listed |= {word: step for word, (step, _) in labels.items()}
    ranker = fit(examples, width=16, epochs=3, members=3, least=4)
    roots = {root: count for root, count in find_roots(rows).items() if root not in held_out}
    tables |= {"roots": roots, "opaque": find_opaque(lexicon, labels)}
    (WORDS / "english.npz").write_bytes(ranker.to_bytes(changes=teacher.changes.all, listed=listed, **tables))


if __name__ == "__main__":
    main()
