"""Keep each result in a folder named by a hash of all the facts that determine it."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from .files import PathLike, atomically, digest, fingerprint, read_json, write_json

Facts = dict[str, Any]  # plain values; "study" says what kind of result it is


def folder_of(out: PathLike, facts: Facts) -> Path:
    return Path(out).resolve() / "store" / f"{facts['study']}-{digest(facts)}"


def obtain(out: PathLike, facts: Facts, compute: Callable[[Path, Path], None]) -> Path:
    """The folder of a result, computed now if it is missing or damaged.

    `compute(result, work)` fills `result`. What it leaves in `work` is there for the next attempt
    if this one is interrupted. Processes that want the same result wait for one to compute it.
    """
    folder = folder_of(out, facts)
    if is_whole(folder):
        return folder
    work = folder.with_suffix(".work")
    work.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not is_whole(folder):
            for leftover in (folder, *folder.parent.glob(f".*-{folder.name}")):
                shutil.rmtree(leftover, ignore_errors=True)
            work.mkdir(exist_ok=True)
            with atomically(folder) as draft:
                draft.mkdir()
                compute(draft, work)
                write_json(draft / "about.json", {"facts": facts, "files": fingerprints(draft)})
        shutil.rmtree(work, ignore_errors=True)
    return folder


def fingerprints(folder: Path) -> dict[str, str]:
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): fingerprint(file) for file in files}


def is_whole(folder: Path, matters: Callable[[str], bool] = bool) -> bool:
    """Whether a result is there, with every file that `matters` as it was written."""
    try:
        files = read_json(folder / "about.json")["files"]
        return all(fingerprint(folder / name) == content for name, content in files.items() if matters(name))
    except OSError, ValueError, KeyError:
        return False
