"""File → Save and Export Notebook As → Submission: a notebook as one page that needs no network.

JupyterLab's own HTML export escapes every table unless a box is unticked, and its PDF export needs LaTeX.
"""

import re
from copy import deepcopy
from typing import Any

from nbconvert import HTMLExporter
from nbformat import NotebookNode

CONTROLS = "application/vnd.jupyter.widget-view+json"
TEMPLATE = """{% extends "lab/index.html.j2" %}
{% block html_head_js %}
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
{% endblock %}
{% block jupyter_widgets %}{% endblock %}
{% block html_head_js_mathjax %}{% endblock %}
{% block html_head_js_mermaidjs %}{% endblock %}
{% block html_head_css %}
<style>main { max-width: 60em; margin: auto } .highlight pre { white-space: pre-wrap !important }</style>
{% endblock %}
{% block body_header %}{{ super() }}
{% set code = nb.cells | selectattr("cell_type", "eq", "code") | selectattr("source") %}
{% if code | rejectattr("execution_count") | list %}
<p><b>Some cells have not been run. Choose Run → Run All Cells, wait, and export again.</b></p>
{% endif %}
{% endblock %}"""


class Submission(HTMLExporter):
    def __init__(self, **options: Any) -> None:
        plain = {"exclude_input_prompt": True, "exclude_output_prompt": True, "exclude_anchor_links": True}
        super().__init__(raw_template=TEMPLATE, embed_images=True, **plain, **options)

    def from_notebook_node(self, nb: NotebookNode, resources: Any = None, **options: Any) -> Any:
        nb = deepcopy(nb)
        for cell in nb.cells:
            if cell.cell_type == "code":
                cell.outputs = list(filter(is_result, cell.outputs))
            elif cell.cell_type == "markdown":
                cell.source = literal(cell.source)
        return super().from_notebook_node(nb, resources, **options)


def is_result(output: NotebookNode) -> bool:
    """Neither the blank that a progress bar leaves nor the controls above a widget's answer."""
    return not output.get("text", "").isspace() and CONTROLS not in output.get("data", {})


def literal(markdown: str) -> str:
    """Linguists write spellings as <s>, which a browser would take for a tag. Code and maths are safe."""
    return re.sub(r"(`+|\$+).*?\1|<", lambda found: found[0] if found[1] else "&lt;", markdown, flags=re.S)
