"""A pretend CUDA device: tensors say cuda:0, and hold real values on the CPU.

Mixing devices and .numpy() raise as on a GPU; autocast follows CUDA's own lists. A CUDA graph repeats its
operations on the same memory. There is no cuDNN, no stream and no memory limit, and it needs g++. With this
folder on PYTHONPATH, sitecustomize.py switches it on in every process that imports torch.
"""

from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

import torch
import transformers
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

aten, CUDA = torch.ops.aten, torch.device("cuda:0")
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class OnGPU(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, real):
        made = torch.Tensor._make_wrapper_subclass(
            cls, real.shape, real.stride(), real.storage_offset(), dtype=real.dtype, device=CUDA
        )
        made.real_ = real
        return made

    def __repr__(self):
        return f"OnGPU({self.real_})"

    def tolist(self):
        return self.real_.tolist()

    def numpy(self, **k):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    def untyped_storage(self):
        return self.real_.untyped_storage()

    def data_ptr(self):
        return self.real_.data_ptr()

    def __deepcopy__(self, memo):
        new = self.detach().clone()
        return torch.nn.Parameter(new, self.requires_grad) if isinstance(self, torch.nn.Parameter) else new

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return run(op, args, kwargs or {})


class Stream:
    def __init__(self, *_):
        self.wait_stream = lambda other: None


class Graph:
    capturing = None

    @contextmanager
    def capture(self, *_):
        self.steps, Graph.capturing = [], self
        try:
            yield
        finally:
            Graph.capturing = None

    def record(self, op, real, named, out):
        if op.overloadpacket is aten._local_scalar_dense:
            raise RuntimeError("operation not permitted when stream is capturing")
        if not op.is_view:
            self.steps.append((op, real, named, out))

    @torch.no_grad()
    def replay(self):
        for op, real, named, out in self.steps:
            for old, new in zip(tree_leaves(out), tree_leaves(op(*real, **named)), strict=True):
                if isinstance(old, torch.Tensor):
                    old.copy_(new)


def run(op, args, kwargs):
    tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
    on_gpu, target = any(isinstance(t, OnGPU) for t in tensors), kwargs.get("device")
    if not on_gpu and (target is None or target.type != "cuda"):
        return op(*args, **kwargs)
    if op.overloadpacket in INDEXING:
        checked = [args[0], *args[2:3]]
    else:
        checked = [] if op.overloadpacket in (aten.copy_, aten._to_copy) or not on_gpu else tensors
    if any(not isinstance(t, OnGPU) and t.dim() for t in checked):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {op}")
    real, named = tree_map(lambda t: t.real_ if isinstance(t, OnGPU) else t, (args, kwargs))
    if target is not None:
        named["device"] = torch.device("cpu")
    if op.overloadpacket is aten._thnn_fused_lstm_cell:  # what CUDA uses in place of cuDNN
        gates = real[0] + real[1] + real[3] + real[4]
        i, f, g, o = gates.chunk(4, 1)
        i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
        c = f * real[2] + i * g
        out = o * c.tanh(), c, torch.cat([i, f, g, o], 1)
    elif op.overloadpacket is aten._thnn_fused_lstm_cell_backward_impl:
        dh, dc, cx, cy, work, _ = real
        i, f, g, o = work.chunk(4, 1)
        dh, t = torch.zeros_like(cy) if dh is None else dh, cy.tanh()
        dc = dh * o * (1 - t * t) + (0 if dc is None else dc)
        d = torch.cat(
            [dc * g * i * (1 - i), dc * cx * f * (1 - f), dc * i * (1 - g * g), dh * t * o * (1 - o)], 1
        )
        out = d, dc * f, d.sum(0)
    else:
        out = op(*real, **named)
    if Graph.capturing:
        Graph.capturing.record(op, real, named, out)
    if (target is not None and target.type == "cpu") or (
        op.overloadpacket is aten.copy_ and not isinstance(args[0], OnGPU)
    ):
        return out
    if op._schema.is_mutable:
        return args[0] if out is not None else None
    return tree_map(lambda t: OnGPU(t) if isinstance(t, torch.Tensor) else t, out)


class Factories(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        return run(op, args, kwargs or {})


def as_index(index):
    return torch.tensor(index, dtype=torch.long) if isinstance(index, list) else index


class Literals(TorchFunctionMode):
    def __torch_function__(self, f, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if f in (torch.tensor, torch.as_tensor) and str(kwargs.get("device")).startswith("cuda"):
            kwargs.pop("device")
            return f(*args, **kwargs).to(CUDA)
        if f is torch.Tensor.__getitem__ and isinstance(args[0], OnGPU):
            args = args[0], tuple(map(as_index, args[1])) if isinstance(args[1], tuple) else as_index(args[1])
        if f is torch.nn.functional.scaled_dot_product_attention and isinstance(args[0], OnGPU):
            with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
                return f(*args, **kwargs)
        return f(*args, **kwargs)


def swapping(module, *args, apply=torch.nn.Module._apply, **kwargs):
    with patch.object(torch.__future__, "_swap_module_params_on_conversion", True):
        return apply(module, *args, **kwargs)


def outside_the_modes(cls, *args, load=transformers.PreTrainedModel.from_pretrained.__func__, **kwargs):
    with torch.utils._python_dispatch._disable_current_modes():  # transformers loads on threads and meta
        return load(cls, *args, **kwargs)


@contextmanager
def pretend_gpu(capability=(8, 0)):
    answers = dict(  # noqa: C408
        _lazy_init=None,
        device_count=1,
        is_available=True,
        is_bf16_supported=True,
        current_device=0,
        get_device_capability=capability,
        get_device_name="Pretend",
        is_current_stream_capturing=False,
        synchronize=None,
        empty_cache=None,
        graph_pool_handle=None,
        current_stream=None,
        stream=nullcontext(),
        mem_get_info=(1 << 36, 1 << 36),
        get_arch_list=["sm_75", "sm_80", "sm_90"],
        get_device_properties=SimpleNamespace(
            name="Pretend", major=capability[0], minor=capability[1], total_memory=1 << 36
        ),
    )
    with ExitStack() as stack:
        for name, answer in answers.items():
            stack.enter_context(patch.object(torch.cuda, name, lambda *a, answer=answer, **k: answer))
        stack.enter_context(patch.multiple(torch.cuda, CUDAGraph=Graph, graph=Graph.capture, Stream=Stream))
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        stack.enter_context(patch.object(torch.nn.Module, "_apply", swapping))
        stack.enter_context(
            patch.object(transformers.PreTrainedModel, "from_pretrained", classmethod(outside_the_modes))
        )
        stack.enter_context(patch.object(torch.backends.cudnn, "is_acceptable", lambda tensor: False))
        stack.enter_context(patch.object(torch.Tensor, "pin_memory", torch.Tensor.clone))
        stack.enter_context(Factories())
        stack.enter_context(Literals())
        yield
