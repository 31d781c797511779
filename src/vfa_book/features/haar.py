"""Square waves of halving widths."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vfa_book import checks
from vfa_book.engine import compiled
from vfa_book.features.geometric import Bounded, capped_product, cell_of


@compiled
class HaarEncoder(NamedTuple):
    low: np.ndarray
    scale: np.ndarray
    heights: np.ndarray

    def encode(self, state: Any, indices: np.ndarray, values: np.ndarray) -> None:
        levels = len(self.heights)
        indices[0], values[0] = 0, 1.0
        done, stride = 1, 1
        for i in range(len(self.low) - 1, -1, -1):
            cell = cell_of((state[i] - self.low[i]) * self.scale[i], 1 << levels)
            for level in range(levels):
                # The cell's leading bits say which wavelet covers it; the next says which half.
                half = cell >> (levels - level - 1)
                wavelet = (1 << level) + (half >> 1)
                height = -self.heights[level] if half & 1 else self.heights[level]
                for j in range(done):
                    indices[(level + 1) * done + j] = indices[j] + wavelet * stride
                    values[(level + 1) * done + j] = values[j] * height
            done *= levels + 1
            stride <<= levels


class Haar(Bounded):
    """Haar wavelets: a constant, then steps of +1 and -1 on ever narrower intervals.

    Level k, counting from 0, cuts the range into 2 ** k intervals. Each has a wavelet that is
    +1 on its left half, -1 on its right half and 0 elsewhere. Together they can represent any
    function that is constant on 2 ** levels equal cells. In several dimensions the features are
    all products of one from each. A state outside the range is treated as the nearest state
    inside it.

    Parameters
    ----------
    levels : int
        How many widths of wavelet. There are 2 ** (levels * dimensions) features, of which
        (levels + 1) ** dimensions are active.
    low, high : float or array_like
        The range of each coordinate.
    orthonormal : bool
        Whether to give level k the height 2 ** (k / 2), so that each feature has mean square 1.
        An update then changes no cell but its own.

    Examples
    --------
    >>> Haar(2, low=0, high=1)(0.3)
    array([ 1.,  1., -1.,  0.])
    """

    def __init__(
        self, levels: int, low: ArrayLike, high: ArrayLike, orthonormal: bool = False
    ) -> None:
        super().__init__(low, high)
        self.levels = checks.integer("levels", levels, low=0, high=25)
        self.orthonormal = checks.flag("orthonormal", orthonormal)
        self._set_size(
            capped_product([2**self.levels] * self.dimensions),
            capped_product([self.levels + 1] * self.dimensions),
            "there are 2 ** (levels * dimensions), so use fewer levels",
        )

    def encoder(self) -> HaarEncoder:
        heights = (2.0 if self.orthonormal else 1.0) ** (np.arange(self.levels) / 2)
        return HaarEncoder(self.low, self._scale_onto(2**self.levels), heights)
