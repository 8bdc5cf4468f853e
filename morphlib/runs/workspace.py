"""Find the notebooks, or copy them out of the installed package, and open JupyterLab on them."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from ..files import atomically, fingerprint, project_folder, read_json, write_json

PACKAGE = Path(__file__).parents[1]


def notebook_folder() -> Path:
    """A checkout's own notebooks, or else copies in the working folder."""
    if not (PACKAGE / "notebooks").is_dir():
        return PACKAGE.parent / "notebooks"
    folder, copied = project_folder() / "notebooks", {}
    with suppress(OSError, ValueError):
        copied = read_json(folder / ".copied.json")
    for original in (PACKAGE / "notebooks").rglob("*.*"):
        name = original.relative_to(PACKAGE / "notebooks").as_posix()
        copy, content = folder / name, fingerprint(original)
        # A copy that is as an earlier release left it has not been edited.
        if not copy.exists() or fingerprint(copy) == copied.get(name) != content:
            with atomically(copy) as draft:
                shutil.copyfile(original, draft)
            copied[name] = content
    write_json(folder / ".copied.json", copied)
    return folder


def open_lab(arguments: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    os.chdir(notebook_folder().parent)
    settings = [os.environ.get("JUPYTER_CONFIG_PATH"), str(PACKAGE / "teaching" / "jupyter")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))  # a short autosave interval
    start = "--LabApp.default_url=/lab/tree/notebooks/00_start.ipynb"
    kernels = "--ServerApp.kernel_spec_manager_class=morphlib.runs.execution.ThisInterpreter"
    LabApp.launch_instance([start, kernels, *arguments])
