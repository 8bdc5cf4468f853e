"""Read CoNLL-U treebanks as tagged words, and write predicted tags back into them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from itertools import groupby
from pathlib import Path

from ..files import PathLike, atomically
from .reading import OPENERS, find_files, format_of, part_of, read_cells

FORM, UPOS, FEATS, RELATION = 1, 3, 5, 7
Row = list[str]


@dataclass(frozen=True)
class Sentence:
    """Words and their tags. A tag is a sorted set of features joined by ";", or "_" if empty."""

    words: list[str]
    tags: list[str]


@dataclass(frozen=True)
class Treebank:
    name: str
    train: list[Sentence]
    dev: list[Sentence]
    test: list[Sentence]
    note: str = ""  # says so if the parts are not the treebank's own


def read_treebank(path: PathLike, encoding: str = "utf-8") -> list[Sentence]:
    """The sentences of a CoNLL-U file, in UD's or SIGMORPHON's style.

    >>> _ = Path("tiny.conllu").write_text("1\\tevler\\t_\\t_\\t_\\tPL;N\\t_\\t_\\t_\\t_\\n")
    >>> read_treebank("tiny.conllu")
    [Sentence(words=['evler'], tags=['N;PL'])]
    """
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder: name one file, or read its parts with ml.load_treebank")
    sentences = []
    for words in words_of(read_cells(Path(path), encoding), path):
        forms = ["".join(piece[FORM] for piece in pieces) for pieces in words]
        sentences.append(Sentence(forms, [tag_of(pieces[-1]) for pieces in words]))
    if not sentences:
        raise ValueError(f"{path} holds no sentences")
    return sentences


def words_of(table: Iterable[Row], path: PathLike) -> Iterator[list[list[Row]]]:
    """Each sentence as words, and each word as its rows: pieces linked by `ig` make one word."""
    for blank, block in groupby(enumerate(table, 1), lambda line: not "".join(line[1]).strip()):
        words: list[list[Row]] = []
        last = 0
        for number, row in () if blank else block:
            if row[0].lstrip('"').startswith("#"):
                continue
            if len(row) < 10 or any(map(str.strip, row[10:])):
                raise ValueError(f"{path}, line {number}: {len(row)} tab-separated columns, not 10")
            if re.fullmatch(r"\d+[-.]\d+", row[0]):
                continue  # a multiword range or an empty node
            if row[0].strip() != str(last := last + 1):
                raise ValueError(f"{path}, line {number}: expected the ID {last}, not {row[0]!r}")
            if words and words[-1][-1][RELATION] == "ig":
                words[-1].append(row)
            else:
                words.append([row])
        if words:
            yield words


def tag_of(row: Row) -> str:
    features = {part.strip() for part in (row[UPOS], *re.split("[;|]", row[FEATS]))} - {"_", ""}
    return ";".join(sorted(features)) or "_"


def write_tags(
    source: PathLike, target: PathLike, tags: Sequence[Sequence[str]], ud: bool, encoding: str = "utf-8"
) -> None:
    """Copy a CoNLL-U file with new tags: in UPOS and FEATS if `ud`, else in FEATS alone."""
    table = list(read_cells(Path(source), encoding))
    for words, predicted in zip(list(words_of(table, source)), tags, strict=True):
        for (*_, row), tag in zip(words, predicted, strict=True):
            row[FEATS] = tag
            if ud:
                features = sorted(tag.split(";"), key=str.lower)
                row[UPOS] = next((name for name in features if "=" not in name), "_")
                row[FEATS] = "|".join(name for name in features if "=" in name) or "_"
    opener = OPENERS.get(Path(target).suffix.lower(), open)
    with atomically(target) as draft, opener(draft, "wt", encoding="utf-8", newline="\n") as file:
        file.writelines("\t".join(row) + "\n" for row in table)


def treebank_files(folder: PathLike | None) -> list[Path]:
    if folder is not None:
        return find_files(folder, lambda file: format_of(file) in (".conllu", ".conll"))
    package = distribution("turkish-treebanks")
    return [Path(str(package.locate_file(f"data/{name}.conllu"))) for name in ("web", "wiki")]


def treebank_name(folder: PathLike | None) -> str:
    return "Turkish-Web" if folder is None else Path(folder).resolve().name.split(".conll")[0]


def load_treebank(folder: PathLike | None = None, encoding: str = "utf-8") -> Treebank:
    """A folder's train, dev and test sets, by file name. By default, Google's Turkish treebank."""
    files: dict[str, list[list[Sentence]]] = {"train": [], "dev": [], "test": [], "": []}
    untagged = []
    for file in treebank_files(folder):
        sentences = read_treebank(file, encoding)
        if all(tag == "_" for sentence in sentences for tag in sentence.tags):
            untagged.append(file.name)  # such as SIGMORPHON's covered-test
        elif sentences not in files[part_of(file)]:  # a file may lie beside its compressed copy
            files[part_of(file)].append(sentences)
    if not any(files.values()):
        raise ValueError(f"{folder} has no tags to learn from or to score against")

    def tenths(part: str, *wanted: int) -> list[Sentence]:
        return [s for file in files[part] for i, s in enumerate(file) if i % 10 in (wanted or range(10))]

    named = [part for part, found in files.items() if found]
    if named == ["train", "dev", "test"]:
        parts, note = [tenths(part) for part in named], ""
    elif named in (["train", "test"], ["dev", "test"]):
        parts = [tenths(named[0], *range(9)), tenths(named[0], 9), tenths("test")]
        note = f"no {'dev' if 'train' in named else 'training'} set: {named[0]} is split 90/10"
    elif named == ["train", "dev"]:
        parts = [tenths("train", *range(9)), tenths("train", 9), tenths("dev")]
        note = "no test set: train is split 90/10 and dev serves as test"
    elif len(named) == 1:
        parts = [tenths(named[0], *range(8)), tenths(named[0], 8), tenths(named[0], 9)]
        note = "split 80/10/10 by sentence number"
    else:
        raise ValueError(f"{folder}: either all files or none must have train, dev or test in their names")
    if not all(parts):
        raise ValueError(f"{folder} is too small: {list(map(len, parts))} train, dev and test sentences")
    if untagged and note:
        note += f"; {', '.join(untagged)} has no tags"
    return Treebank(treebank_name(folder), parts[0], parts[1], parts[2], note)


def thinned(part: list[Sentence], size: int) -> list[Sentence]:
    """At most `size` sentences, evenly spaced."""
    return [part[i * len(part) // size] for i in range(size)] if size < len(part) else part


def most_frequent_tags(train: Sequence[Sentence], words: Iterable[str]) -> list[str]:
    """A baseline: each word's commonest tag in training, or for a new word the commonest of all."""
    pairs = Counter(pair for sentence in train for pair in zip(sentence.words, sentence.tags, strict=True))
    best = {word: tag for (word, tag), _ in reversed(pairs.most_common())}
    default = Counter(tag for sentence in train for tag in sentence.tags).most_common(1)[0][0]
    return [best.get(word, default) for word in words]
