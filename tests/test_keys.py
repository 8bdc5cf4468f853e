"""A result is redone when, and only when, code or inputs that bear on it change."""

import ast
import inspect
import sys
from pathlib import Path

import numpy as np
import pytest

from morphlib import versions
from morphlib.runs import report
from morphlib.runs.run import Run
from morphlib.runs.sweep import setting_of
from morphlib.studies import experiments
from morphlib.studies.corpus import Counts
from morphlib.studies.generation import Generation, Vylomova
from morphlib.studies.inputs import Model, Sample
from morphlib.studies.parameters import Parameters
from morphlib.studies.segmentation import Segmentation
from morphlib.studies.sources import Source
from morphlib.studies.study import Study, key_of, parts_of
from morphlib.studies.tagging import TaggerTraining, Tagging
from morphlib.studies.tokenisers import Cuts
from morphlib.studies.training import Training
from morphlib.studies.wellformedness import Wellformedness
from morphlib.studies.wugs import Others, Stimuli, Wug, read_bases
from morphlib.studies.wugs_real import Comparison

# Each parameter is in one of these: with another value for it, as a file, or as bearing on no stored result.
OTHER_VALUES = {
    **dict.fromkeys(["outermost", "in_vocabulary", "full_lexicon", "markdown", "overlap"], True),
    **dict.fromkeys(["screen", "numbers"], False),
    **dict.fromkeys(["train_size", "dev_size", "test_size", "pooled_size", "pair_size", "compare_size"], 7),
    **dict.fromkeys(["seed", "bin", "epochs", "batch_size", "sentences"], 5),
    **dict.fromkeys(["text_column", "keep", "bots"], "x"),
    **{"precision": "bf16", "encoding": "cp1252", "affixes": "re,pre,able,ness,ity", "kind": "S"},
    **{"setting": "SHARED", "sampling": "whole", "rates": 0.5, "grids": "{lstm: {bucket: false}}"},
    **{"recipe": "paper", "regime": "finetuned", "composition": "max", "rivals": "re,un", "frame": "So ___."},
    "wugs": "wug",
}
WUG_FILES = ["votes", "group"]  # in test_wugs.py
FILES = ["corpus", "items", "language", "overrides", "glove", "vylomova", "treebank"]
FILES += ["model", "tagger_model", "causal_model", "compare"]
NO_BEARING = "profile out device workers save also_pretrained models typology".split()
NO_BEARING += "predictions theta splits min_items compared by corrections opaque size document".split()
STORAGE = {"studies/study.py", "studies/sources.py", "store.py", "versions.py", "files.py", "__init__.py"}


def every_study(run):
    p, [cell] = run.parameters, run.cells()
    return [
        Counts(run.data),
        Segmentation.of(p, "PROJ", cell, np.eye(32)),
        *(Generation.of(p, name, cell) for name in ["pooled", "dagobert", "bert", "lstm", "random"]),
        *Vylomova.all(p),
        Wellformedness.of(p, "wordpiece", p.regime[0], cell),
        Cuts.of(p, p.compare[0]),
        Tagging.of(p, p.treebank[0], p.composition[0], p.regime[0], 0),
        Wug(Model.of(p, p.compare[0]), Stimuli.of(p, read_bases(p, ["blick"])[0])),
        Others.of(p, *read_bases(p, ["blick"])),
        Comparison.of(p, p.compare[0]),
    ]


def keys(given, **changes):
    return [study.facts for study in every_study(Run(**given | changes))]


@pytest.fixture
def given(small_run, tmp_path):
    return small_run | {"vylomova": small_run["items"], "rivals": "re,pre"}


def test_every_study_and_parameter_is_covered_here(given):
    defined = {one for module in experiments() for one in vars(module).values() if inspect.isclass(one)}
    tried = {type(part) for part in parts_of(every_study(Run(**given)))}
    assert {one for one in defined if issubclass(one, Study)} - tried == {Study}
    assert sorted([*OTHER_VALUES, *FILES, *WUG_FILES, *NO_BEARING]) == sorted(Parameters.model_fields)


def test_each_parameter_that_bears_on_a_result_changes_its_key(given, dump):
    given |= {"items": None, "corpus": dump("Any text")}
    usual = keys(given)
    assert [name for name, value in OTHER_VALUES.items() if keys(given, **{name: value}) == usual] == []
    assert keys(given, out="elsewhere", save=False, workers=1, device="cpu", theta=0.5) == usual


@pytest.mark.parametrize("name", FILES)
def test_a_key_holds_a_files_content_and_not_its_place(name, given, tmp_path):
    files = {"treebank": "a.conllu", "corpus": "a.txt", "language": "a.toml", "glove": "a.txt"}
    is_folder = name in ("treebank", "model", "tagger_model", "causal_model", "compare")
    file = files.get(name, "config.json" if is_folder else "a.csv")
    text = (versions.PACKAGE / "words/english.toml").read_text("utf-8") if name == "language" else "{}"
    text = "derivative,base,left,right\nrepaint,paint,a,b\n" if name in ("items", "vylomova") else text

    def keys_with(folder, content):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / file).write_text(content, "utf-8")
        unset = {"items": None} if name in ("corpus", "overrides") else {}
        return keys(given | unset, **{name: tmp_path / folder / ("" if is_folder else file)})

    assert keys_with("here", text) == keys_with("there", text) != keys_with("edited", text + "\n")


def test_a_study_runs_no_code_that_its_key_leaves_out(given):
    run = Run(**given)
    for study in every_study(run):
        covered, statements = {versions.PACKAGE / name for name in STORAGE}, set()
        for cls in {type(part) for part in parts_of(study)} - {Source}:
            own, files = versions.reached(sys.modules[cls.__module__], cls.__name__)
            covered, statements = covered | files, statements | own
        called = set()
        assert study.facts
        sys.setprofile(lambda frame, *_, seen=called: seen.add(frame.f_code))
        try:
            result = study.obtain(run.bench)
        finally:
            sys.setprofile(None)
        assert not result.has("too_few"), study
        ours = [code for code in called if Path(code.co_filename).is_relative_to(versions.PACKAGE)]
        functions = [code for code in ours if code.co_flags & inspect.CO_OPTIMIZED and code.co_name[0] != "<"]
        missed = [code for code in functions if Path(code.co_filename) not in covered]
        assert [code for code in missed if f"Def(name='{code.co_name}'" not in "".join(statements)] == []


def test_the_manuals_new_study_is_swept_stored_and_reported(small_run, tmp_path, monkeypatch):
    manual = (versions.PACKAGE.parent / "docs/architecture.md").read_text("utf-8")
    (tmp_path / "shuffled.py").write_text(manual.split("```py\n")[1].split("```")[0], "utf-8")
    monkeypatch.setattr(
        "morphlib.studies.__path__", [*sys.modules["morphlib.studies"].__path__, str(tmp_path)]
    )
    run, module = Run(**small_run), experiments()[-1]
    test = Sample.of(run.parameters, run.data, run.cells()[0], "test")
    run.obtain(module.Shuffled(Model.of(run.parameters, run.parameters.model), test))
    assert "Other sentences" in report.write(run.results()).read_text("utf-8")
    assert setting_of("10", "AXES", []) == ["bin", "seed"]


def test_a_path_cannot_pass_for_an_input():
    with pytest.raises(TypeError, match="Source"):
        key_of({"file": Path("a.csv")})


@pytest.fixture
def version_after(monkeypatch):
    """A class's version as it would be after an edit."""

    def forget():
        for cached in versions.version_in, versions.file_version, versions.imports_of:
            cached.cache_clear()

    def version(cls, name=None, edit=None):
        def parse(file):
            text = file.read_text("utf-8")
            return versions.Bare().visit(ast.parse(edit(text) if name and file.match(name) else text))

        forget()
        monkeypatch.setattr(versions, "parse", parse)
        return versions.code_version(cls)

    yield version
    forget()


def test_only_edits_that_bear_on_a_model_throw_it_away(version_after):
    def prose(text):
        return text.replace('"""', '"""Now: ', 1) + "\n# A comment\n"

    def code(text):
        return text + "\nCHANGED = 1\n"

    generator, tagger = version_after(Training), version_after(TaggerTraining)
    assert version_after(Training, "*.py", prose) == generator
    assert version_after(Training, "analysis/plots.py", code) == generator
    assert version_after(Training, "engine/training.py", code) != generator
    assert version_after(Training, "words/spelling.py", code) != generator
    assert version_after(TaggerTraining, "models/composition.py", code) != tagger


def test_code_has_one_outline_under_every_python():
    """Python 3.12 added fields to definitions, and changed how f-strings are parsed and written."""
    assert versions.outline(ast.parse("""def f(): return f'{d["é"]:{0}}'""").body[0]) == (
        "FunctionDef(name='f', args=arguments(), body=[Return(value=f[FormattedValue("
        "value=Subscript(value=Name(id='d', ctx=Load()), slice=Constant(value='\\xe9'), ctx=Load()), "
        "conversion=-1, format_spec=f[FormattedValue(value=Constant(value=0), conversion=-1)])])])"
    )


def test_tagging_depends_on_no_word_or_mining_code(given):
    study = next(one for one in every_study(Run(**given)) if isinstance(one, Tagging))
    for cls in {type(part) for part in parts_of(study)} - {Source}:
        _, files = versions.reached(sys.modules[cls.__module__], cls.__name__)
        assert not [file for file in files if file.parent.name == "words" or file.stem == "mining"]


def test_auto_precision_is_keyed_as_what_it_becomes(given, monkeypatch):
    monkeypatch.delenv("MORPHLIB_PRECISION", raising=False)
    found = {}
    for has_bf16 in True, False:
        monkeypatch.setattr("morphlib.engine.hardware.has_bf16", lambda device, has=has_bf16: has)
        found[has_bf16] = keys(given, precision="auto")
    assert found[True] != found[False] == keys(given, precision="fp32")
