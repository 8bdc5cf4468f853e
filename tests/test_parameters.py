import ast
import re
from difflib import get_close_matches
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import morphlib as ml
from morphlib.runs.notebook import NAMES
from morphlib.runs.run import Run
from morphlib.studies.parameters import Parameters

ROOT = Path(__file__).parents[1]
OWN = "# Parameters. None is the default.\nbin = None"


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        *[("bin", given, [3]) for given in (3, "B3", "03", "b3")],
        ("bins", "1-3,7", [1, 2, 3, 7]),
        ("kind", "p", ["P"]),
        ("setting", "split", ["SPLIT"]),
        ("save", "false", False),
        ("seeds", "[3,4]", [3, 4]),
        ("models", "['BERT+', 'lstm']", ["bert+", "lstm"]),
        ("regime", "Fine-tuned", ["finetuned"]),
        ("frame", "Well, it is ___.", ["Well, it is ___."]),
        ("frames", '["It is ___.", "How ___!"]', ["It is ___.", "How ___!"]),
        ("wugs", "blick, wug", ["blick", "wug"]),
        ("rates", "1e-5", [1e-5]),
        ("corpus", "my essays/, more.txt", ["my essays/", "more.txt"]),
    ],
)
def test_parameters_are_understood_as_meant(name, given, meant):
    read = Parameters.read({name: given})
    assert getattr(read, name if hasattr(read, name) else name[:-1]) == meant


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"epohcs": 1}, "did you mean epochs"),
        ({"bin": 9}, "bin cannot be 9.*7 or 'all'"),
        ({"models": "dagobart"}, "dagobart.*dagobert"),
        ({"profile": "slow"}, "smoke, quick"),
        ({"corpus": "no such folder"}, "no such folder does not exist"),
        ({"treebank": "no such folder"}, "no such folder does not exist"),
        ({"items": "no such file"}, "no such file does not exist"),
        ({"wugs": "bases.csv"}, "bases.csv does not exist"),
        ({"corpus": pd.DataFrame({"text": ["a"]})}, "corpus cannot be"),
        ({"model": "no/such/model"}, "no model"),
        ({"device": "cuda:99"}, "no device.*cpu"),
    ],
)
def test_a_bad_parameter_is_one_line_before_any_work(tmp_path, given, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message) as error:
        ml.start({"In": ["# Parameters\nepohcs = 1"], "out": tmp_path, **given})
    assert "\n" not in str(error.value) and not any(tmp_path.iterdir())


def test_the_paper_profile_has_the_papers_grids_and_random_batches():
    paper = Parameters.read({"profile": "paper"})
    assert [len(paper.grid(m)["rates"]) * paper.grid(m)["epochs"] for m in ("dagobert", "bert+", "lstm")] == [
        32,
        32,
        160,
    ]
    assert paper.grid("lstm")["bucket"] is False and not paper.screen and paper.recipe == "paper"
    assert paper.overlap and not paper.numbers


def test_kinds_follow_the_affixes(tmp_path):
    run = Run(profile="quick", out=tmp_path, affixes="ity,ness")
    assert [cell.kind for cell in run.cells()] == ["S"]
    with pytest.raises(ValueError, match="needs prefixes"):
        run.cells(kind="P")


def notebook(*cells):
    """The variables of a kernel that has run these cells."""
    namespace = {"In": ["", *cells]}
    for cell in cells:
        exec(cell, namespace)
    return namespace


@pytest.mark.parametrize(
    "cells",
    [
        ["# My note\n" + OWN + "\nepochs = 2"],
        [OWN, "epochs = 2"],
        ["epochs = 2", OWN],
        [OWN, "# Parameters\nepochs = 2\nPAPERMILL_OUTPUT_PATH = 'a'"],
        ["if True:\n    bin, epochs = None, 1 + 1"],
    ],
)
def test_a_parameter_is_used_wherever_it_is_set(cells):
    run = ml.start(notebook(*cells))
    assert run.parameters.epochs == 2 and "epochs = 2" in repr(run)


@pytest.mark.parametrize(
    "cells", [[OWN, "# Parameters\nepohcs = 1"], [OWN + "\nepohcs = 1"], [OWN, "epoch = 1"]]
)
def test_a_misspelt_parameter_is_refused_until_it_is_corrected(cells):
    namespace = notebook(*cells)
    with pytest.raises(ValueError, match="did you mean epochs"):
        ml.start(namespace)
    assert ml.start(namespace | {"epochs": 1}).parameters.epochs == 1


def test_a_parameter_changed_after_the_start_is_refused(tmp_path):
    run = ml.start(namespace := notebook(OWN, f"out = {str(tmp_path)!r}; seed = [1]"))
    namespace["seed"].append(2)
    with pytest.raises(ValueError, match="seed has changed"):
        run.table("t", pd.DataFrame({"a": [1]}), "")


def test_one_runs_files_do_not_overwrite_anothers(tmp_path):
    for seed in 0, 1, 1:
        ml.start({"out": tmp_path, "seed": seed}).table("t", pd.DataFrame({"seed": [seed]}), "")
    assert sorted(pd.read_csv(file).seed[0] for file in tmp_path.glob("tables/t-*.csv")) == [0, 1]


def test_paths_are_found_from_where_the_user_started_and_beside_the_notebook(tmp_path, monkeypatch):
    for name in "notebooks/lessons/a", "notebooks/beside.txt", "data/above.txt", "data/started/here.txt":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("PWD", str(tmp_path / "data/started"))
    for folder in tmp_path, tmp_path / "notebooks":
        monkeypatch.chdir(folder)
        found = Parameters.read({"corpus": "beside.txt, data/*.txt, here.txt"}).corpus
        assert found == [
            str(tmp_path / n) for n in ("notebooks/beside.txt", "data/*.txt", "data/started/here.txt")
        ]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/0[1-9]_*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_checks_some_output_and_no_variable_passes_for_a_parameter(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert set(re.findall(r"^(\w+) =", cells[0].source, re.MULTILINE)) <= set(Parameters.model_fields)
    later = "\n".join(cell.source for cell in cells[1:])
    nodes = list(ast.walk(ast.parse(later)))
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    assert assigned.isdisjoint(NAMES)
    assert not [
        n for n in re.findall(r"^(\w+) = [\"'\[\d]", later, re.M) if get_close_matches(n, NAMES, cutoff=0.8)
    ]
    assert any(cell.outputs for cell in cells if "nbval-check-output" in cell.metadata.get("tags", []))
    assert not any(cell.outputs for cell in cells if "corpus-text" in cell.metadata.get("tags", []))
