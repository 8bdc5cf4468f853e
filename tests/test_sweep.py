"""Sweeps over tiny stand-in notebooks, in real kernels."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from morphlib.runs import execution, workspace
from morphlib.runs.sweep import Sweep

NAMES = ["01_data", "02_cuts", "03_models", "04_errors", "05_pairs", "06_tags", "07_report", "08_wugs"]
STORE = """
import morphlib as ml
from morphlib.studies.corpus import Counts
run = ml.start(globals())
run.obtain(Counts(run.data))
"""
HOLD = """
import os, pathlib, time
pathlib.Path(f"{os.getpid()}.pid").touch()
while not pathlib.Path("go").exists():
    time.sleep(0.05)
"""
COMMAND = """
import pathlib, signal, sys
from morphlib.runs import cli, workspace
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
workspace.PACKAGE = pathlib.Path.cwd() / "morphlib"
sys.exit(cli.main())
"""


def write(name, code="", parameters="bin = None"):
    first = new_code_cell(f"# Parameters. \n{parameters}", metadata={"tags": ["parameters"]})
    notebook = new_notebook(cells=[first, new_code_cell(code)])
    notebook.metadata.kernelspec = {"name": "python3", "language": "python", "display_name": "Python"}
    nbformat.write(notebook, f"notebooks/{name}.ipynb")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "mon {été}"
    for name in ("notebooks", "model", "tr", "fi"):
        (folder / name).mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(workspace, "PACKAGE", folder / "morphlib")
    for name in ("model/config.json", "tr/a.conllu", "fi/a.conllu", "words.csv"):
        Path(name).write_text("{}")
    Path("corpus.txt").write_text("I think that this old jacket is unwearable in the rain and in the snow.\n")
    for name in NAMES:
        write(name)


def sweep(*numbers, **given):
    models = dict.fromkeys(["model", "tagger_model", "compare"], "model")
    usual = {"profile": "smoke", "out": "out", "corpus": "corpus.txt", "device": "cpu"}
    return Sweep(list(numbers), usual | models | given)


def done(*numbers, **given):
    planned = sweep(*numbers, **given)
    return [planned.is_done(job) for job in planned.jobs]


def command(*arguments):
    line = [sys.executable, "-c", COMMAND, "run", *arguments, "--out", "out", "--set", "tagger_model=model"]
    return subprocess.Popen(line, stderr=subprocess.PIPE, text=True)


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def held_kernel():
    [file] = until(lambda: list(Path().glob("*.pid")))
    file.unlink()
    return psutil.Process(int(file.stem))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_one_seed_of_every_bin_comes_first_and_the_report_last():
    jobs = sweep("7", "03", "08", bins="1-2", seeds="5,3", models="bert").jobs
    assert [job.copy.stem for job in jobs] == [
        *["03_models-B1-P-SPLIT-seed5", "03_models-B2-P-SPLIT-seed5", "08_wugs"],
        *["03_models-B1-P-SPLIT-seed3", "03_models-B2-P-SPLIT-seed3", "07_report"],
    ]
    models, errors, *others = sweep("03", "04", seeds="5,3").jobs
    assert errors.waits_for(models) and not any(map(errors.waits_for, others))
    assert [job for job in jobs if jobs[-1].waits_for(job)] == jobs[:-1]


def test_the_paper_profile_runs_seven_bins_unless_told():
    numbers = [job.number for job in sweep(profile="paper").jobs]
    assert [numbers.count(name[:2]) for name in NAMES] == [1, 7, 44, 14, 14, 2, 1, 1]
    assert len(sweep("02", profile="paper", bins="3").jobs) == 1


def test_each_treebank_keeps_its_typology():
    jobs = sweep("06", treebank="tr,fi", typology="agglutinative,fusional").jobs
    assert [job.copy.stem for job in jobs] == ["06_tags-tr-frozen-seed0", "06_tags-fi-frozen-seed0"]
    assert [job.given["typology"] for job in jobs] == [["agglutinative"], ["fusional"]]
    shutil.copytree("tr", "new/tr")
    assert len({job.copy for job in sweep("06", treebank="tr,./tr,new/tr").jobs}) == 2


@pytest.mark.parametrize(("number", "file"), [("01", "corpus.txt"), ("08", "words.csv")])
def test_changed_content_of_what_a_notebook_reads_is_another_run(number, file):
    before = sweep(number, corrections="words.csv").jobs[0].key
    assert sweep(number, corrections="words.csv").jobs[0].key == before
    Path(file).write_text("changed")
    assert sweep(number, corrections="words.csv").jobs[0].key != before


def test_pooled_is_a_run_of_its_own():
    jobs = sweep("03", bins="1-2", models="pooled,bert").jobs
    assert [(job.copy.stem, job.given["models"], job.effective["bin"]) for job in jobs] == [
        ("03_models-pooled-SPLIT-seed0", ["pooled"], [1, 2]),
        ("03_models-B1-P-SPLIT-seed0", ["bert"], [1]),
        ("03_models-B2-P-SPLIT-seed0", ["bert"], [2]),
    ]
    assert [job.copy.stem for job in sweep("03", models="pooled,bert").jobs] == ["03_models"]


def test_an_unusable_card_stops_a_sweep_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr("morphlib.engine.hardware.unusable_card", lambda: "the driver is too old")
    monkeypatch.setattr(execution, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor())
    with pytest.raises(ValueError, match=r"too old.*device=cpu"):
        sweep("06", device="auto").complete()
    with pytest.raises(ValueError, match="no device"):
        sweep("06", device="cuda:99").complete()
    assert not Path("out").exists() and sweep("06", device="cpu").complete() == 0


def test_a_run_is_done_only_while_nothing_has_changed(monkeypatch):
    write("03_models", STORE)
    assert sweep("03", "07").complete() == 0
    assert len(list(Path("out/store").glob("mining-*/items.parquet"))) == 1
    assert done("03", "07") == [True, False]
    assert done("03", seed=1) == done("03", epochs=9) == [False]

    written = Path("out/03_models.ipynb").stat().st_mtime_ns
    assert sweep("03").complete() == 0
    assert Path("out/03_models.ipynb").stat().st_mtime_ns == written

    for file in (
        Path("corpus.txt"),
        *Path("out").glob("store/counts-*/bins.parquet"),
        *Path("out").glob("records/*"),
    ):
        content = file.read_bytes()
        file.write_text("changed")
        assert done("03") == [False]
        file.write_bytes(content)
    write("03_models", STORE + "# edited")
    assert done("03") == [False]
    write("03_models", STORE)
    assert done("03") == [True]
    monkeypatch.setattr("morphlib.runs.sweep.package_version", lambda: "new")
    assert done("03") == [False]


def test_a_failure_stops_nothing_else_and_its_resumption_keeps_its_threads(monkeypatch, capfd):
    write("06_tags", "import os; assert seed != [0], 'threads: ' + os.environ['OMP_NUM_THREADS']")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert sweep("06", "07", seed="0,1").complete(jobs=2) == 1
    printed, noise = capfd.readouterr()
    partial = Path("out/06_tags-frozen-seed0.ipynb").resolve()
    assert f"Failed: {partial}\n    AssertionError: threads: 1" in printed
    assert "AssertionError" in partial.read_text("utf-8")
    assert printed.endswith(f"{partial.with_name('report.html')}\n")
    assert "unknown parameter" not in noise
    assert done("06", seed="0,1") == [False, True]
    assert not Path("out/store").exists()  # nothing was mined

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    sweep("06", seed="0,1").complete()
    assert "threads: 1" in capfd.readouterr().out


def test_the_interpreter_the_folder_and_the_parameters_are_the_commands(monkeypatch):
    foreign = Path("jupyter/kernels/python3").resolve()
    foreign.mkdir(parents=True)
    (foreign / "kernel.json").write_text(json.dumps({"argv": ["no-such-python"], "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(foreign.parents[1]))
    write("06_tags", "assert epochs is None; import sys; open('seen', 'w').write(sys.prefix)", "epochs = 3")
    assert sweep("06").complete() == 0
    assert Path("seen").read_text() == sys.prefix


def test_each_job_has_a_gpu_and_its_share_of_the_cores(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", torch := type(sys)("torch"))
    torch.cuda = type("Cuda", (), {"device_count": lambda: 2})
    monkeypatch.setattr("loky.cpu_count", lambda **options: 12)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert execution.shares(3, "auto") == [{"OMP_NUM_THREADS": "4", "CUDA_VISIBLE_DEVICES": n} for n in "464"]
    assert execution.shares(2, "cpu") == [{"OMP_NUM_THREADS": "6"}] * 2


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_nothing_outlives_an_interrupted_sweep(name, status):
    write("06_tags", HOLD)
    with command("06") as process:
        try:
            held_kernel()
            family = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(getattr(signal, name))
            until(lambda: all(map(has_ended, family)))
        finally:
            Path("go").touch()
        assert process.wait() == status
        assert "Traceback" not in process.stderr.read()


def test_dask_mines_survives_a_killed_worker_and_drops_an_abandoned_run():
    distributed = pytest.importorskip("distributed")
    write("03_models", HOLD + STORE)
    write("06_tags", HOLD)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        try:
            with command("06", "--scheduler", cluster.scheduler_address) as process:
                kernel = held_kernel()
                process.kill()
            until(lambda: has_ended(kernel))

            process = command("03", "--scheduler", cluster.scheduler_address, "--set", "corpus=corpus.txt")
            kernel = held_kernel()
            assert kernel.ppid() in [worker.pid for worker in cluster.workers.values()]
            kernel.parent().kill()
            until(lambda: has_ended(kernel))
        finally:
            Path("go").touch()
        process.communicate(timeout=60)
        assert process.returncode == 0
    assert {file.parent.name.split("-")[0] for file in Path("out/store").glob("*/about.json")} == {
        "mining",
        "counts",
    }
