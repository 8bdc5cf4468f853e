"""Start a run from a notebook's variables, and show and save its tables and figures."""

import re
from copy import deepcopy
from difflib import get_close_matches
from inspect import ismodule
from numbers import Number
from pathlib import PurePath
from typing import Any

import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from ..analysis import plots
from ..analysis.tables import Table
from ..files import digest
from ..options import refuse_unknown
from ..studies.parameters import PLURALS, Parameters
from ..studies.study import Result, Study
from .run import Run, check_device

NAMES = [*Parameters.model_fields, *PLURALS]


class NotebookRun(Run):
    def __init__(self, namespace: dict[str, Any]) -> None:
        refuse_misspelt(namespace)
        given = {name: namespace.get(name) for name in NAMES}
        given = {name: value for name, value in given.items() if value is not None and not ismodule(value)}
        super().__init__(**given)
        if self.parameters.device not in ("auto", "cpu"):
            check_device(**self.hardware)
        self.namespace, self.given = namespace, deepcopy(given)
        # Files are named after the parameters, so that no run overwrites another's.
        self.mark = digest(self.parameters.model_dump(exclude={"out", "workers", "device", "save"}))[:6]

    def __repr__(self) -> str:
        names = [name for name in self.given if name not in ("profile", "out")]
        chosen = (f"{name} = {brief(getattr(self.parameters, PLURALS.get(name, name)))}" for name in names)
        return "; ".join([f"profile {self.parameters.profile}", *chosen])

    def check_unchanged(self) -> None:
        for name in NAMES:
            value = self.namespace.get(name)
            if is_plain(value) and value != self.given.get(name):
                raise ValueError(f"the parameter {name} has changed: run the cell with ml.start again")

    def obtain(self, study: Study) -> Result:
        self.check_unchanged()
        return super().obtain(study)

    def table(self, name: str, table: Table | pd.DataFrame, caption: str, most: int | None = None) -> None:
        """Save a table as CSV and LaTeX, and show it, or at `most` so many rows."""
        self.check_unchanged()
        table = (
            Table(table.frame, caption, table.numbers) if isinstance(table, Table) else Table(table, caption)
        )
        if not table.frame.empty:
            table.save(self.out / "tables" / self.file_name(name))
            display(Table(table.frame[:most], f"{caption}: the first rows") if most else table)

    def figure(self, name: str, figure: Figure) -> None:
        """Show a figure, and save it as PDF and PNG."""
        self.check_unchanged()
        display(Image(plots.save(figure, self.out / "figures" / self.file_name(name))))

    def file_name(self, name: str) -> str:
        return re.sub(r"[^\w+]+", "-", f"{name}-{self.mark}")

    def say(self, *lines: str) -> None:
        """Show prose that is computed from results. Only its **bold** and its lists are markup."""
        display(Markdown(re.sub(r"[\\`_\[\]<>$&]", lambda sign: f"&#{ord(sign[0])};", "\n".join(lines))))


def is_plain(value: Any) -> bool:
    """Whether a value could be a parameter's."""
    if isinstance(value, list | tuple | range | dict):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | Number | PurePath | None)


def brief(value: Any) -> str:
    """A value without the folders above a file."""
    if isinstance(value, list | tuple):
        return ", ".join(map(brief, value))
    return (
        PurePath(value).name
        if isinstance(value, str | PurePath) and PurePath(value).is_absolute()
        else str(value)
    )


def refuse_misspelt(namespace: dict[str, Any]) -> None:
    """Refuse an unknown name in a cell of parameters, and a near miss in any cell that was run since.

    Each run of a cell is looked at once, since the history keeps a mistake after it has been corrected.
    """
    cells = namespace.get("In", [])
    first = max((number for number, cell in enumerate(cells) if "# Parameters. " in cell), default=0)
    for number in range(max(first, namespace.get("_cells_checked", 0)), len(cells)):
        namespace["_cells_checked"] = number + 1
        names = re.findall(r"^(?!PAPERMILL_|_)(\w+) *=(?!=)", cells[number], re.MULTILINE)
        if not re.search("^# Parameters", cells[number], re.MULTILINE):
            names = [name for name in names if get_close_matches(name, NAMES, cutoff=0.8)]
        refuse_unknown((name for name in names if name in namespace and is_plain(namespace[name])), NAMES)


def start(namespace: dict[str, Any]) -> NotebookRun:
    """Begin a run with every variable of a notebook that has a parameter's name, wherever it was set.

    >>> start({"bin": "B3"}).parameters.bin
    [3]
    """
    return NotebookRun(namespace)
