"""Each run records which results it asked for, so that a report needs neither its parameters nor dates."""

import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from .. import store
from ..files import digest, read_json, write_json
from ..versions import code_version
from .sources import Source
from .study import Labels, Result, Study, key_of, parts_of


@dataclass(frozen=True)
class Record:
    """There is one for each place in the tables, so a run with other parameters takes that place over."""

    folder: str  # in the store
    labels: Labels
    sources: list[Source]
    code: list[tuple[str, str, str]]  # each class's module, name and version
    data: str  # the identity of the run's corpus and how it was mined, if the study reads it
    test: str  # the same for results that were scored on the same items
    parameters: dict[str, Any]
    time: float  # settles only which corpus, and which test items, came last

    @classmethod
    def of(cls, study: Study, result: Result, data: str, parameters: dict[str, Any]) -> Self:
        classes = dict.fromkeys(type(part) for part in parts_of(study) if not isinstance(part, Source))
        code = [(one.__module__, one.__name__, code_version(one)) for one in classes]
        test = digest(key_of(getattr(study, "test", None)))
        return cls(
            result.folder.name, result.labels, study.sources(), code, data, test, parameters, time.time()
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        fields = read_json(path)
        return cls(sources=[Source(**source) for source in fields.pop("sources")], **fields)

    def write(self, out: Path) -> Path:
        path = out / "records" / f"{self.labels['study']}-{digest(self.labels, self.data)}.json"
        write_json(path, asdict(self))
        return path


class Freshness:
    """Says why a recorded result is not what its inputs would give now. Each file is read once."""

    def __init__(self, out: Path, at_hand: list[Source]) -> None:
        """at_hand: sources that have just been read. They vouch for the same content under an old path."""
        self.out, self.at_hand = out, at_hand
        self.changes: dict[str, str] = {}

    def fault(self, record: Record) -> str:
        """The reason, or "" if the result is current."""
        for source in record.sources:
            if change := self.change(source):
                return change
        for module, name, version in record.code:
            found = getattr(sys.modules.get(module), name, None)  # a record never makes code run
            if not found or code_version(found) != version:
                return "the code that computes it has changed"
        return "" if store.is_whole(self.out / "store" / record.folder) else "it is damaged or deleted"

    def change(self, source: Source) -> str:
        if source in self.at_hand:
            return ""
        if (name := repr(source)) not in self.changes:
            self.changes[name] = source.change()
        return self.changes[name]
