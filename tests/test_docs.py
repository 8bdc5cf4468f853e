import re
from pathlib import Path

import pytest

from morphlib.studies.parameters import Parameters

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
EXAMPLES = {
    name: re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    for name, page in PAGES.items()
}


@pytest.mark.parametrize("name", sorted(name for name in EXAMPLES if EXAMPLES[name]))
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(EXAMPLES[name]), {"__name__": "example"})


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links_lead_somewhere(name):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []


def test_every_parameter_is_explained():
    page = PAGES["parameters.md"].read_text("utf-8")
    assert [name for name in Parameters.model_fields if f"`{name}`" not in page] == []
