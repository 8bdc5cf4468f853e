"""Apply a model to many examples in batches of similar length."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch

from ..progress import Bar
from .batching import sorted_batches
from .hardware import Hardware, Heap, is_out_of_memory


def infer[Example](
    function: Callable[[list[Example]], Iterable[Any]],
    examples: Sequence[Example],
    size: Callable[[Example], int],
    hardware: Hardware,
    doing: str = "scoring",
) -> list[Any]:
    """A result for each example, in order. A batch that does not fit in memory is halved."""
    sizes, results = list(map(size, examples)), dict[int, Any]()
    waiting = sorted_batches(sizes, 1536 if hardware.device == "cpu" else 16384)[::-1]
    with torch.no_grad(), hardware.for_scoring().autocast(), Bar(doing, sum(sizes)) as bar:
        while waiting:
            batch = waiting.pop()
            Heap.tidy()
            try:
                results.update(zip(batch, function([examples[i] for i in batch]), strict=True))
                bar.update(sum(sizes[i] for i in batch))
            except RuntimeError as error:
                if not is_out_of_memory(error) or len(batch) == 1:
                    raise
                waiting += [batch[::2], batch[1::2]]
    return [results[i] for i in range(len(examples))]
