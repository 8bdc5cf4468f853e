"""What the widgets share: a live view that also has a static one, and small pieces of HTML."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from fnmatch import translate
from html import escape, unescape
from io import BytesIO
from pathlib import Path
from typing import Any

import ipywidgets as ui

from ..files import project_folder

BLUE, ORANGE, RED = "#0173b2", "#de8f05", "#c4430a"


class Explorer(ui.VBox):
    """Controls above an answer. `view` takes the controls' values by name, and returns HTML.

    >>> explorer = Explorer(lambda word: escape(word.upper()), word=text_box("Word", "un"))
    >>> explorer.controls["word"].value = "<re>"
    >>> explorer.answer.value
    '&lt;RE&gt;'
    """

    def __init__(self, view: Callable[..., str], **controls: Any) -> None:
        self.view, self.controls, self.answer = view, controls, ui.HTML()
        row = ui.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self.answer])
        for control in controls.values():
            control.observe(self.refresh, "value")
        self.refresh()
        entries = (f"{c.description}: {c.value}" for c in controls.values() if c.value)
        self.static = note("; ".join(entries)) + self.answer.value  # as it opens: no corpus sentences

    def refresh(self, _: object = None) -> None:
        try:
            self.answer.value = self.view(**{name: c.value for name, c in self.controls.items()})
        except ValueError as error:
            self.answer.value = f'<p style="color: {RED}">Try again: {escape(str(error))}.</p>'

    def __repr__(self) -> str:
        lines = re.sub(r"</(p|tr)>", "\n", self.static).replace("</td>", " ")
        return unescape(re.sub(r"\s*\n\s*", "\n", re.sub(r"<[^>]*>", "", lines))).strip()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        still = self.static + note("This is a still. Run the cell to try your own entries.")
        views = {"text/plain": repr(self), "text/html": f'<div class="mathjax_ignore">{still}</div>'}
        return super()._repr_mimebundle_(**options) | views


def text_box(name: str, value: str, width: int = 20) -> ui.Text:
    """It answers on Enter, not on every key."""
    return ui.Text(value, description=name, continuous_update=False, layout={"width": f"{width}em"})


def note(text: str) -> str:
    return f'<p style="color: #777; margin: 2px 0; line-height: 1.4">{escape(text)}</p>'


def table(rows: Iterable[Iterable[str]], align: str = "left") -> str:
    """Cells are HTML already."""
    style = f"text-align: {align}; vertical-align: top; padding: 2px 8px; line-height: 1.5; max-width: none"
    lines = ("".join(f'<td style="{style}">{cell}</td>' for cell in row) for row in rows)
    body = "".join(f'<tr style="background: none">{line}</tr>' for line in lines)
    return f'<table style="margin: 0; table-layout: auto; font-size: 13px">{body}</table>'


def side_by_side(parts: Iterable[str]) -> str:
    cells = (f'<div style="display: inline-block; vertical-align: top; margin: 6px">{p}</div>' for p in parts)
    return f"<div>{''.join(cells)}</div>"


def picture(figure: Any, description: str) -> str:
    image = BytesIO()
    figure.savefig(image, format="png", dpi=80)
    return f'<img alt="{description}" src="data:image/png;base64,{b64encode(image.getvalue()).decode()}">'


def bold(text: object) -> str:
    return f"<b>{escape(str(text))}</b>"


def bar(share: float, colour: str) -> str:
    style = f"display: inline-block; height: 11px; width: {share * 140:.0f}px; background-color: {colour}"
    return f'<span style="{style}"></span> ' + (f"{share:.1%}" if share >= 0.001 else "&lt;0.1%")


def lesson_file(name: str) -> Path:
    """A file that lies beside the students' lessons.

    >>> lesson_file("votes.csv").parts[-3:]
    ('notebooks', 'lessons', 'votes.csv')
    """
    return project_folder() / "notebooks" / "lessons" / name


def presentable() -> Callable[[str], bool]:
    """A test that a text has none of the words in notebooks/lessons/hidden_words.txt.

    >>> presentable()("a harmless sentence")
    True
    """
    file = lesson_file("hidden_words.txt")
    listed = file.read_text("utf-8-sig", "replace").lower() if file.exists() else ""
    hidden = re.compile("|".join(map(translate, re.findall(r"[^\s,]+", re.sub("#.*", "", listed)))) or "$")
    return lambda text: not any(map(hidden.match, re.findall(r"\w+", text.lower())))
