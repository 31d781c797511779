"""The eligibility trace of a linear model, whose cost does not grow with the number of weights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfa_book.approximators.dense_trace import add_multiple
from vfa_book.approximators.lookup import SparseVector
from vfa_book.engine import compiled

EXACT_SIZE = 128  # a trace with no more live entries than this drops none
CUTOFF = 1e-8  # a longer one drops entries this small, relative to its largest

_UNDERFLOW = 1e-200  # arithmetic on denormal numbers is very slow on some processors
_LIVE, _PRUNE_AT = range(2)


@compiled
class SparseTrace(NamedTuple):
    """Holds the live entries of z in a packed list: ``z[k]`` belongs to weight ``owners[k]``."""

    weights: NDArray[np.float64]
    z: NDArray[np.float64]
    owners: NDArray[np.uint32]
    places: NDArray[np.uint32]  # for each weight, one more than its place in the list, or 0
    sizes: NDArray[np.int64]

    def clear(self) -> None:
        for k in range(self.sizes[_LIVE]):
            self.places[self.owners[k]] = 0
        self.sizes[_LIVE], self.sizes[_PRUNE_AT] = 0, EXACT_SIZE

    def decay(self, factor: float) -> None:
        if factor == 0.0:
            self.clear()
        elif self.sizes[_LIVE] > self.sizes[_PRUNE_AT]:
            self.prune()
        for k in range(self.sizes[_LIVE]):
            decayed = factor * self.z[k]
            self.z[k] = 0.0 if abs(decayed) < _UNDERFLOW else decayed

    def accumulate(self, gradient: SparseVector, scale: float = 1.0) -> None:
        for k in range(len(gradient.indices)):
            self.z[self.place(gradient.offset + gradient.indices[k])] += scale * gradient.values[k]

    def replace(self, gradient: SparseVector) -> None:
        for k in range(len(gradient.indices)):
            if gradient.values[k] != 0.0:
                self.z[self.place(gradient.offset + gradient.indices[k])] = gradient.values[k]

    def dot(self, gradient: SparseVector) -> float:
        total = 0.0
        for k in range(len(gradient.indices)):
            place = self.places[gradient.offset + gradient.indices[k]]
            if place:
                total += self.z[place - 1] * gradient.values[k]
        return total

    def update(self, step: float) -> None:
        self.add_to(self.weights, step)

    def add_to(self, vector: NDArray[np.float64], scale: float) -> None:
        """vector ← vector + scale · z."""
        for k in range(self.sizes[_LIVE]):
            vector[self.owners[k]] += scale * self.z[k]

    def add_outer(self, rows: NDArray[np.float64], x: SparseVector, scale: float) -> None:
        """rows ← rows + scale · x zᵀ."""
        z, first = self.z[: self.sizes[_LIVE]], np.int64(self.owners[0])
        in_order = True  # as with dense features, and then the sum can use vector instructions
        for j in range(len(z)):
            in_order &= self.owners[j] == first + j
        for k in range(len(x.indices)):
            row, factor = rows[x.offset + x.indices[k]], scale * x.values[k]
            if x.values[k] == 0.0:
                continue
            if in_order:
                add_multiple(row[first : first + len(z)], factor, z)
            else:
                self.add_to(row, factor)

    def place(self, weight: int) -> int:
        """Where a weight's entry is in the list. One that is not there is appended, as zero."""
        if self.places[weight] == 0:
            end = self.sizes[_LIVE]
            self.z[end], self.owners[end] = 0.0, weight
            self.places[weight] = self.sizes[_LIVE] = end + 1
        return int(self.places[weight]) - 1

    def prune(self) -> None:
        largest, kept = 0.0, 0
        for k in range(self.sizes[_LIVE]):
            largest = max(largest, abs(self.z[k]))
        for k in range(self.sizes[_LIVE]):
            owner = self.owners[k]
            self.places[owner] = 0
            if abs(self.z[k]) > CUTOFF * largest:
                self.z[kept], self.owners[kept] = self.z[k], owner
                kept += 1
                self.places[owner] = kept
        # Waiting for the list to grow by half spreads this cost thinly over the steps.
        self.sizes[_LIVE], self.sizes[_PRUNE_AT] = kept, max(EXACT_SIZE, kept + kept // 2)


def sparse_trace(weights: NDArray[np.float64]) -> SparseTrace:
    """A zero trace that updates these weights."""
    n = len(weights)
    owners, places = np.zeros(n, dtype=np.uint32), np.zeros(n, dtype=np.uint32)
    return SparseTrace(weights, np.zeros(n), owners, places, np.array([0, EXACT_SIZE]))
