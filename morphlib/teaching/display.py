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
from IPython.display import DisplayHandle, display

from ..files import PathLike, as_path, project_folder

BLUE, ORANGE, RED = "#0173b2", "#de8f05", "#c4430a"
STILL = "This is a still. Run the notebook to try your own entries."
# The style shows a still only where the live answer is gone, and replaces the bare error that controls
# leave when their kernel is. A text box keeps every key to itself, so the script lets Ctrl+S through.
IN_JUPYTERLAB = f"""<style>
.jp-OutputArea-child:has(.morphlib-live) + .jp-OutputArea-child {{ display: none }}
.jp-OutputArea-output.jupyter-widgets:not(:has(*)) {{ visibility: hidden }}
.jp-OutputArea-output.jupyter-widgets:not(:has(*))::before,
.morphlib-live.jupyter-widgets-disconnected::after {{ content: "{STILL}"; visibility: visible; color: #777 }}
</style><script>
window.letSaveThrough ??= key => {{
  if ((key.ctrlKey || key.metaKey) && key.key.toLowerCase() === "s") key.stopPropagation = () => {{}} }};
window.addEventListener("keydown", window.letSaveThrough, true);
</script>"""


class Explorer:
    """Controls above an answer. `view` takes the controls' values by name, and returns HTML.

    A still of the answer is an ordinary output, so the notebook is saved and exported with the latest one.
    What must not be saved, such as a corpus's sentences, a view puts into the widget `unsaved`.

    >>> explorer = Explorer(lambda word: escape(word.upper()), word=text_box("Word", "un"))
    >>> explorer.controls["word"].value = "<re>"
    >>> explorer.answer
    '&lt;RE&gt;'
    """

    def __init__(self, view: Callable[..., str], unsaved: ui.HTML | None = None, **controls: Any) -> None:
        self.view, self.unsaved, self.controls = view, unsaved or ui.HTML(), controls
        self.live, self.stills = ui.HTML(), list[DisplayHandle]()
        for control in controls.values():
            control.observe(self.refresh, "value")
        self.refresh()

    def refresh(self, _: object = None) -> None:
        self.unsaved.value = ""
        try:
            self.answer = self.view(**{name: control.value for name, control in self.controls.items()})
        except (ValueError, OSError) as error:
            self.answer = f'<p style="color: {RED}">Try again: {escape(str(error))}.</p>'
        self.live.value = f'<div style="line-height: 1.4; margin-top: 6px">{self.answer}</div>'
        for output in self.stills:
            output.update(self.still(), raw=True)

    def still(self) -> dict[str, str]:
        """The answer under the entries that it is for, as HTML and as text."""
        typed = (c for c in self.controls.values() if isinstance(c.value, str))
        entries = (f"{control.description}: {control.value}" for control in typed)
        page = note("; ".join(entries)) + self.answer
        lines = re.sub(r"</(p|tr|div)>|(?=<div)", "\n", page).replace("</td>", " ")
        text = unescape(re.sub(r"\s*\n\s*", "\n", re.sub(r"<[^>]*>", "", lines))).strip()
        return {"text/html": f'<div class="mathjax_ignore">{page}</div>{IN_JUPYTERLAB}', "text/plain": text}

    def __repr__(self) -> str:
        return self.still()["text/plain"]

    def _ipython_display_(self) -> None:
        row = ui.Box(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        live = ui.VBox([row, self.live, self.unsaved]).add_class("morphlib-live")
        display(live._repr_mimebundle_() | {"text/html": note(STILL), "text/plain": STILL}, raw=True)
        self.stills.append(display(self.still(), raw=True, display_id=True))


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


def lesson_file(name: PathLike) -> Path:
    """A file that lies beside the students' lessons.

    >>> lesson_file("votes.csv").parts[-3:]
    ('notebooks', 'lessons', 'votes.csv')
    """
    return project_folder() / "notebooks" / "lessons" / as_path(name)


def presentable() -> Callable[[str], bool]:
    """A test that a text has none of the words in notebooks/lessons/hidden_words.txt.

    >>> presentable()("a harmless sentence")
    True
    """
    file = lesson_file("hidden_words.txt")
    listed = file.read_text("utf-8-sig", "replace").lower() if file.exists() else ""
    hidden = re.compile("|".join(map(translate, re.findall(r"[^\s,]+", re.sub("#.*", "", listed)))) or "$")
    return lambda text: not any(map(hidden.match, re.findall(r"\w+", text.lower())))
