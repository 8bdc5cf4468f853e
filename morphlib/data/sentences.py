"""Find where sentences end, and whether the end of a line is such a place."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

import pyarrow as pa
import pyarrow.compute as pc
import sentencex

WIDEST = 200  # characters; a longer line was not wrapped
CLOSERS = "\"'”’»«“)]*_ "
BLOCK = re.compile(r"^[^\S\n]*\S.*(?:\n[^\S\n]*\S.*)+", re.M)  # several lines with no blank one between
BROKEN = re.compile(r"[^\W\d_][-\xad\u2010]\s*\Z")  # a word, at the end of a line
ENCLOSING = r"\"'()\[\]{}<>`«»„“”‹›「」（）"
ENCLOSED_END = rf"[{ENCLOSING}][^.!?]*[.!?][{ENCLOSING}]*\s+\S"
MARKS = re.compile(rf"[{ENCLOSING}](?!(?<=\w')\w)")


def units(block: str) -> list[str]:
    """The paragraphs of a block of lines, if it is wrapped prose, and otherwise its lines.

    >>> units("It was a dark and\\nstormy night.")
    ['It was a dark and stormy night.']
    >>> units("so sad :(\\nThis one is about the weather")
    ['so sad :(', 'This one is about the weather']
    """
    lines = [line.strip() for line in block.split("\n") if line.strip()]
    if len(lines) < 2:
        return lines
    width = sorted(map(len, lines))[int(0.9 * len(lines))]
    breaks = list(pairwise(lines))
    full = [len(line) + len(following.partition(" ")[0]) >= 0.7 * width for line, following in breaks]
    wrapped = width <= WIDEST and is_wrapped(lines, full)
    found = [lines[0]]
    for (line, following), is_full in zip(breaks, full, strict=True):
        if BROKEN.search(line[-2:]):
            found[-1] += f"\n{following}"  # which tells cleaning to mend the word
        elif wrapped and (is_full or following[0].islower()):
            found[-1] += f" {following}"
        else:
            found.append(following)
    return found


def is_wrapped(lines: list[str], full: list[bool]) -> bool:
    """Wrapped prose has punctuation, and its lines are full and stop in the middle of sentences."""
    unfinished = [not line.rstrip(CLOSERS).endswith((".", "!", "?", "…")) for line in lines]
    if unfinished[-1] and not lines[-1].endswith((":", ";", ",", "-", "—")):
        ends = sum(len(re.findall(r"[.!?]\W*(?: |$)", line)) for line in lines)
        if ends <= len(lines) // 8 or sum(full) < 0.7 * len(full):
            return False
    stopped = [place for place, is_full in enumerate(full) if is_full and unfinished[place]]
    if len(full) > 2:  # enough lines that not all of them would begin with a name
        stopped = [place for place in stopped if not lines[place + 1].lstrip(CLOSERS)[:2].istitle()]
    return len(stopped) >= len(full) / 3


def with_units_apart(post: str) -> str:
    """A post with a blank line wherever the end of a line is the end of a sentence."""
    return BLOCK.sub(lambda block: "\n\n".join(units(block[0])), post)


def split_sentences(posts: list[str], language: str) -> tuple[pa.Array, list[int]]:
    """The sentences of all the posts, and how many each has.

    The splitter never cuts between quotes or brackets, however far apart, so those parts are cut again.
    """
    split = [sentencex.segment(language, post) for post in posts]
    sentences = [sentence for post in split for sentence in post]
    counts = list(map(len, split))
    owners = [place for place, count in enumerate(counts) for _ in range(count)]
    enclosed = pc.match_substring_regex(pa.array(sentences, pa.large_string()), ENCLOSED_END)
    found, done = [], 0
    for place in pc.indices_nonzero(enclosed).to_pylist():
        pieces = list(cut_inside(sentences[place], language))
        found += sentences[done:place] + pieces
        counts[owners[place]] += len(pieces) - 1
        done = place + 1
    return pa.array(found + sentences[done:], pa.string()), counts


def cut_inside(text: str, language: str) -> Iterator[str]:
    """The sentences of a text, whatever its quotes and brackets.

    >>> list(cut_inside('"Go home!" she said (twice. "We left."', "en"))
    ['"Go home!" she said (twice.', ' "We left."']
    """
    bare, start = MARKS.sub(" ", text), 0
    for end in accumulate(map(len, sentencex.segment(language, bare)[:-1])):
        cut = max(text.rfind(" ", start, end), text.rfind("\n", start, end))
        last = len(bare[start:end].rstrip()) + start  # where the sentence's own punctuation ends
        goes_on = bare[end : end + 1].islower() and text[last:cut].strip()
        if cut >= last > start and not goes_on:
            yield text[start:cut]
            start = cut
    yield text[start:]
