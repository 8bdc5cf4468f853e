"""Choose a device and a precision."""

import ctypes
import os
import platform
import sys
import time
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch

PRECISIONS = ("fp32", "mixed", "bf16")  # mixed takes training steps in bf16, and scores in fp32


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto", training: bool = False) -> Hardware:
        """What a model will really use: by default a CUDA card that works, or else the CPU.

        bf16 moves probabilities, so `auto` scores in fp32, and is mixed for `training` where bf16 is fast.
        """
        device = choose_device(device)
        if precision == "auto":
            precision = os.environ.get("MORPHLIB_PRECISION") or "auto"
        if precision == "auto":
            precision = "mixed" if has_bf16(device) else "fp32"
        if precision not in PRECISIONS:
            raise ValueError(f"precision is auto, fp32, mixed or bf16, not {precision!r}")
        if device.startswith("cuda"):
            torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape
        chosen = cls(device, precision)
        return chosen if training else chosen.for_scoring()

    def for_scoring(self) -> Hardware:
        return Hardware(self.device, "fp32") if self.precision == "mixed" else self

    def __str__(self) -> str:
        if self.device.startswith("cuda"):
            return f"{torch.cuda.get_device_name(self.device)}, {self.precision}"
        return f"{self.device} ({platform.machine()}, {torch.get_num_threads()} threads), {self.precision}"

    @property
    def dtype(self) -> torch.dtype:
        """Of frozen weights and remembered states."""
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    def tensor(self, values: Any) -> torch.Tensor:
        return send(values, self.device)

    def autocast(self) -> AbstractContextManager[Any]:
        if self.precision == "fp32":
            return nullcontext()
        return torch.autocast(torch.device(self.device).type, torch.bfloat16)


def send(values: Any, device: str | torch.device) -> torch.Tensor:
    """Values on a device. A plain copy would wait for a GPU to finish all its work."""
    if str(device).startswith("cuda"):
        return torch.as_tensor(values).pin_memory().to(device, non_blocking=True)
    return torch.as_tensor(values).to(device)


def choose_device(device: str) -> str:
    """MPS is used only when asked for: it keeps a graph for every shape, and its LSTM leaks."""
    present = ["cpu", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    if torch.cuda.device_count():
        present.append("cuda")
    if torch.mps.is_available():
        present.append("mps")
    if device not in ("auto", *present):
        raise ValueError(f"there is no device {device!r} here; choose auto or {', '.join(present)}")
    if device == "auto":
        if cause := unusable_card():
            warnings.warn(f"running on the CPU, since {cause}", stacklevel=1)
        return "cuda" if "cuda" in present and not cause else "cpu"
    if device.startswith("cuda") and (cause := unusable_card(device)):
        raise ValueError(cause)
    return device


def unusable_card(device: str = "cuda") -> str:
    """Why the card that torch counts cannot compute, and the cure; "" if it can, or if there is none."""
    if not torch.cuda.device_count():
        return ""
    try:
        with warnings.catch_warnings(action="ignore"):
            square = torch.ones(8, 8, device=device)
            (square @ square).sum().item()
    except Exception as error:
        if is_out_of_memory(error) or "busy" in str(error):
            cure = "it is in use, so wait for it or name another, as in device=cuda:1"
        else:
            cure = (
                "for an older card or driver, install torch's CUDA 12.6 build, "
                "which pytorch.org/get-started/locally gives the command for"
            )
        return f"torch {torch.__version__} cannot use the GPU ({first_line(error)}): {cure}"
    return ""


def has_bf16(device: str) -> bool:
    if device == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return device.startswith("cuda") and torch.cuda.get_device_capability(device) >= (8, 0)


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:160] or type(error).__name__


class Heap:
    """Batches of ever new sizes leave glibc holding gigabytes of free memory, until it is told to let go."""

    trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
    trimmed = 0.0

    @classmethod
    def tidy(cls) -> None:
        if cls.trim and time.monotonic() - cls.trimmed > 4:
            cls.trim(0)
            cls.trimmed = time.monotonic()
