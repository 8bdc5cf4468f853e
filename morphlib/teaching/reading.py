"""What a student's answer says, however it is written. A reader gives None where it cannot tell."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

FILLERS = set("a an the to it its it's is was at in on word words base token suffix answer".split())
HEDGES = set("not or than over under least most minus plus times hundred thousand".split())
COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()
NUMERALS = {word: str(count) for count, word in enumerate(COUNTS)} | {
    **{"none": "0", "once": "1", "twice": "2", "twenty": "20", "percent": "%"},
    **{"half": "/2", "quarter": "/4", "quarters": "/4", "eighth": "/8", "eighths": "/8"},
}
SYNONYMS = {
    "true": "yes",
    "false": "no",
    "correct": "right",
    "v": "verb",
    "middle": "inside",
    "inflexion": "inflection",
    "decreases": "falls",
    "drops": "falls",
    "increases": "rises",
    "shrinks": "narrows",
}


def text_of(answer: object) -> str:
    """In small letters; İ is replaced first, since lower() would leave its dot behind."""
    return unicodedata.normalize("NFC", str(answer)).replace("İ", "i").replace("’", "'").lower()


def words_of(answer: object) -> list[str]:
    """Without quotes, marks between morphemes, or the small words before the first that matters."""
    words = re.findall(r"#*\w+(?:'s)?", re.sub(r"\s*[+|·]\s*|-", "", text_of(answer)))
    while len(words) > 1 and words[0] in FILLERS:
        del words[0]
    return words


def word(answer: object) -> str | None:
    """One word.

    >>> word("to modernize"), word("hope + less"), word("I do not know")
    ('modernize', 'hopeless', None)
    """
    words = words_of(answer)
    return words[0] if len(words) == 1 and words[0].isalpha() else None


def choice(answer: object, choices: Sequence[str]) -> str | None:
    """The one choice that the answer names, by its start, a longer form or a synonym.

    >>> [choice(answer, ["narrows", "widens"]) for answer in ("narrows it", "Widening", "not narrows")]
    ['narrows', 'widens', None]
    """
    words = words_of(answer)
    while len(words) > 1 and words[-1] in FILLERS:
        del words[-1]
    said = "".join(words)

    def is_named(option: str) -> bool:
        stem = option.removesuffix("s")
        is_longer_form = len(stem) > 3 and re.fullmatch(rf"{stem}('?s|e[drs]|ing|al)?", said)
        return bool((said and option.startswith(said)) or is_longer_form or SYNONYMS.get(said) == option)

    named = [option for option in choices if is_named(option.lower().replace(" ", ""))]
    return named[0] if len(named) == 1 else None


def number(answer: object) -> float | None:
    """One number, fraction or percentage, in digits or words, with or without a label.

    >>> [number(answer) for answer in ("two", "3 out of 4", "0,375", "3,000 tokens", "2 or 3")]
    [2.0, 0.75, 0.375, 3000.0, None]
    """
    text = re.sub(r"^.*=", "", text_of(answer)).replace("per cent", "%")
    if answer is None or HEDGES & set(re.findall(r"\w+", text)):
        return None
    text = re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text)
    text = re.sub(r"[a-z]+", lambda found: NUMERALS.get(found[0], found[0]), text)
    text = re.sub(r"(?<=\d)\s*(/|(out )?of|in)\s*(?=\d)", "/", text)
    text = re.sub(r"(?<!\d)/", "1/", text)  # a half
    text = re.sub(r"\b([1-9]\d{0,2})[, ](\d{3})\b", r"\1\2", text)
    found = re.findall(r"(-?\d*[.,]?\d+(?:/\d+)?)\s*(%?)", text)
    if len(found) != 1 or re.search(r"/0+$|[.,].*/", found[0][0]):
        return None
    [(digits, percent)] = found
    return float(Fraction(digits.replace(",", ".")) / (100 if percent else 1))


def vector(answer: object) -> tuple[float, ...] | None:
    """Two numbers.

    >>> vector("6,9"), vector([2.0, 3]), vector(15)
    ((6.0, 9.0), (2.0, 3.0), None)
    """
    found = tuple(map(float, re.findall(r"-?\d+(?:\.\d+)?", str(answer))))
    return found if len(found) == 2 else None


def tokens(answer: object, letters: str) -> str | None:
    """One token, or several that spell these letters.

    >>> tokens("un ## do", "undo"), tokens(["un", "##do"], "undo"), tokens("un then do", "undo")
    ('un ##do', 'un ##do', None)
    """
    found = words_of(re.sub(r"[-+|·]", " ", re.sub(r"#[#\s]*", " ##", str(answer))))
    spelt = "".join(found).replace("#", "")
    return " ".join(found) if spelt.isalpha() and (len(found) == 1 or spelt == letters) else None
