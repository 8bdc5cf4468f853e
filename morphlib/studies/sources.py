"""The files and pretrained models that a study reads. A key holds their content, and never their names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ..data.corpus import corpus_files
from ..data.formats import item_files
from ..data.reading import find_files
from ..data.treebanks import treebank_files
from ..engine.pretrained import Pretrained
from ..files import digest, lasting_fingerprint


def contents(files: list[Path]) -> str:
    """A file's name counts, since it can give a part, a bin or a source."""
    return digest(sorted((file.name, lasting_fingerprint(file)) for file in files))


CONTENT: dict[str, Callable[[Any], str]] = {
    "corpus": lambda paths: contents(corpus_files(paths or None)),
    "items": lambda paths: contents(item_files(paths)),
    "treebank": lambda folder: contents(treebank_files(folder)),
    "file": lambda path: contents(find_files(path, Path.is_file)) if path else "",
    "model": lambda name: Pretrained.find(name).revision,
}


@dataclass(frozen=True)
class Source:
    kind: str
    name: Any = field(compare=False)  # a path, several, or a model's name; nothing for the default
    content: str

    @classmethod
    def of(cls, kind: str, name: str | Sequence[str] | None) -> Self:
        return cls(kind, name, CONTENT[kind](name))

    def __str__(self) -> str:
        names = self.name if isinstance(self.name, list) else [self.name]
        default = {"corpus": "IMDb reviews", "treebank": "Turkish-Web"}.get(self.kind, "")
        return ", ".join(Path(name).name for name in names if name) or default

    @property
    def full_name(self) -> str:
        """Models and treebanks are shown side by side, so theirs has the folders that tell them apart."""
        return self.name if self.name and self.kind in ("model", "treebank") else str(self)

    def change(self) -> str:
        """What has happened to it since its content was taken, or ""."""
        try:
            return "" if CONTENT[self.kind](self.name) == self.content else f"{self} has changed"
        except ValueError, OSError:
            return f"{self} is no longer where it was"
