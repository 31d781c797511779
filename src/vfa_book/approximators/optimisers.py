"""Rules that turn gradients into changes of the weights.

An optimiser holds settings. Its ``start(weights)`` returns a part with the running averages,
whose ``step(weights, gradient, alpha)`` moves the weights downhill, in place. The rules are
those of ``torch.optim``.

Examples
--------
>>> import numpy as np
>>> w = np.array([1.0, -2.0])
>>> adam = Adam().start(w)
>>> adam.step(w, 2 * w, 0.1)  # the first step of Adam has length alpha in each weight
>>> w.round(3)
array([ 0.9, -1.9])
>>> SGD().descend(lambda w: 2 * w, [1.0], alpha=0.25, steps=2).ravel()
array([1.  , 0.5 , 0.25])
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from vfa_book import checks
from vfa_book.engine import compiled

TINY, ZERO = np.float32(1e-30), np.float32(0)


@compiled
def flush(average: Any) -> Any:
    """Round a vanishing average to 0: processors are very slow on subnormal numbers."""
    return ZERO if abs(average) < TINY else average


class Stepper(Protocol):
    """The part that an optimiser makes for one run."""

    def step(self, w: np.ndarray, g: np.ndarray, alpha: float) -> None:
        """Move the weights w against the gradient g, in place."""


@compiled
class SGDStepper(NamedTuple):
    """Plain gradient descent."""

    n_weights: int

    def step(self, w: np.ndarray, g: np.ndarray, alpha: float) -> None:
        rate = w.dtype.type(alpha)
        for i in range(self.n_weights):
            w[i] -= rate * g[i]


@compiled
class MomentumStepper(NamedTuple):
    """Descent along a fading sum of gradients."""

    velocity: np.ndarray
    beta: float
    nesterov: bool

    def step(self, w: np.ndarray, g: np.ndarray, alpha: float) -> None:
        rate, v, beta = w.dtype.type(alpha), self.velocity, self.beta
        for i in range(len(w)):
            v[i] = flush(beta * v[i] + g[i])
            w[i] -= rate * (g[i] + beta * v[i] if self.nesterov else v[i])


@compiled
class AdagradStepper(NamedTuple):
    """Steps divided by the root of the sum of squared gradients."""

    square: np.ndarray
    eps: float

    def step(self, w: np.ndarray, g: np.ndarray, alpha: float) -> None:
        rate, s = w.dtype.type(alpha), self.square
        for i in range(len(w)):
            s[i] += g[i] * g[i]
            w[i] -= rate * g[i] / (np.sqrt(s[i]) + self.eps)


@compiled
class RMSpropStepper(NamedTuple):
    """Steps divided by the recent size, or the recent spread, of the gradient."""

    mean: np.ndarray
    square: np.ndarray
    beta: float
    eps: float
    centred: bool

    def step(self, w: np.ndarray, g: np.ndarray, alpha: float) -> None:
        real, m, s = w.dtype.type, self.mean, self.square
        rate, fresh = real(alpha), real(1 - self.beta)
        for i in range(len(w)):
            s[i] = flush(s[i] + fresh * (g[i] * g[i] - s[i]))
            if self.centred:  # otherwise the mean stays 0
                m[i] = flush(m[i] + fresh * (g[i] - m[i]))
            spread = np.sqrt(max(s[i] - m[i] * m[i], ZERO))
            w[i] -= rate * g[i] / (spread + self.eps)


@compiled
class AdamStepper(NamedTuple):
    """Momentum and RMSprop together, with both averages corrected for starting at 0."""

    mean: np.ndarray
    square: np.ndarray
    steps: np.ndarray
    beta1: float
    beta2: float
    eps: float

    def step(self, w: np.ndarray, g: np.ndarray, alpha: float) -> None:
        real, m, s = w.dtype.type, self.mean, self.square
        self.steps[0] += 1
        fresh1, fresh2 = real(1 - self.beta1), real(1 - self.beta2)
        rate = real(alpha / (1 - self.beta1 ** self.steps[0]))
        unbias = real(1 / (1 - self.beta2 ** self.steps[0]))
        for i in range(len(w)):
            m[i] = flush(m[i] + fresh1 * (g[i] - m[i]))
            s[i] = flush(s[i] + fresh2 * (g[i] * g[i] - s[i]))
            w[i] -= rate * m[i] / (np.sqrt(unbias * s[i]) + self.eps)


class Optimiser(ABC):
    """The settings of an update rule. The step size is given with each step."""

    def start(self, weights: np.ndarray) -> Stepper:
        """Return a fresh part for a flat float32 or float64 array of weights."""
        is_array = isinstance(weights, np.ndarray)
        if not is_array or weights.ndim != 1 or weights.dtype not in (np.float32, np.float64):
            raise TypeError(
                "weights must be a one-dimensional NumPy array of float32 or float64, "
                "because each step changes it in place"
            )
        return self._stepper(weights)

    @abstractmethod
    def _stepper(self, w: np.ndarray) -> Stepper: ...

    def descend(
        self,
        gradient: Callable[[np.ndarray], ArrayLike],
        start: ArrayLike,
        alpha: float | ArrayLike,
        steps: int,
    ) -> np.ndarray:
        """Follow a gradient downhill and return the whole path.

        Parameters
        ----------
        gradient
            A function from the weights to the gradient there, exact or sampled.
        start
            The first weights.
        alpha
            The step size: one number, or one for each step.
        steps
            The number of steps.

        Returns
        -------
        numpy.ndarray
            ``steps + 1`` rows of weights, from ``start`` on. If the weights or the gradient
            overflow, the remaining rows are NaN.
        """
        w = checks.array("start", start, ndim=1)
        steps = checks.integer("steps", steps)
        checks.fits_in_memory("the path", (steps + 1) * w.nbytes)
        alphas = np.full(steps, alpha) if np.ndim(alpha) == 0 else alpha
        alphas = checks.array("alpha", alphas, shape=(steps,))
        checks.number("alpha", alphas.min(), low=0.0)
        stepper, path = self.start(w), np.full((steps + 1, len(w)), np.nan)
        path[0] = w
        with np.errstate(over="ignore", invalid="ignore"):
            for t in range(steps):
                g = np.asarray(gradient(w.copy()), dtype=float)
                if g.shape != w.shape:
                    raise ValueError(f"gradient must return shape {w.shape}, not {g.shape}")
                stepper.step(w, g, alphas[t])
                if not np.isfinite(w).all():
                    break
                path[t + 1] = w
        return path


def _memory(name: str, value: float) -> float:
    """Check the share of an average that survives each step."""
    if checks.unit(name, value) == 1:
        raise ValueError(f"{name} must be below 1, or old gradients never fade")
    return float(value)


@dataclass
class SGD(Optimiser):
    """Gradient descent: w ← w − α g."""

    def _stepper(self, w: np.ndarray) -> Stepper:
        return SGDStepper(len(w))


@dataclass
class Momentum(Optimiser):
    """Descent with momentum: v ← β v + g, then w ← w − α v.

    Parameters
    ----------
    beta
        The share of the velocity that survives each step.
    """

    beta: float = 0.9

    def __post_init__(self) -> None:
        self.beta = _memory("beta", self.beta)

    def _stepper(self, w: np.ndarray) -> Stepper:
        return MomentumStepper(np.zeros_like(w), w.dtype.type(self.beta), False)


@dataclass
class Nesterov(Momentum):
    """Nesterov's momentum: v ← β v + g, then w ← w − α (g + β v).

    Here w is the look-ahead point of the textbook form, so the gradient is taken at w itself.
    """

    def _stepper(self, w: np.ndarray) -> Stepper:
        return MomentumStepper(np.zeros_like(w), w.dtype.type(self.beta), True)


@dataclass
class Adagrad(Optimiser):
    """Adagrad: s ← s + g², then w ← w − α g / (√s + eps), weight by weight.

    Parameters
    ----------
    eps
        Keeps the divisor above 0.
    """

    eps: float = 1e-10

    def __post_init__(self) -> None:
        self.eps = checks.positive("eps", self.eps)

    def _stepper(self, w: np.ndarray) -> Stepper:
        return AdagradStepper(np.zeros_like(w), w.dtype.type(self.eps))


@dataclass
class RMSprop(Optimiser):
    """RMSprop: s ← β s + (1 − β) g², then w ← w − α g / (√s + eps), weight by weight.

    Parameters
    ----------
    beta
        The share of the averages that survives each step.
    eps
        Keeps the divisor above 0.
    centred
        Subtract the squared average gradient from s, which leaves the variance.
    """

    beta: float = 0.99
    eps: float = 1e-8
    centred: bool = False

    def __post_init__(self) -> None:
        self.beta = _memory("beta", self.beta)
        self.eps = checks.positive("eps", self.eps)
        self.centred = checks.flag("centred", self.centred)

    def _stepper(self, w: np.ndarray) -> Stepper:
        eps = w.dtype.type(self.eps)
        return RMSpropStepper(np.zeros_like(w), np.zeros_like(w), self.beta, eps, self.centred)


@dataclass
class Adam(Optimiser):
    """Adam: w ← w − α m / (√s + eps), where m and s are unbiased averages of g and g².

    Parameters
    ----------
    beta1, beta2
        The shares of m and of s that survive each step.
    eps
        Keeps the divisor above 0.
    """

    beta1: float = 0.9
    beta2: float = 0.999
    eps: float = 1e-8

    def __post_init__(self) -> None:
        self.beta1 = _memory("beta1", self.beta1)
        self.beta2 = _memory("beta2", self.beta2)
        self.eps = checks.positive("eps", self.eps)

    def _stepper(self, w: np.ndarray) -> Stepper:
        m, s, eps = np.zeros_like(w), np.zeros_like(w), w.dtype.type(self.eps)
        return AdamStepper(m, s, np.zeros(1, np.int64), self.beta1, self.beta2, eps)
