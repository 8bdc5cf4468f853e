"""A student's own experiments: rivals in a corpus and in a wug test, and a language learnt from pairs."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

import morphlib as ml

from ..analysis.productivity import Productivity
from ..data.pairs import pair_of
from ..data.votes import read_votes
from ..files import fingerprint
from ..words import Language, choose_affixes, load_language
from ..words.learning import Pair
from .display import lesson_file
from .pieces import TOKENIZERS


def at_equal_size(corpus: Productivity, rivals: Sequence[str]) -> pd.DataFrame:
    """Each affix's types, hapaxes and P in a sample of as many tokens as the rarest has.

    >>> at_equal_size(Productivity(["purity", "sadness", "sadness"]), ["-ity", "-ness"]).tokens.tolist()
    [1, 1]
    """
    rivals = listed(rivals)
    for affix in rivals:
        check_side(affix, corpus.language)
    size = min(corpus.growth(affix).index[-1] for affix in rivals)
    return pd.concat(corpus.growth(affix, [size]) for affix in rivals).reset_index().set_axis(rivals)


def wug_test(
    sentence: str,
    rivals: Sequence[str],
    bases: str | Sequence[str] = (),
    votes: str | None = None,
    *,
    encoding: str = "utf-8",
    model: str = "GPT-2",
    language: Language | None = None,
    probe: bool = False,
) -> pd.DataFrame:
    """Each base's two words, which of them are attested, and the share that the first one gets.

    votes: a file beside the lessons. Its bases are used, and its shares stand beside the model's.
    probe: also ask a masked model for the affix alone, at a mask beside the base.

    >>> table = wug_test("I was struck by its ___.", ["-ness", "-ity"], "blickish pure")
    >>> table.round().values.tolist()
    [['blickishness', 'blickishity', 'neither', 1.0], ['pureness', 'purity', 'both', 0.0]]
    """
    rules, rivals = load_language(language), listed(rivals)
    affixes = [tuple(map("".join, choose_affixes(rules, [rival]))) for rival in rivals]
    if len(affixes) != 2 or affixes[0] == affixes[1]:
        raise ValueError(f'give two different affixes, as in ["-ity", "-ness"], not {rivals}')
    for rival, (prefix, suffix) in zip(rivals, affixes, strict=True):
        check_side(rival, rules)
        if rules.is_learnt and prefix not in rules.prefixes and suffix not in rules.suffixes:
            known = [*(f"{one}-" for one in rules.prefixes), *(f"-{one}" for one in rules.suffixes)]
            raise ValueError(f"no pair has {rival}: choose rivals among {' '.join(known[:30])}")
    counts = read_votes(lesson_file(votes), rivals, encoding) if votes else None
    bases = list(dict.fromkeys(listed(bases) if counts is None else counts.index))
    if not bases:
        raise ValueError("there are no bases to test: list some, or name a file that has votes")

    judge = ml.load(TOKENIZERS.get(model.upper(), model), affixes=rivals, language=rules)
    first = [*judge.affixes["P"], *judge.affixes["S"]].index(affixes[0])
    shares = {model: judge.preferences(sentence, bases).iloc[:, first].tolist()}
    if probe:
        from ..models.predictor import blank_item  # imports torch

        items = pd.concat(blank_item(sentence, base) for base in bases)
        if len(judge.kinds) > 1 or not judge.source.is_masked:
            raise ValueError("the probe needs a masked model such as BERT, and two prefixes or two suffixes")
        shares[f"{model} at a mask"] = judge.scores(items, judge.kinds[0]).softmax(1)[:, first].tolist()
    if counts is not None:
        shares[str(votes)] = (counts.iloc[:, 0] / counts.sum(axis=1)).tolist()

    words = [[rules.spell(base, *affix) for affix in affixes] for base in bases]
    table = pd.DataFrame(words, pd.Index(bases, name="base"), rivals)
    table["attested"] = [attested(pair, rules) for pair in words]
    return table.assign(**{f"share for {rivals[0]}: {name}": share for name, share in shares.items()})


def check_side(affix: str, language: Language) -> None:
    """Refuse -un and ness-, which would be counted and spelt as if they were affixes."""
    name = affix.strip("-").lower()
    if affix.startswith("-") and name in language.prefixes and name not in language.suffixes:
        raise ValueError(f"{name} is a prefix: write {name}-")
    if affix.endswith("-") and name in language.suffixes and affix not in language.analyser.changes.affixes:
        raise ValueError(f"{name} is a suffix: write -{name}")


def listed(words: str | Sequence[str]) -> list[str]:
    return (
        words.replace(",", " ").split() if isinstance(words, str) else [str(word).strip() for word in words]
    )


def attested(pair: list[str], language: Language) -> str:
    found = list(filter(language.is_attested, pair))
    return ["neither", *found[:1], "both"][len(found)]


def learn(pairs: str, code: str, encoding: str = "utf-8") -> Language:
    """A language from a file beside the lessons, or from typed lines of base, derivative and affix.

    >>> learn("libre libertad -tad \\n leal lealtad -tad", "es").spell("igual", suffix="tad")
    'igualtad'
    """
    code = code.strip().lower()
    if "\n" in pairs:
        return ml.learn_language(typed_pairs(pairs), code)
    file = lesson_file(pairs)
    return learnt_once(file, fingerprint(file), code, encoding)


@lru_cache(maxsize=2)
def learnt_once(file: Path, content: str, code: str, encoding: str) -> Language:
    return ml.learn_language(file, code, encoding=encoding)


def typed_pairs(text: str) -> pd.DataFrame:
    rows = []
    for line in filter(None, map(str.strip, text.splitlines())):
        cells = re.split(r"[\s,;]+", line.strip(",;"))
        if len(cells) != len(Pair._fields) or not pair_of(dict(zip(Pair._fields, cells, strict=True))):
            raise ValueError(
                f"write a base, its derivative and the affix, as in real realidad -dad, not {line!r}"
            )
        if tuple(cell.lower() for cell in cells) != Pair._fields:
            rows.append(cells)
    return pd.DataFrame(rows, columns=Pair._fields)
