"""Devices and precisions, and pretrained models as users name and keep them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest
import torch
import transformers
from huggingface_hub.errors import GatedRepoError

import morphlib as ml
from morphlib import check as checking
from morphlib.data.treebanks import Sentence
from morphlib.engine import encoder, graphs, hardware, pretrained, training
from morphlib.engine.hardware import Hardware
from morphlib.engine.pretrained import Pretrained
from morphlib.files import read_json
from morphlib.hub import BERT
from morphlib.models.wellformedness import train_judge, with_negatives
from morphlib.words import english

ON_THE_PRETEND_GPU = """
import sys, tempfile, pathlib, socket, transformers, warnings
from morphlib.check import SMALL, Checks, Hardware
from morphlib.engine import training

def forbidden(*_, **__):
    raise AssertionError("the network or the hub's kernels were asked for")

socket.socket.connect = socket.getaddrinfo = forbidden
transformers.modeling_utils.kernelize = forbidden
training.WORTH_RECORDING = 0
SMALL.update(hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)  # recording draws random numbers
warnings.filterwarnings("error", ".*without CUDA graphs")
hardware = Hardware.choose(training=True)
assert hardware == Hardware("cuda", "mixed"), hardware
with tempfile.TemporaryDirectory() as folder:
    sys.exit(len(Checks(pathlib.Path(folder), hardware, real_size=False).run()))
"""


@pytest.fixture
def on_pretend_gpu(tmp_path):
    """Runs Python on the pretend GPU, and returns what it printed."""
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    tests = Path(__file__).parent
    variables = {"PYTHONPATH": f"{tests / 'pretend_gpu'}{os.pathsep}{tests.parent}", "MORPHLIB_PRECISION": ""}
    variables["CUDA_VISIBLE_DEVICES"] = ""  # hides any real card

    def run(*arguments, **more):
        command, environment = [sys.executable, *arguments], os.environ | variables | more
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_every_kind_of_model_trains_resumes_and_loads_on_a_gpu_with_no_network(on_pretend_gpu, tmp_path):
    printed = on_pretend_gpu("-c", ON_THE_PRETEND_GPU, HF_HOME=str(tmp_path), TORCH_COMPILE_DISABLE="1")
    assert printed.count(" ok ") == 11 and "from graphs" in printed  # a failed compile leaves them on


def test_cuda_graphs_on_the_pretend_gpu(on_pretend_gpu):
    tests = Path(__file__).with_name("test_engine.py")
    assert "2 passed" in on_pretend_gpu("-m", "pytest", tests, "-k", "cuda_graphs")


def test_notebooks_03_and_06_train_on_a_gpu(on_pretend_gpu, small_run):
    settings = [f"{name}={value}" for name, value in small_run.items() if name != "profile"]
    on_pretend_gpu("-m", "morphlib", "run", "03", "06", "--profile", "smoke", "--set", *settings)
    saved = list(small_run["out"].rglob("morphlib.json"))
    assert {"dagobert", "pooled", "tagger"} <= {read_json(file)["model"] for file in saved}
    records = [
        file for study in ("training", "tagger") for file in small_run["out"].rglob(f"{study}-*/made.json")
    ]
    assert len(records) == len(saved) and all("Pretend" in file.read_text("utf-8") for file in records)


def test_the_check_passes_and_notices_wrong_arithmetic(monkeypatch, capsys):
    assert checking.check("cpu", "fp32") == 0
    monkeypatch.setattr(encoder, "attend", lambda *given, real=encoder.attend: 0.9 * real(*given))
    monkeypatch.setattr(checking.Checks, "life", lambda *_: "skipped")
    assert checking.check("cpu", "fp32") == 1
    failed = [line[:20].strip() for line in capsys.readouterr().out.splitlines() if "FAILED  " in line]
    assert failed == ["loss and gradients", "masked word scores"]


def test_a_card_that_torch_cannot_use_is_named_and_left_alone(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError("no kernel image is available")))
    with pytest.warns(UserWarning, match="on the CPU.*no kernel image.*install torch's CUDA 12.6"):
        assert Hardware.choose().device == "cpu"
    with pytest.raises(ValueError, match="cannot use the GPU"):
        Hardware.choose("cuda")
    assert checking.check() == 1 and "cannot use the GPU" in capsys.readouterr().out


def test_mps_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    assert [Hardware.choose(device).device for device in ("auto", "mps")] == ["cpu", "mps"]


def test_by_default_only_training_steps_are_in_bf16(monkeypatch):
    monkeypatch.delenv("MORPHLIB_PRECISION", raising=False)
    monkeypatch.setattr(hardware, "has_bf16", lambda device: True)
    assert [Hardware.choose(training=learns).precision for learns in (False, True)] == ["fp32", "mixed"]


@pytest.mark.parametrize("architecture", ["bert", "llama"])
def test_in_bf16_the_weights_are_never_in_fp32(tmp_path, monkeypatch, architecture):
    checking.random_model(tmp_path, architecture)
    loaded = []

    def weights(self, dtype, real=Pretrained.weights):
        model = real(self, dtype)
        loaded.append(model.dtype)
        return model

    monkeypatch.setattr(Pretrained, "weights", weights)
    derived = ml.load(tmp_path, affixes=["ity", "ness"], precision="bf16").derive("So ___.", "odd")
    assert loaded == [torch.bfloat16] and derived.probability.sum() == pytest.approx(1)


class Stale:
    """A recording that goes on reading the batch that it was made with."""

    def __init__(self, _, layers, hidden, mask):
        self.states = layers(hidden, ~mask).detach()

    def forward(self, *_):
        return self.states

    def backward(self, incoming):
        return incoming


@pytest.mark.parametrize(
    ("recording", "cause"),
    [(Mock(side_effect=RuntimeError("capture failed")), "capture failed"), (Stale, "differs from the plain")],
)
def test_training_goes_on_when_cuda_graphs_fail(items, tiny_bert, monkeypatch, recording, cause):
    def record(model, _):
        model.encoder.graphs = graphs.Graphs(model.encoder.body.encoder)

    options = {"model": tiny_bert, "epochs": 2, "rates": 5e-3, "precision": "fp32", "device": "cpu"}
    plain = ml.train("dagobert", items, **options).history.loss
    for name in "graph_pool_handle", "Stream":
        monkeypatch.setattr(torch.cuda, name, Mock())
    monkeypatch.setattr(graphs, "Recording", recording)
    monkeypatch.setattr(training, "record_if_worthwhile", record)
    with pytest.warns(UserWarning, match=f"without CUDA graphs.*{cause}"):
        found = ml.train("dagobert", items, **options).history.loss
    assert found.tolist() == pytest.approx(plain.tolist(), rel=0.05)  # dropout differs


@pytest.mark.parametrize("config", [transformers.T5Config, transformers.BartConfig])
def test_an_encoder_decoder_is_refused(tmp_path, config):
    config().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="is an encoder-decoder model"):
        ml.load(tmp_path)


def test_a_gated_model_asks_for_a_login(monkeypatch):
    monkeypatch.setattr(pretrained, "model_file", Mock(side_effect=GatedRepoError("401", response=Mock())))
    with pytest.raises(ValueError, match=r"gated.*hf auth login"):
        ml.load("someone/gated")


def test_a_name_may_give_a_revision(bert):
    pinned = ml.load(f"{BERT}@{bert.source.revision}")
    assert pinned.source.revision == Pretrained.find(f"{BERT}@main").revision == bert.source.revision
    assert pinned.derive("She smiled ___.", "happy", "S").word[0] == "happily"


def test_a_saved_model_opens_after_its_project_moves_and_gains_a_readme(items, tiny_bert, tmp_path):
    shutil.copytree(tiny_bert, tmp_path / "project/models/base")
    model = ml.train("bert+", items, model=tmp_path / "project/models/base", rates=1e-3, epochs=1)
    model.save(tmp_path / "project/trained")
    expected, moved = model.predict(items), (tmp_path / "project").rename(tmp_path / "moved")
    (moved / "models/base/README.md").write_text("Notes")
    pd.testing.assert_frame_equal(ml.load(moved / "trained").predict(items), expected)
    checking.random_model(moved / "models/base", "bert")
    with pytest.raises(ValueError, match="has changed or is gone"):
        ml.load(moved / "trained")


@pytest.mark.parametrize("name", ["dagobert", "bert+", "lstm", "pooled", "judge"])
def test_no_model_trains_on_a_dev_or_test_sentence_unless_told_to(items, tiny_bert, monkeypatch, name):
    items = items[items.kind == "P"].reset_index(drop=True)
    items.loc[0, ["left", "right"]] = "They ", " and predrink."
    items.loc[len(items)] = ["predrink", "drink", "pre", "", "P", "They rewash and ", ".", "test"]
    trained_on = []

    def stop(build, train, *_, **__):
        trained_on.append(set(train.right))

    for module in "generators", "wellformedness":
        monkeypatch.setattr(f"morphlib.models.{module}.train_model", stop)
    for given in {}, {"overlap": True}:
        if name == "judge":
            train_judge(with_negatives(items, english()), "wordpiece", "frozen", tiny_bert, **given)
        else:
            ml.train(name, items, model=tiny_bert, **given)
    assert trained_on[1] - trained_on[0] == {" and predrink."}


def test_a_tagger_refuses_the_wrong_composition(tiny_xlmr, tmp_path):
    def composition(*names):
        class Own(ml.Composition):
            def __init__(self, width):
                super().__init__(width)
                self.layers = torch.nn.ModuleDict({name: torch.nn.Linear(width, width) for name in names})

            def forward(self, tokens):
                return sum(layer(tokens[:, 0]) for layer in self.layers.values())

        return Own

    sentences = [Sentence(["Evler", "geldi"], ["N;PL", "PST;V"])]
    tagger = ml.train_tagger(sentences, sentences, composition("a"), model=tiny_xlmr, epochs=1)
    tagger.save(tmp_path)
    predictions = ml.load(tmp_path, composition=composition("a")).predict(sentences)
    assert predictions.equals(tagger.predict(sentences))
    assert ml.accuracy(predictions.assign(correct=[True, False])) == 0.5
    with pytest.raises(ValueError, match="do not fit"):
        ml.load(tmp_path, composition=composition("a", "b"))
    with pytest.raises(ValueError, match="composition is own Own, not sum"):
        ml.load(tmp_path, composition="sum")
