"""Group examples into batches, and pack a batch's sequences into rows with little padding."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np


class Input(NamedTuple):
    """A sequence of token ids, and the positions whose states are wanted."""

    ids: tuple[int, ...]
    read: tuple[int, ...]


class Packed(NamedTuple):
    ids: np.ndarray  # (rows, width)
    positions: np.ndarray  # (rows, width), starting again for each sequence
    owners: np.ndarray  # (rows, width): the number of a token's sequence, or -1 for padding
    read: np.ndarray  # the wanted positions in the flattened rows


def random_batches(sizes: Sequence[int], batch_size: int, random: Random, bucket: bool) -> list[list[int]]:
    """Indices in random batches; with `bucket`, each batch holds examples of similar size."""
    order = random.sample(range(len(sizes)), len(sizes))
    if bucket:
        order.sort(key=lambda i: sizes[i] * random.uniform(0.9, 1.1))
    batches = [order[i : i + batch_size] for i in range(0, len(order), batch_size)]
    return random.sample(batches, len(batches))


def sorted_batches(sizes: Sequence[int], budget: int) -> list[list[int]]:
    """Indices from the largest example down, in batches of at most `budget` once padded."""
    batches: list[list[int]] = []
    for i in sorted(range(len(sizes)), key=lambda i: -sizes[i]):
        if not batches or (len(batches[-1]) + 1) * sizes[batches[-1][0]] > budget:
            batches.append([])
        batches[-1].append(i)
    return batches


def first_fit(lengths: Sequence[int], width: int) -> list[int]:
    """Where each sequence starts in the flattened rows, the longest being placed first."""
    starts, used = [0] * len(lengths), list[int]()
    shortest, full = min(lengths), 0  # rows before `full` have no room
    for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        row = next((r for r in range(full, len(used)) if used[r] + lengths[i] <= width), len(used))
        if row == len(used):
            used.append(0)
        starts[i] = row * width + used[row]
        used[row] += lengths[i]
        while full < len(used) and used[full] + shortest > width:
            full += 1
    return starts


def pack(inputs: Sequence[Input], pad: int, fixed: bool = False) -> Packed:
    """Lay sequences side by side in rows. `fixed` allows only a few shapes, for CUDA graphs."""
    lengths = [len(one.ids) for one in inputs]
    longest = max(lengths)
    widths = [-(-longest // 128) * 128] if fixed else range(longest, longest + 24, 3)
    layouts = [(width, first_fit(lengths, width)) for width in (widths[:1] if len(inputs) > 64 else widths)]
    width, starts = min(layouts, key=lambda layout: (max(layout[1]) // layout[0] + 1) * layout[0])
    rows = max(starts) // width + 1
    if fixed and rows % 2:
        rows += 1
    ids, positions, owners = np.full((3, rows * width), [[pad], [0], [-1]])
    for number, (one, start) in enumerate(zip(inputs, starts, strict=True)):
        span = slice(start, start + len(one.ids))
        ids[span], positions[span], owners[span] = one.ids, np.arange(len(one.ids)), number
    read = np.array([start + at for one, start in zip(inputs, starts, strict=True) for at in one.read])
    return Packed(ids.reshape(rows, -1), positions.reshape(rows, -1), owners.reshape(rows, -1), read)
