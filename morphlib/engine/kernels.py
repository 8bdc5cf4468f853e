"""Faster linear layers and dropout for CPUs. On other devices they are torch's own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# oneDNN keeps a kernel for each of 1,024 shapes, which with packed batches grows to gigabytes.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

# In fp32 on an EPYC, oneDNN is twice as fast as torch's default with AVX-512, and slower without.
ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
ONEDNN_BF16 = ONEDNN and torch.ops.mkldnn._is_mkldnn_bf16_supported()
MASKS = 1 << 23
VOCABULARY = 20_000  # a layer with more rows is not worth a second copy in memory


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight.T + bias by oneDNN."""
    if x.dtype == torch.bfloat16 and not weight.is_mkldnn:
        return F.linear(x, weight, bias)  # oneDNN already
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class Product(torch.autograd.Function):
    """A linear layer that computes with `working`, the weight in the precision of `x`."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None, working: Tensor) -> Tensor:
        context.save_for_backward(x)
        context.working = working
        return product(x, working, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (x,), wanted = context.saved_tensors, context.needs_input_grad
        return (
            product(gradient, context.working.T) if wanted[0] else None,
            product(gradient.T, x.T) if wanted[1] else None,
            gradient.sum(0) if wanted[2] else None,
            None,
        )


class Linear(nn.Linear):
    """nn.Linear through oneDNN. While the weights stand still they are kept in its own layout."""

    _ready: tuple[Any, Tensor] | None = None
    _rounded: Tensor | None = None  # reused, since fresh memory costs more than filling it

    def forward(self, x: Tensor) -> Tensor:
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else self.weight.dtype
        if not (x.is_cpu and x.numel() and (ONEDNN if dtype == torch.float32 else ONEDNN_BF16)):
            return super().forward(x)
        x, weight = x.to(dtype), self.weight.detach()
        bias = None if self.bias is None else self.bias.to(dtype)
        if torch.is_grad_enabled():
            self._ready = None  # a fused optimiser step does not change `_version`
            if dtype != weight.dtype:
                weight = self._rounded = (
                    weight.to(dtype) if self._rounded is None else self._rounded.copy_(weight)
                )
            return Product.apply(x.reshape(-1, x.shape[-1]), self.weight, bias, weight).unflatten(
                0, x.shape[:-1]
            )
        if self.out_features > VOCABULARY:
            return product(x, weight.to(dtype), bias)
        state, self._rounded = (dtype, self.weight._version), None
        if not self._ready or self._ready[0] != state:
            self._ready = state, torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), 512)
        return product(x, self._ready[1], bias)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_ready": None}  # oneDNN's layout cannot be copied


def accelerate(module: Any) -> None:
    for layer in module.modules():
        if type(layer).__name__ == "Conv1D":  # GPT-2's linear layer, whose weight is transposed
            layer.weight = nn.Parameter(layer.weight.T.contiguous(), layer.weight.requires_grad)
            layer.out_features, layer.in_features = layer.weight.shape
            layer.__class__ = Linear
        elif type(layer).__name__ == "NewGELUActivation":  # torch's own, written out in eight steps
            layer.forward = partial(F.gelu, approximate="tanh")
        elif type(layer) is nn.Linear:
            layer.__class__ = Linear


@contextmanager
def lasting_gradients(module: nn.Module) -> Iterator[None]:
    """On a CPU, allocate gradients once, and let embeddings add only the rows that they used."""
    learning = [p for p in module.parameters() if p.requires_grad and p.is_cpu]
    tables = [m for m in module.modules() if isinstance(m, nn.Embedding) and m.weight.is_cpu]
    for parameter in learning:
        parameter.grad = torch.zeros_like(parameter)
    for table in tables:
        table.sparse = True
    try:
        yield
    finally:
        module.zero_grad()
        for table in tables:
            table.sparse = False


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout whose mask, on a CPU, is a random window of one long mask, as drawing one is slow."""
    if not (training and rate and x.is_cpu and x.numel() <= MASKS // 2):
        return F.dropout(x, rate, training)
    start = int(torch.randint(MASKS // 2, ()))
    return x * long_mask(rate, x.dtype)[start : start + x.numel()].view(x.shape)


@cache
def long_mask(rate: float, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(MASKS, generator=torch.Generator().manual_seed(0))
    return ((draws >= rate) / (1 - rate)).to(dtype)
