import math
from functools import partial
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from morphlib.check import random_model
from morphlib.engine import encoder as encoder_module
from morphlib.engine import training
from morphlib.engine.batching import Input, pack, random_batches
from morphlib.engine.encoder import Encoder
from morphlib.engine.graphs import Graphs
from morphlib.engine.hardware import Hardware
from morphlib.engine.inference import infer
from morphlib.engine.kernels import Linear, dropout
from morphlib.engine.pretrained import Pretrained
from morphlib.engine.recurrent import BiLSTM
from morphlib.engine.training import Learner, Recipe, fit

CPU = Hardware("cpu", "fp32")


def inputs(*lengths):
    return [Input(tuple(range(10 + n, 10 + 2 * n)), (0, n - 1)) for n in lengths]


def without_dropout(folder):
    encoder = Encoder(Pretrained.find(folder), CPU, trainable=True).train()
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = 1e-12 * encoder.packs  # the training path, with nothing dropped
    return encoder


def states_and_gradients(encoder, batch, all_layers=False):
    encoder.zero_grad()
    states = encoder(batch, all_layers)
    (states * torch.linspace(-1, 1, states.numel()).view_as(states).to(states)).sin().sum().backward()
    return states, {name: p.grad for name, p in encoder.body.named_parameters()}


@pytest.mark.parametrize("all_layers", [False, True])
@pytest.mark.parametrize("model", ["tiny_bert", "tiny_xlmr"])
def test_packed_and_padded_batches_give_the_same_states_and_gradients(request, model, all_layers):
    encoder, batch = without_dropout(request.getfixturevalue(model)), inputs(30, 4, 11, 9, 17, 2)
    assert len(pack(batch, 0).ids) < len(batch)
    packed = states_and_gradients(encoder, batch, all_layers)
    encoder.packs = False
    torch.testing.assert_close(packed, states_and_gradients(encoder, batch, all_layers), atol=2e-4, rtol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("all_layers", [False, True])
def test_cuda_graphs_follow_new_batches_and_new_weights(tmp_path, all_layers):
    folder = random_model(tmp_path, "bert", hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    encoder = Encoder(Pretrained.find(folder), Hardware.choose("cuda", "mixed", True), True).train()
    graphs = Graphs(encoder.body.encoder)

    def step(batch, way):
        encoder.graphs = way
        with encoder.hardware.autocast():
            states, gradients = states_and_gradients(encoder, batch, all_layers)
        return states.detach(), nn.utils.parameters_to_vector(gradients.values())

    for batch in inputs(100, 90, 70, 20), inputs(*range(60, 71)), inputs(95, 80, 75, 30):
        for found, plain in zip(step(batch, graphs), step(batch, None), strict=True):
            assert (found - plain).norm() < 0.1 * plain.norm()
        for weight in encoder.body.encoder.parameters():
            weight.data.add_(0.1 * torch.randn_like(weight))
    assert [shape[:2] for shape in graphs.recordings] == [(4, 128), (8, 128)]


def test_a_layer_compiles_once_for_all_layers_and_shapes(tiny_bert, monkeypatch):
    encoder = without_dropout(tiny_bert)
    for module in encoder.modules():
        module.__class__ = nn.Linear if isinstance(module, Linear) else type(module)  # as on a GPU
        module.p = 0.0
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="aot_eager"))
    for rows in 4, 6:
        hidden, mask = torch.randn(rows, 128, 32).requires_grad_(), torch.rand(rows, 1, 128, 128) < 0.5
        with torch._dynamo.config.patch(error_on_recompile=True):
            found = encoder.layers(hidden, mask, None, False, compiled=True)
        torch.testing.assert_close(found, encoder.layers(hidden, mask, None, False))


@given(st.lists(st.integers(1, 90), min_size=1, max_size=80), st.booleans())
def test_packing_keeps_every_sequence_whole(lengths, fixed):
    batch = inputs(*lengths)
    packed = pack(batch, 0, fixed)
    for number, one in enumerate(batch):
        assert tuple(packed.ids[packed.owners == number]) == one.ids
        assert (packed.owners == number).any(1).sum() == 1
    assert packed.ids.ravel()[packed.read].tolist() == [one.ids[at] for one in batch for at in one.read]


def test_batches_are_random_unless_bucketed():
    def spread(bucket):
        batches = random_batches(range(1, 321), 16, Random(0), bucket)
        assert sorted(i for batch in batches for i in batch) == list(range(320))
        return sum(max(batch) - min(batch) for batch in batches) / len(batches)

    assert spread(False) > 250 > 60 > spread(True)


def test_remembered_states_are_the_same_and_spill_to_disk(tiny_bert, monkeypatch):
    monkeypatch.setattr(encoder_module, "IN_MEMORY", 1000)
    encoder, batch = Encoder(Pretrained.find(tiny_bert), CPU).train(), inputs(5, 9, 3, 7)
    expected = encoder(batch[::-1], all_layers=True)
    encoder.remember(batch, all_layers=True)
    encoder.body = None
    assert encoder._states._rolled
    torch.testing.assert_close(encoder(batch[::-1], all_layers=True), expected)


def test_the_fast_linear_layer_is_torchs_and_follows_its_weights(monkeypatch):
    monkeypatch.setattr("morphlib.engine.kernels.ONEDNN", torch.backends.mkldnn.is_available())
    layer, x = Linear(8, 5), torch.randn(3, 2, 8, requires_grad=True)
    optimiser = torch.optim.AdamW(layer.parameters(), lr=0.1, fused=True)
    for _ in range(2):
        with torch.no_grad():
            torch.testing.assert_close(layer(x), nn.Linear.forward(layer, x))
        fast, plain = (
            torch.autograd.grad(y.sin().sum(), [x, *layer.parameters()])
            for y in (layer(x), nn.Linear.forward(layer, x))
        )
        torch.testing.assert_close(fast, plain)
        layer(x).sum().backward()
        optimiser.step()


def test_dropout_drops_its_share_afresh():
    first, second = (dropout(torch.ones(100_000), 0.25, training=True) for _ in "12")
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.25**2, abs=0.01)


def test_the_bilstm_is_torchs_on_packed_sequences():
    ours, theirs = BiLSTM(4, 3, layers=2), nn.LSTM(4, 3, 2, bidirectional=True)
    for name, parameter in theirs.named_parameters():
        stem, _, layer = name.removesuffix("_reverse").rpartition("_l")
        side = ours.back if name.endswith("reverse") else ours.ahead
        parameter.data = getattr(side[int(layer)], f"{stem}_l0").data
    lengths = [2, 70, 1, 3, 5, 4, 2, 3]
    vectors = torch.randn(sum(lengths), 4)
    states, (ends, _) = theirs(pack_sequence(vectors.split(lengths), enforce_sorted=False))
    torch.testing.assert_close(ours(vectors, lengths), torch.cat(unpack_sequence(states)))
    torch.testing.assert_close(ours.ends(vectors, lengths), torch.cat([ends[-2], ends[-1]], 1))


class Line(Learner):
    """Learns y = 2x, and can run out of memory."""

    def __init__(self, room=99, noise=0.0):
        super().__init__()
        self.hardware, self.room, self.noise = CPU, room, noise
        self.slope = nn.Parameter(torch.zeros(1))

    def size(self, example):
        return 1

    def loss(self, examples):
        if len(examples) > self.room:
            raise torch.OutOfMemoryError
        x = torch.tensor(examples)
        return ((self.slope * x - 2 * x + self.noise * torch.randn(len(x))) ** 2).sum()

    def fit(self, rates, score=None, work=None):
        score = score or (lambda: -abs(self.slope.item() - 1))
        fit(self, [x / 10 for x in range(1, 33)], score, Recipe(rates, 4, 8), seed=0, work=work)
        return self


def test_the_best_trial_on_dev_is_kept_and_each_rate_starts_afresh():
    model = Line().fit([0.3, 0.1])
    assert len(model.history) == 8
    assert -abs(model.slope.item() - 1) == model.history.dev.max() > model.history.dev.iloc[-1]
    assert model.history.dev[4:].tolist() == Line().fit([0.1]).history.dev.tolist()


def test_running_out_of_memory_changes_nothing():
    assert Line(room=3).fit([0.1]).history.dev.tolist() == pytest.approx(
        Line().fit([0.1]).history.dev.tolist(), abs=1e-5
    )

    def double(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return [2 * x for x in batch]

    assert infer(double, [3, 1, 4, 1, 5, 9, 2], int, CPU) == [6, 2, 8, 2, 10, 18, 4]


def test_a_diverged_trial_fails():
    history = Line().fit([1e30, 0.1]).history
    assert history.dev[:4].isna().all() and history.dev[4:].notna().all()
    with pytest.raises(FloatingPointError, match="every rate"):
        Line().fit([0.1], score=lambda: math.nan)


@pytest.mark.parametrize(("stop", "damage"), [(2, False), (4, False), (6, False), (6, True)])
def test_an_interrupted_search_goes_on_to_the_same_result(tmp_path, monkeypatch, stop, damage):
    whole, epochs = Line(noise=1).fit([0.3, 0.1]), []

    def counted(*arguments, real=training.run_epoch):
        epochs.append(1)
        if len(epochs) == stop + 1:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(training, "run_epoch", counted)
    monkeypatch.setattr(training, "SAVING", math.inf)
    with pytest.raises(KeyboardInterrupt):
        Line(noise=1).fit([0.3, 0.1], work=tmp_path)
    if damage:
        next(tmp_path.glob("*.safetensors")).write_bytes(b"damaged")
    resumed = Line(noise=1).fit([0.3, 0.1], work=tmp_path)
    assert len(epochs) == 9 + stop * damage
    assert resumed.slope == whole.slope
    assert resumed.history.drop(columns="seconds").equals(whole.history.drop(columns="seconds"))


def test_checkpoints_are_spaced_out_when_they_take_longer_than_epochs(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SAVING", 1e-9)
    assert len(Line().fit([0.3, 0.1], work=tmp_path).history) == 8
    assert [file.name for file in tmp_path.glob("*.safetensors")] == ["trial1.safetensors"]


def test_a_missing_device_or_model_is_named():
    with pytest.raises(ValueError, match=r"no device 'cuda:99'.*cpu"):
        Hardware.choose("cuda:99")
    with pytest.raises(ValueError, match="no model 'no/such/folder'"):
        Pretrained.find("no/such/folder")
