"""The real JupyterLab, with its token, driven in headless Chromium."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import nbformat
import pytest
from playwright.sync_api import Locator, Page, expect, sync_playwright

from morphlib.runs.submission import Submission

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
ROOT = Path(__file__).parents[1]
PATIENCE = 120  # seconds
WORD = """from morphlib.teaching import explore_word
explore_word("unlockable", tokenizers=False)"""
CONFUSION = """import pandas as pd
from morphlib.teaching import explore_confusion
gold = ["ity"] * 5 + ["ness", "ify", "ize"] * 5
predicted = ["ity"] * 4 + ["ness"] + ["ness", "ize", "ize"] * 5
explore_confusion({"BERT": pd.DataFrame({"prefix": "", "suffix": gold, "predicted": predicted})}, 0.3, 0)"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def jupyterlab(folder: Path, *command: str) -> Iterator[tuple[str, str]]:
    """Serve a folder on a free loopback port, with settings of its own. Yields its address and token."""
    token = secrets.token_hex()
    home = folder / ".jupyter"
    own = {name: str(home / token / name) for name in ("JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR")}
    own |= {name: str(home / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={folder}"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    environment = {**os.environ, **own, "JUPYTER_TOKEN": token}
    server = subprocess.Popen([sys.executable, "-m", *command, *options], cwd=folder, env=environment)
    try:
        [found] = eventually(
            lambda: [f for f in home.glob(f"{token}/*/jpserver-*.json") if f.read_text().endswith("}")]
        )
        yield f"http://127.0.0.1:{json.loads(found.read_text())['port']}", token
    finally:
        server.terminate()
        server.wait(30)


@contextmanager
def opened(notebook: Path, *command: str) -> Iterator[Page]:
    """A notebook with its kernel ready; by default in plain JupyterLab, which autosaves only rarely."""
    with (
        jupyterlab(notebook.parent, *command or ["jupyterlab"]) as (address, token),
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"{address}/lab/tree/{notebook.name}?token={token}")
        with pytest.raises(HTTPError, match="403"):
            build_opener(ProxyHandler({})).open(f"{address}/api/contents")
        page.get_by_text("| Idle").wait_for()
        yield page


def eventually(find, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def notebook_of(source: str, folder: Path) -> Path:
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)], metadata=kernel)
    nbformat.write(notebook, folder / "try.ipynb")
    return folder / "try.ipynb"


def menu(page: Page, *path: str) -> None:
    for name in path:
        page.locator(".lm-MenuBar-item, .lm-Menu-item").get_by_text(name, exact=True).last.click()


def enter(page: Page, label: str, text: str) -> None:
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def shown(page: Page, text: str) -> Locator:
    return page.get_by_text(text, exact=True).filter(visible=True).first


def note_of(output: Locator, place: str) -> str:
    return output.evaluate(f"node => getComputedStyle(node, '::{place}').content")


def test_work_saved_from_inside_a_box_is_there_after_a_restart(tmp_path):
    notebook = notebook_of(WORD, tmp_path)
    with opened(notebook) as page:
        menu(page, "Run", "Run All Cells")
        enter(page, "Word", "un + kind + ness")
        expect(shown(page, "unkindness")).to_be_visible()
        page.keyboard.press("Control+s")
        eventually(lambda: "unkindness" in notebook.read_text("utf-8"), 10)
    with opened(notebook) as page:
        expect(shown(page, "unkindness")).to_be_visible()
        error = page.get_by_text("model not found")
        error.wait_for(state="attached")
        expect(error).to_be_hidden()
        assert "This is a still" in note_of(error, "before")


def test_a_widget_answers_after_the_page_is_reloaded_and_is_a_still_once_its_kernel_restarts(tmp_path):
    notebook = notebook_of(WORD, tmp_path)
    with opened(notebook) as page:
        menu(page, "Run", "Run All Cells")
        enter(page, "Word", "sad+ness")
        expect(shown(page, "sadness")).to_be_visible()
        page.keyboard.press("Control+s")
        eventually(lambda: "sadness" in notebook.read_text("utf-8"), 10)
        page.reload()
        enter(page, "Word", "dark+ness")
        expect(shown(page, "darkness")).to_be_visible()
        expect(shown(page, "sadness")).to_be_hidden()
        menu(page, "Kernel", "Restart Kernel…")
        page.get_by_role("button", name="Confirm Kernel Restart").click()
        eventually(lambda: "This is a still" in note_of(page.locator(".morphlib-live"), "after"))
        expect(shown(page, "darkness")).to_be_visible()
        page.get_by_text("| Idle").wait_for()  # a server that is stopped in mid-restart hangs


def test_morphlib_lab_saves_by_itself(tmp_path):
    notebook = notebook_of("", tmp_path)
    with opened(notebook, "morphlib", "lab") as page:
        page.locator(".jp-CodeCell .cm-content").fill("my_answer")
        eventually(lambda: "my_answer" in notebook.read_text("utf-8"), 30)


def test_theta_gives_the_same_clusters_dragged_or_typed(tmp_path):
    with opened(notebook_of(CONFUSION, tmp_path)) as page:
        menu(page, "Run", "Run All Cells")
        answer, readout = page.locator(".widget-html-content").first, page.locator(".widget-readout").first
        expect(answer).to_contain_text("fewer than 4 test items")
        track = page.locator(".noUi-base").first.bounding_box()
        page.locator(".noUi-handle").first.hover()
        page.mouse.down()
        page.mouse.move(track["x"] + track["width"] * (0.2 - 0.02) / (0.5 - 0.02), track["y"], steps=5)
        page.mouse.up()
        expect(readout).to_have_text("0.20")
        expect(answer).to_contain_text("fewer than 5 test items")
        dragged = answer.inner_html()
        assert "ify, ize" in dragged and "ity, ness" not in dragged  # a share of 0.2 is not above 0.2
        for typed, fewest in [("0.25", 4), ("0.20", 5)]:
            readout.fill(typed)
            page.keyboard.press("Enter")
            expect(answer).to_contain_text(f"fewer than {fewest} test items")
        assert answer.inner_html() == dragged


def test_the_project_is_handed_in_as_one_readable_page(tmp_path):
    project = nbformat.read(ROOT / "notebooks" / "lessons" / "project.ipynb", 4)
    for cell in project.cells:
        cell.source = cell.source.replace('["un-", "non-"]', '["-ize", "-ify"]')
        cell.source = cell.source.replace("*Your conclusion.*", "They share the work: $5 < $6, <s>, naïvely.")
    project.cells.append(nbformat.v4.new_code_cell("open('ended', 'w').close()"))
    nbformat.write(project, tmp_path / "project.ipynb")
    with opened(tmp_path / "project.ipynb") as page:
        menu(page, "Run", "Run All Cells")
        eventually((tmp_path / "ended").exists)  # the kernel is also idle between cells
        page.get_by_text("| Idle").wait_for()
        with page.expect_download() as download:
            menu(page, "File", "Save and Export Notebook As", "Submission")
        assert download.value.suggested_filename == "project.html"
        download.value.save_as(tmp_path / "handed.html")
        reader, requests = page.context.browser.new_page(), []
        reader.on("request", lambda request: requests.append(request.url))
        reader.goto((tmp_path / "handed.html").as_uri())
        text = reader.inner_text("main")
        assert all(part in text for part in ["$5 < $6, <s>, naïvely", "realize", "identify", "snarfify"])
        assert not any(part in text for part in ["<t", "Error", "This is a still", "not been run"])
        assert reader.locator("table.dataframe").count() == 3
        assert reader.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
        assert [url for url in requests if url.startswith("http")] == []


def test_a_notebook_that_was_not_run_says_so_when_handed_in(tmp_path):
    page, _ = Submission().from_filename(str(notebook_of(WORD, tmp_path)))
    assert "Some cells have not been run" in page


def test_a_wrong_answer_does_not_stop_run_all(tmp_path):
    lesson = (ROOT / "notebooks" / "lessons" / "1_words.ipynb").read_text("utf-8")
    (tmp_path / "1.ipynb").write_text(lesson.replace('kingdom=\\"...', 'kingdom=\\"inflection'), "utf-8")
    with opened(tmp_path / "1.ipynb", "morphlib", "lab") as page:
        menu(page, "Run", "Run All Cells")
        eventually(lambda: "Exercise 1.6: 0 of 5" in (tmp_path / "1.ipynb").read_text("utf-8"))
    assert "✗ kingdom" in (tmp_path / "1.ipynb").read_text("utf-8")
