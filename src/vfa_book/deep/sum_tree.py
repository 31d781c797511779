"""Drawing an index in proportion to its priority, in logarithmic time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfa_book.engine import compiled


@compiled
class SumTree(NamedTuple):
    """Node k holds the sum of nodes 2k and 2k + 1. The second half of the nodes are the leaves."""

    nodes: NDArray[np.float64]

    def total(self) -> float:
        return self.nodes[1]

    def get(self, leaf: int) -> float:
        return self.nodes[len(self.nodes) // 2 + leaf]

    def set(self, leaf: int, priority: float) -> None:
        nodes, k = self.nodes, len(self.nodes) // 2 + leaf
        nodes[k] = priority
        while k > 1:  # summed afresh, because adding differences would accumulate rounding error
            k //= 2
            nodes[k] = nodes[2 * k] + nodes[2 * k + 1]

    def find(self, mass: float) -> int:
        """The leaf where the running sum of priorities passes ``mass``; never an empty one."""
        nodes, k = self.nodes, 1
        while k < len(nodes) // 2:
            k *= 2
            if mass >= nodes[k] and nodes[k + 1] > 0.0:
                mass -= nodes[k]
                k += 1
        return k - len(nodes) // 2


def sum_tree(n_leaves: int) -> SumTree:
    """A tree of zeros, with at least this many leaves."""
    return SumTree(np.zeros(2 << (n_leaves - 1).bit_length()))
