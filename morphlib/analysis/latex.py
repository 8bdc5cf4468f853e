"""Write a table of text as LaTeX that fits the text block of an A4 article, and needs only booktabs."""

import math
from collections.abc import Iterator

import pandas as pd

WIDTH, HEIGHT = 76, 56  # in characters and lines of \footnotesize
GAP = 2  # characters between two columns
PROSE = 24  # a longer cell wraps
SIGNS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
SIGNS |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
SIGNS |= {"μ": r"$\mu$", "σ": r"$\sigma$", "θ": r"$\theta$", "τ": r"$\tau$", "±": r"$\pm$", "≥": r"$\geq$"}
SIGNS |= {"²": "$^2$", "▁": r"\_", "−": "$-$", "×": r"$\times$", **{sign: f"\\{sign}" for sign in "&%$#_{}"}}

Column = list[str]  # its heading, and then its cells


def tabulars(table: pd.DataFrame) -> Iterator[str]:
    """A table that is too wide or too long goes on in further tabulars, with its row labels repeated."""
    index = table.index
    labels = [[name or "", *index.get_level_values(level)] for level, name in enumerate(index.names)]
    headings = (" ".join(name).strip() if isinstance(name, tuple) else name for name in table)
    waiting = [[heading, *table.iloc[:, i]] for i, heading in enumerate(headings)]
    while waiting:
        panel = [*labels, waiting.pop(0)]
        while waiting and sum(min(needs(c), PROSE) + GAP for c in [*panel, waiting[0]]) <= WIDTH:
            panel.append(waiting.pop(0))
        yield from pages(panel, len(labels))


def size(text: str) -> int:
    """Its width in characters, of which capitals and some signs are wider than the rest."""
    return math.ceil(len(text) + sum(sign.isupper() or sign in "mw%−<>=+" for sign in text) * 0.6)


def needs(column: Column) -> int:
    """The width of its longest cell. A heading may wrap."""
    return max([1, *map(size, [*column[0].split(), *column[1:]])])


def fitted(columns: list[Column]) -> list[int]:
    """The columns' widths, the widest being narrowed until all fit."""
    widths = list(map(needs, columns))
    while sum(widths) + GAP * len(widths) > WIDTH and max(widths) > 1:
        widths[widths.index(max(widths))] -= 1
    return widths


def pages(columns: list[Column], labels: int) -> Iterator[str]:
    widths = fitted(columns)
    layout = "".join(rf"p{{{width / 2:g}em}}" for width in widths)
    heading, *rows = zip(*columns, strict=True)
    while rows:
        page, height = [rows.pop(0)], 0
        while rows and (height := height + lines(page[-1], widths)) + lines(rows[0], widths) < HEIGHT - 4:
            page.append(rows.pop(0))
        body = [line(row, above, labels, widths) for row, above in zip(page, [(), *page], strict=False)]
        opening = rf"{{\footnotesize\setlength{{\tabcolsep}}{{0.5em}}\noindent\begin{{tabular}}{{{layout}}}"
        ruled = [r"\toprule", line(heading, (), 0, widths), r"\midrule", *body, r"\bottomrule"]
        yield "\n".join([opening, *ruled, r"\end{tabular}\par\medskip}", ""])


def lines(row: tuple[str, ...], widths: list[int]) -> int:
    return max(1, *(math.ceil(len(cell) / width) for cell, width in zip(row, widths, strict=True)))


def line(row: tuple[str, ...], above: tuple[str, ...], labels: int, widths: list[int]) -> str:
    """Labels that repeat those of the row above are left out."""
    cells = ["" if i < labels - 1 and row[: i + 1] == above[: i + 1] else cell for i, cell in enumerate(row)]
    return " & ".join(map(written, cells, widths, strict=True)) + r" \tabularnewline"


def written(cell: str, width: int) -> str:
    """A cell's text, escaped. A word that is wider than its column may break anywhere."""
    words = [
        (r"\allowbreak{}" if size(word) > width else "").join(SIGNS.get(sign, sign) for sign in word)
        for word in cell.replace("\n", " ").split(" ")
    ]
    return (r"\raggedright " if size(cell) > width else "") + " ".join(words)
