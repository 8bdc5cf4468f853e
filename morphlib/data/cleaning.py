"""Turn posts into the text that a reader would see."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import ftfy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pycld2

from ..words.steps import shared_start
from .funnel import Funnel
from .sentences import with_units_apart

GAP = "[…]"  # stands for words that the corpus has left out
INLINE = "a|b|i|u|s|w|em|strong|span|sub|sup|small|font|img|code"
BLOCKS = "br|p|div|li|ul|ol|h[1-6]?|hr|blockquote|table|tr|td|doc|text"


class Step(NamedTuple):
    """A replacement, which runs in linear time, in the posts that also match any `condition`."""

    filter: str
    pattern: str
    replacement: str = ""
    condition: str = ""


MARKDOWN = [
    Step("quotations", r"(?m)^ {0,3}>.*"),
    Step("code", r"(?m)^( {4}|\t).*"),
    Step("code", r"(?s)```.*?(```|$)", "\n\n"),
    Step("code", r"(^|[\s(])`[^`\n]*`", r"\1"),
    Step("markup", r"(?m)^ *(?:[-*+•]|\d+[.)]) ", "\n", condition=r"\n|[-*] "),  # one "1." is no list
    Step("markup", r"(?m)^ *#+ (.*)", "\n\\1\n"),
    Step("markup", r"\*+|~~"),
    Step("links", r"!?\[([^\[\]]*)\]\(([^()]|\([^()]*\))*\)", r"\1"),
    Step("links", r"(^|[\s(])/?[ur]/\w+", r"\1"),
]
HTML_AND_LINKS = [
    Step("code", r"(?is)<(script|style|pre)\b[^<>]*>.*?</(script|style|pre)>", "\n\n"),
    Step("markup", rf"(?i)</?({BLOCKS})(\s[^<>]*=[^<>]*|\s*/?)>", "\n\n"),
    Step("markup", rf"(?i)</?({INLINE})(\s[^<>]*=[^<>]*|\s*/?)>"),
    Step("markup", r"(^|[\s(\"])_{1,2}(\pL[^_]*)_{1,2}", r"\1\2"),
    Step("markup", r"(^|[\s(\"])\*{1,3}(\pL[^*\n]*[^*\s])\*{1,3}", r"\1\2"),
    Step("links", r"!?\[([^\[\]]*)\]\((https?:|www\.)([^()]|\([^()]*\))*\)", r"\1"),
    Step("links", r"(https?://|www\.)\S*[^\s.,;:!?)]"),
]
# Those of the BNC and other XML, ICE, COCA and its kin, wikis, subword files and the Penn Treebank
CORPUS_MARKS = [
    Step("markup", r"<[wc] [A-Z0-9-]+>|</\w+>|<\w+( [\w:]+=\"[^<>\"]*\")+ ?/?>|<(#|,+|ICE-[^<>]*)>"),
    Step("markup", r"\[\[(?:[^|\[\]]*\|)?([^\[\]]*)\]\]", r"\1"),
    Step("markup", r"(\pL)@@ ", r"\1"),
    Step("markup", r"(^|\s)((@@|##)\d+|@!\S+)", "\n\n"),
    Step("markup", r"@( @){2,}|<unk>|<UNK>", GAP),
    Step("markup", r" @([-,.])@ ", r"\1"),
    Step("markup", r"(?m)^ *(?:= )+([^=\n]*)(?: =)+ *$", "\n\\1\n"),
    Step("markup", r"-L[RSC]B-", "("),
    Step("markup", r"-R[RSC]B-", ")"),
]
SPELT = {
    "’": "'",
    "‘": "'",
    "“": '"',
    "”": '"',
    "\u2010": "-",
    "\u2011": "-",
    "\u2028": "\n",
    "\u2029": "\n\n",
}
LETTER_FORMS = "ĲĳſﬀﬁﬂﬃﬄﬅﬆＡ-Ｚａ-ｚ\U0001d400-\U0001d6a3\xa0\u2000-\u200a\u202f\u205f\u3000"
INVISIBLE = "\xad\u034f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
ODD = re.compile(f"[{''.join(SPELT)}{LETTER_FORMS}{INVISIBLE}\u200c\u200d]")
ENTITY = re.compile(r"&(?:amp;)?(#?\w+;)")  # Reddit escapes what was escaped
TAGGED = r"[^\s/_|]+[/_|][\w$+*.,:;()'`/|-]+"
FOOTNOTE = re.compile(r'([a-z]{4}[.!?]"?)(?:[0-9¹²³⁰⁴-⁹]{1,3}|(?:\[\d{1,3}\])+)(\s+[A-Z])')
HYPHEN = re.compile(r"(?<![^\W\d_])([^\W\d_]+)-(\s+)([^\W\d_]+)")
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff]")


def clean(
    texts: list[str], markdown: list[bool], is_word: Callable[[str], bool], funnel: Funnel
) -> list[str]:
    """The posts without markup, links or a corpus's own marks, with blank lines between their units."""
    texts = list(map(plain_letters, texts))
    funnel.count("characters", sum(map(len, texts)))
    for steps, applies in (MARKDOWN, markdown), (HTML_AND_LINKS, None), (CORPUS_MARKS, None):
        any_step = "|".join(f"(?:{step.pattern})" for step in steps)
        places = [place for place in matching(texts, any_step) if applies is None or applies[place]]
        marked = pa.array([texts[place] for place in places], pa.large_string())
        for step in steps:
            marked = replaced(marked, step, funnel)
        for place, text in zip(places, marked.to_pylist(), strict=True):
            texts[place] = text
    rewrite(texts, rf"^\s*(\S+\s+){{0,2}}{TAGGED}\s+{TAGGED}(\s|$)", without_tags)
    rewrite(texts, FOOTNOTE.pattern, partial(FOOTNOTE.sub, r"\1\2"))
    rewrite(texts, r" [.,](\s|$)", detokenised)
    rewrite(texts, r"\S[^\S\n]*\n[^\S\n]*\S", with_units_apart)
    rewrite(texts, r"\pL-\s+\pL", partial(HYPHEN.sub, partial(mended, is_word)))
    return texts


def replaced(texts: pa.Array, step: Step, funnel: Funnel) -> pa.Array:
    new = pc.replace_substring_regex(texts, step.pattern, step.replacement)
    if step.condition:
        new = pc.if_else(pc.match_substring_regex(texts, step.condition), new, texts)
    removed = np.maximum(0, pc.subtract(pc.utf8_length(texts), pc.utf8_length(new)).to_numpy())
    if removed.any():
        before, after = (column[removed.nonzero()[0][0]].as_py() for column in (texts, new))
        funnel.count(step.filter, removed.sum(), before[shared_start(before, after) :])
    return new


def matching(texts: list[str], pattern: str) -> list[int]:
    """The places of the texts that match a pattern, which is far quicker to test on all at once."""
    return pc.indices_nonzero(
        pc.match_substring_regex(pa.array(texts, pa.large_string()), pattern)
    ).to_pylist()


def rewrite(texts: list[str], sign: str, change: Callable[[str], str]) -> None:
    for place in matching(texts, sign):
        texts[place] = change(texts[place])


def plain_letters(text: str) -> str:
    """Without entities, ligatures, curly quotes and invisible characters.

    >>> plain_letters("R&amp;D&nothing unveri\\ufb01\\u00adable")
    'R&D&nothing unverifiable'
    """
    if "&" in text:
        text = ENTITY.sub(character, text)
    if "€" in text or "Ã" in text:  # UTF-8 that was once read as cp1252
        text = ftfy.fix_encoding(text)
    if "\r" in text:
        text = re.sub(r"\r\n?", "\n", text)
    return text if text.isascii() else unicodedata.normalize("NFC", ODD.sub(plain_letter, text))


def character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html.entities.html5.get(name, f"&{name}")


def plain_letter(match: re.Match[str]) -> str:
    letter, text = match[0], match.string
    if letter == "\xad" and text[match.end() : match.end() + 1] == "\n":
        return "-"
    if letter in "\u200c\u200d":  # these are part of the spelling in Persian, in India and in emoji
        return letter if text[max(0, match.start() - 1)] > "\u0590" else ""
    if unicodedata.category(letter) in ("Cf", "Mn"):
        return ""
    return SPELT.get(letter) or unicodedata.normalize("NFKC", letter)


def without_tags(text: str) -> str:
    """If most tokens are written as word/TAG, word_TAG or word|TAG, the words alone."""
    tokens = text.split()
    if sum(bool(re.fullmatch(TAGGED, token)) for token in tokens) < 0.7 * len(tokens):
        return text
    return re.sub(r"(?<=\S)[/_|]\S+", "", text)


def detokenised(text: str) -> str:
    """If a tokeniser has set all the punctuation apart, the text as it was written.

    >>> detokenised("He did n't say ( then ) , did he ?")
    "He didn't say (then), did he?"
    """
    if re.search(r"[a-z]{4}[.,](\s|$)", text):
        return text
    return re.sub(r" (?=([.,;:!?)%]|n't|'(s|re|ve|ll|d|m))(\s|$))|(?<=[($]) ", "", text)


def mended(is_word: Callable[[str], bool], broken: re.Match[str]) -> str:
    """A word that was broken at a line's end, as it would have been written on one line."""
    first, space, last = broken.groups()
    solid = first + last
    if space.count("\n") != 1:  # perhaps a dash, or a line's end that has since been joined
        return solid if len(solid) > 7 and last.islower() and is_word(solid) else broken[0]
    if is_word(solid):
        return solid
    if last in ("and", "or", "und", "oder"):  # pre- and post-war
        return broken[0]
    return f"{first}-{last}" if is_word(first) and is_word(last) else solid


def is_foreign(text: str, language: str) -> bool:
    """Whether a post is recognisably in another language. Its middle settles most cases."""

    def detect(sample: str) -> str:
        try:
            return pycld2.detect(sample, isPlainText=True)[2][0][1]
        except pycld2.error:
            printable = UNPRINTABLE.sub(" ", sample)
            return "un" if printable == sample else detect(printable)

    start = max(0, len(text) // 2 - 100)
    return detect(text[start : start + 200]) != language and detect(text) not in (language, "un")
