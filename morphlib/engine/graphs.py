"""Replay an encoder's layers from CUDA graphs, since a small batch spends its time launching kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

Layers = Callable[..., Tensor]  # from the embeddings, the mask, and whether to run `compiled`
TOLERANCE = 0.05  # of a norm; in bf16, sums depend on their order


class Graphs:
    """A recording for each shape of batch. They share their working memory and the weights' gradients.

    A backward pass sets those gradients and does not add to them, so a step takes its batch whole.
    """

    def __init__(self, module: nn.Module, compiled: bool = False) -> None:
        self.module, self.compiled, self.weights = module, compiled, list(module.parameters())
        self.gradients = list(map(torch.empty_like, self.weights))
        self.recordings: dict[torch.Size, Recording] = {}

    def __call__(self, layers: Layers, hidden: Tensor, mask: Tensor) -> Tensor:
        if not self.recordings:
            self.pool, self.stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream(hidden.device)
            self.proof = self.prove(layers, hidden, mask)  # a pool lasts only while it has a graph
        if hidden.shape not in self.recordings:
            self.recordings[hidden.shape] = Recording(self, layers, hidden, mask)
        return Replay.apply(hidden, mask, self.recordings[hidden.shape], self.weights, self.gradients)

    def prove(self, layers: Layers, hidden: Tensor, mask: Tensor) -> Recording:
        """Fail unless a replay gives the plain states and gradients, dropout aside."""
        self.module.eval()
        try:
            recording = Recording(self, layers, hidden.flip(1), ~mask)  # so that stale inputs would show
            incoming = torch.randn_like(recording.states)
            with torch.autocast("cuda", enabled=False):
                states = mixed(layers, own := hidden.detach().requires_grad_(), mask)
                plain = states.detach(), *torch.autograd.grad(states, [own, *self.weights], incoming)
        finally:
            self.module.train()
        found = recording.forward(hidden, mask), recording.backward(incoming), *self.gradients
        for part in slice(1), slice(1, 2), slice(2, None):
            one, other = (nn.utils.parameters_to_vector(each[part]) for each in (found, plain))
            if not (one - other).norm() <= TOLERANCE * other.norm():
                raise ArithmeticError("its first step differs from the plain one")
        return recording


class Recording:
    """The forward and the backward pass for one shape."""

    def __init__(self, graphs: Graphs, layers: Layers, hidden: Tensor, mask: Tensor) -> None:
        self.hidden, self.mask = hidden.detach().clone().requires_grad_(), mask.clone()
        self.ahead, self.back = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        wanted, layers = [self.hidden, *graphs.weights], partial(layers, compiled=graphs.compiled)
        graphs.stream.wait_stream(torch.cuda.current_stream(hidden.device))
        with torch.autocast("cuda", enabled=False), torch.cuda.stream(graphs.stream):
            states = mixed(layers, self.hidden, self.mask)  # libraries set themselves up in a first pass
            self.incoming = torch.zeros_like(states)
            torch.autograd.grad(states, wanted, self.incoming)
            with torch.cuda.graph(self.ahead, graphs.pool, graphs.stream):
                states = mixed(layers, self.hidden, self.mask)
            with torch.cuda.graph(self.back, graphs.pool, graphs.stream):
                self.outgoing, *gradients = torch.autograd.grad(states, wanted, self.incoming)
                torch._foreach_copy_(graphs.gradients, gradients)
        self.states = states.detach()

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        self.hidden.detach().copy_(hidden.detach())
        self.mask.copy_(mask)
        self.ahead.replay()
        return self.states.detach()

    def backward(self, incoming: Tensor) -> Tensor:
        self.incoming.copy_(incoming)
        self.back.replay()
        return self.outgoing.detach()


class Replay(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, hidden: Tensor, mask: Tensor, recording: Recording, *learning: Any) -> Tensor:
        context.recording, context.learning = recording, learning
        return recording.forward(hidden, mask)

    @staticmethod
    def backward(context: Any, incoming: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        for weight, gradient in zip(*context.learning, strict=True):
            weight.grad = gradient
        return context.recording.backward(incoming), None, None, None, None


def mixed(layers: Layers, hidden: Tensor, mask: Tensor) -> Tensor:
    with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):  # a cached weight would never learn
        return layers(hidden, mask)
