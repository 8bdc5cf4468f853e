"""A small network that gives each possible step of a word its probability."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat
from math import exp
from typing import Any, NamedTuple

import numpy as np

HIDDEN, DROPOUT, RATE = 48, 0.15, 0.05

Features = list[list[str]]  # as many names for each of a word's steps


class Example(NamedTuple):
    features: Features
    merits: list[float]  # of each step: 1 if it is right, 0 if wrong, between if it is second best
    weight: float = 1


class Ranker:
    """Sums a vector for each feature of a step, and scores the sum with two rectified layers."""

    def __init__(self, names: Sequence[str], vectors: Any, hidden: Any, output: Any) -> None:
        self.rows = {name: row for row, name in enumerate(names, 1)}  # row 0 is any other feature
        self.vectors, self.hidden, self.output = vectors, hidden, output

    def probabilities(self, features: Features) -> list[float]:
        rows = list(map(self.rows.get, chain.from_iterable(features), repeat(0)))
        vectors = self.vectors.take(rows, axis=0).reshape(len(features), len(features[0]), -1)
        first = np.maximum(vectors.sum(axis=1), 0)  # (steps, width)
        scores = np.maximum(first.dot(self.hidden), 0).dot(self.output).tolist()
        best = max(scores)
        odds = [exp(score - best) for score in scores]
        total = sum(odds)
        return [odd / total for odd in odds]

    def to_bytes(self, **tables: Any) -> bytes:
        """A NumPy archive of the weights, the vectors rounded to six bits, and any JSON tables."""
        scale, archive = np.abs(self.vectors).max() / 31, io.BytesIO()
        text = json.dumps({"names": list(self.rows), **tables}).encode()
        vectors = np.round(self.vectors / scale).astype(np.int8)
        arrays = {"vectors": vectors, "scale": scale, "hidden": self.hidden, "output": self.output}
        np.savez_compressed(archive, tables=np.frombuffer(text, np.uint8), **arrays)
        return archive.getvalue()


def read_ranker(content: bytes) -> tuple[Ranker, dict[str, Any]]:
    """The ranker and the tables that `to_bytes` wrote."""
    with np.load(io.BytesIO(content)) as stored:
        tables = json.loads(stored["tables"].tobytes())
        vectors = stored["vectors"] * stored["scale"]
        return Ranker(tables.pop("names"), vectors, stored["hidden"], stored["output"]), tables


def fit(examples: Sequence[Example], width: int, epochs: int, members: int = 1, least: int = 3) -> Ranker:
    """Train several networks, and set them side by side as one that gives their mean score.

    least: the fewest examples that a feature must have.
    """
    from scipy.linalg import block_diag

    seen = Counter(chain.from_iterable(set(chain(*example.features)) for example in examples))
    names = sorted(name for name, count in seen.items() if count >= least)
    row_of = {name: row for row, name in enumerate(names, 1)}
    rows = [np.array([[row_of.get(name, 0) for name in step] for step in e.features]) for e in examples]
    shapes = {(len(names) + 1, width): 0.02, (width, HIDDEN): width**-0.5, (HIDDEN,): HIDDEN**-0.5}
    trained = []
    for random in map(np.random.default_rng, range(members)):
        weights = [random.normal(0, spread, shape).astype(np.float32) for shape, spread in shapes.items()]
        descend(weights, examples, rows, epochs, random)
        trained.append(weights)
    vectors, hidden, output = zip(*trained, strict=True)
    return Ranker(names, np.hstack(vectors), block_diag(*hidden), np.hstack(output) / members)


def descend(
    weights: list[Any], examples: Sequence[Example], rows: list[Any], epochs: int, random: Any
) -> None:
    """Minimise the cross-entropy between the steps' merits and their probabilities, by Adagrad."""
    from scipy.sparse import csr_array

    vectors, hidden, output = weights
    squares = [np.full_like(weight, 0.1) for weight in weights]
    for epoch in range(epochs):
        for batch in np.array_split(random.permutation(len(examples)), len(examples) // 128 + 1):
            sizes = [len(rows[i]) for i in batch]
            owner = np.repeat(np.arange(len(batch)), sizes)  # the word of each step
            features = np.concatenate([rows[i] for i in batch])  # (steps, features)
            features[(random.random((len(batch), features.shape[1])) < DROPOUT)[owner]] = 0
            used, columns = np.unique(features, return_inverse=True)
            starts = np.arange(0, features.size + 1, features.shape[1])
            counts = csr_array((np.ones(features.size, np.float32), columns.ravel(), starts))

            first = np.maximum(counts @ vectors[used], 0)
            second = np.maximum(first @ hidden, 0)
            odds = np.exp(second @ output, dtype=float)
            right = np.concatenate([examples[i].merits for i in batch])
            error = odds / np.bincount(owner, odds)[owner] - right / np.bincount(owner, right)[owner]
            error = (error * np.repeat([examples[i].weight for i in batch], sizes)).astype(np.float32)

            d_second = np.outer(error, output) * (second > 0)
            d_first = d_second @ hidden.T * (first > 0)
            parts: tuple[Any, ...] = used, ..., ...
            gradients = counts.T @ d_first, first.T @ d_second, second.T @ error
            for weight, square, part, gradient in zip(weights, squares, parts, gradients, strict=True):
                square[part] += gradient**2
                weight[part] -= RATE * (1 - epoch / epochs) * gradient / np.sqrt(square[part])
