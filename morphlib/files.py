"""What every layer needs of files: the project folder, atomic writes and fingerprints of content."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from glob import iglob
from pathlib import Path
from typing import Any
from uuid import uuid4

import xxhash

PathLike = str | Path
LARGE = 1 << 27  # bytes
FORMAT = 1  # of everything that morphlib stores


@contextmanager
def atomically(path: PathLike) -> Iterator[Path]:
    """Yield a draft to write; it replaces `path` only once it is whole."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex[:8]}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)


def write_json(path: PathLike, value: dict[str, Any]) -> None:
    with atomically(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **value}, indent=1, default=str), "utf-8")


def read_json(path: PathLike) -> dict[str, Any]:
    try:
        value = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if value.pop("format", None) != FORMAT:
        raise ValueError(f"{path} is not in a format that this release of morphlib reads")
    return value


def digest(*values: Any) -> str:
    """A hash of plain values, the same in every process."""
    return xxhash.xxh3_64_hexdigest(json.dumps(values, sort_keys=True, default=str).encode())


def fingerprint(path: PathLike) -> str:
    """A hash of a file's bytes."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()  # type: ignore[arg-type]


def lasting_fingerprint(path: Path) -> str:
    """The same, remembered for a large file for as long as the file system says it is untouched."""
    status = path.stat()
    if status.st_size < LARGE:
        return fingerprint(path)
    from huggingface_hub import cached_assets_path

    name = digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    if not (note := cached_assets_path("morphlib", "fingerprints") / name).exists():
        write_json(note, {"content": fingerprint(path)})
    return read_json(note)["content"]


def project_folder() -> Path:
    """The working folder, or the one above our notebooks/, so that JupyterLab and a shell share results."""
    here = Path.cwd()
    ours = (f for f in (here, *here.parents[:2]) if f.name == "notebooks" and (f / "lessons").is_dir())
    return next((folder.parent for folder in ours), here)


def locate(name: str) -> str:
    """The whole path or glob, seen from here, from where the user started or from the notebooks.

    A name that is in none of them, such as a model's on the hub, stays as it is.
    """
    project = project_folder()
    for root in Path.cwd(), Path(os.environ.get("PWD", project)), project, project / "notebooks":
        pattern = os.path.expanduser(name)
        if os.path.exists(root / pattern) or next(iglob(pattern, root_dir=root, recursive=True), None):
            return os.path.normpath(root / pattern)
    return name


def as_path(given: Any) -> Path:
    """What a user gave as a file or folder, or a message if it cannot be one."""
    if not isinstance(given, str | os.PathLike) or not re.fullmatch(r"[^\n\0]{1,4000}", str(given)):
        raise ValueError(f"expected the name of a file or folder, not {given!r:.40}")
    return Path(given).expanduser()
