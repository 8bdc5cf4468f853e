"""The report as one HTML page that needs no script and no network, with its tables and figures as files."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from html import escape
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..files import atomically, read_json, write_json
from . import plots
from .tables import Table


def text(words: str, tag: str = "p") -> str:
    return f"<{tag}>{escape(words)}</{tag}>"


class Page:
    """What is put on it stays text. `departures` are numbered under the tables whose topic they touch."""

    def __init__(self, out: Path, departures: pd.DataFrame) -> None:
        self.out, self.departures = out, departures
        self.blocks: list[str] = []
        self.sections: list[str] = []
        self.names: list[str] = []
        self.topic = ""
        self.waiting: tuple[str, str] | None = None

    def section(self, title: str, words: str, topic: str = "") -> None:
        """Begin a section, which appears only if something is put in it."""
        self.topic, self.waiting = topic, (title, words)

    def add(self, block: str) -> None:
        if self.waiting:
            (title, words), self.waiting = self.waiting, None
            self.blocks.append(f'<h2 id="section{len(self.sections)}">{escape(title)}</h2>{text(words)}')
            self.sections.append(title)
        self.blocks.append(block)

    def say(self, words: str) -> None:
        self.add(text(words))

    def marked(self, caption: str) -> str:
        touched = self.departures.index[self.departures.Touches.str.contains(self.topic)].astype(int)
        if not self.topic or touched.empty:
            return f"{caption}."
        runs = np.split(touched.to_numpy(), np.flatnonzero(np.diff(touched) > 1) + 1)
        numbers = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        return f"{caption}. Departures {', '.join(numbers)}."

    def links(self, name: str, *extensions: str) -> str:
        self.names.append(name)
        links = (f'<a href="report/{quote(name)}.{extension}">{extension}</a>' for extension in extensions)
        return f'<p class="files">{escape(name)}: {" · ".join(links)}</p>'

    def table(self, name: str, table: Table | pd.DataFrame, caption: str, fold: bool = False) -> None:
        """An empty table is left out, and one that holds only published values is folded."""
        table = table if isinstance(table, Table) else Table(table)
        if (table.frame if table.numbers is None else table.numbers).empty:
            return
        if set(table.frame.index.get_level_values(-1)) == {"published"}:
            table, fold = replace(table, caption=f"{caption}, as published."), True
        else:
            table = replace(table, caption=self.marked(caption))
        table.save(self.out / "report" / name)
        cells = table._repr_html_() if len(table.frame) else ""
        cells = cells.replace("<th>published<", '<th class="published">published<')
        block = f'<section id="{escape(name)}">{cells}{self.links(name, "csv", "tex")}</section>'
        self.add(f"<details>{text(table.caption, 'summary')}{block}</details>" if fold else block)

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        png = b64encode(plots.save(figure, self.out / "report" / name)).decode()
        image = f'<img alt="{escape(caption)}" src="data:image/png;base64,{png}">'
        words = text(self.marked(caption), "figcaption")
        self.add(f"<figure>{words}{image}{self.links(name, 'pdf', 'png')}</figure>")

    def write(self, title: str, findings: Sequence[str]) -> Path:
        """Write the page, and remove the files of an earlier report that this one has not replaced."""
        folder = self.out / "report"
        with suppress(OSError, ValueError):
            stale = {*read_json(folder / "contents.json")["names"]} - {*self.names}
            for file in folder.iterdir():
                if file.stem in stale and file.suffix in (".csv", ".tex", ".pdf", ".png"):
                    file.unlink()
        write_json(folder / "contents.json", {"names": self.names})
        style = Path(__file__).with_name("page.css").read_text("utf-8")
        contents = (
            f'<li><a href="#section{i}">{escape(name)}</a></li>' for i, name in enumerate(self.sections)
        )
        lines = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width">',
            f"{text(title, 'title')}<style>{style}</style>",
            f"</head><body>{text(title, 'h1')}",
            f"<ul>{''.join(text(line.removeprefix('- '), 'li') for line in findings)}</ul>",
            f"<nav><ol>{''.join(contents)}</ol></nav>",
            *self.blocks,
            "</body></html>",
        ]
        with atomically(self.out / "report.html") as draft:
            draft.write_text("\n".join(lines), "utf-8")
        return self.out / "report.html"
