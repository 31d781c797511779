"""Any ``torch.nn.Module`` as an approximator. Importing this module imports PyTorch."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from vfa_book.approximators.base import Approximator, starting_weights, watch
from vfa_book.approximators.inputs import (
    checked_features,
    input_features,
    input_scale,
    output_width,
)
from vfa_book.approximators.optimisers import TINY
from vfa_book.engine import bind
from vfa_book.envs.base import State
from vfa_book.features.base import Features, empty_table
from vfa_book.spaces import Finite, Space

_INPUTS_PER_PASS = 2**20  # numbers shown to the module at once when predicting


class TorchModule(Approximator):
    """A PyTorch module as a value function. A bare module given to an algorithm becomes one.

    The module takes a batch of inputs and returns one row for each: a value for the state, or one
    for each action. Its inputs are those of `MLP`, except that an image keeps its shape.

    The module is copied, so it never changes; ``run.module()`` gives the trained one. A run starts
    from the module's own weights, whatever its seed, and the weight vector is the parameters that
    require a gradient, in their order. The copy is in evaluation mode, so that values depend on
    the weights alone: dropout is off, and batch normalisation keeps the statistics it has.

    Parameters
    ----------
    module
        The network.
    features
        The input, from :mod:`vfa_book.features`. By default a numbered state is one-hot, bytes
        such as pixels are scaled to [0, 1], and any other state goes in as it is.
    device
        Where to compute, such as ``"cuda"``. By default, where the module is.

    Examples
    --------
    >>> from vfa_book import envs, prediction
    >>> net = TorchModule(nn.Sequential(nn.Linear(5, 8), nn.Tanh(), nn.Linear(8, 1)), device="cpu")
    >>> run = prediction.td0(envs.RandomWalk(5), net, alpha=0.01, gamma=1.0, episodes=10, seed=0)
    >>> run.module()(torch.eye(5)).shape
    torch.Size([5, 1])
    """

    def __init__(
        self,
        module: nn.Module,
        features: Features | None = None,
        *,
        device: str | torch.device | None = None,
    ) -> None:
        if not isinstance(module, nn.Module):
            raise TypeError(f"module must be a torch.nn.Module, not {module!r}")
        parameters = _trainable(module)
        if not parameters:
            raise ValueError("module has no parameters that require a gradient, so cannot learn")
        if {p.dtype for p in parameters} not in ({torch.float32}, {torch.float64}):
            raise ValueError("module's parameters must be all float32 or all float64")
        self.features = None if features is None else checked_features(features)
        try:
            self.device = torch.empty(0, device=device or parameters[0].device).device
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            raise ValueError(f"device={device!r} cannot be used here: {error}") from None
        self.module = copy.deepcopy(module).cpu().eval()

    def model(
        self, states: Space, n_outputs: int, rng: Generator, weights: ArrayLike | None = None
    ) -> "TorchModel":
        width = output_width(self.features, n_outputs)
        dtype = _trainable(self.module)[0].dtype
        inputs = Inputs(self.features, states, self.device, dtype)
        module = copy.deepcopy(self.module).to(self.device)
        _check_output(module, inputs, width, rng)
        model = TorchModel(module, inputs, n_outputs)
        if weights is not None:
            model.load(starting_weights(weights, len(model.weights)))
        if not model.weights.isfinite().all():
            raise ValueError("the module's weights must be finite, but contain NaN or infinity")
        return model

    def trace(self, model: "TorchModel") -> "TorchTrace":
        return TorchTrace(model.weights)

    def read_weights(self, model: "TorchModel") -> NDArray[Any]:
        return model.weights.to("cpu", copy=True).numpy()

    def snapshots(self, model: "TorchModel", history: NDArray[Any]) -> "TorchSnapshots":
        return TorchSnapshots(model.weights, history)

    def _evaluate(
        self, model: "TorchModel", weights: NDArray[Any], states: NDArray[Any], result: NDArray[Any]
    ) -> None:
        stride = min(1024, 1 + _INPUTS_PER_PASS // int(np.prod(model.inputs.shape)))
        with torch.no_grad():
            for w, values in zip(weights, result, strict=True):
                model.load(w)
                for start in range(0, len(states), stride):
                    outputs = model.forward(states[start : start + stride])
                    values[start : start + stride] = outputs.cpu().numpy()

    def to_torch(self, space: Space, n_outputs: int, weights: NDArray[Any]) -> nn.Module:
        model = self.model(space, n_outputs, np.random.default_rng(0))
        model.load(weights)
        return copy.deepcopy(model.module)

    def __repr__(self) -> str:
        return f"TorchModule({type(self.module).__name__}, device={str(self.device)!r})"


class Inputs:
    """Turns a batch of states into the tensor that a module takes.

    State-action features give one row for each action of each state.
    """

    def __init__(
        self, features: Features | None, states: Space, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.device, self.dtype, self.scale = device, dtype, input_scale(features, states)
        self.table = self.encoder = None
        if features is None and not isinstance(states, Finite):
            self.shape = states.shape
            return
        features = input_features(features, states)
        self.shape, self.n_active = (features.n_features,), features.n_active
        if isinstance(states, Finite):
            self.table = [part.reshape(states.n, -1) for part in features.table(states)]
        else:
            self.encoder = bind(features.encoder())

    def __call__(self, states: Sequence[State] | NDArray[Any]) -> Tensor:
        batch = np.array(states, order="C")  # a copy, which the module is free to change
        if self.table is not None:
            return self._scatter(self.table[0][batch], self.table[1][batch])
        if self.encoder is not None:
            indices, values = empty_table(len(batch), self.n_active)
            for i, state in enumerate(batch.reshape(len(batch), -1)):
                self.encoder.encode(state, indices[i], values[i])
            return self._scatter(indices, values)
        # Bytes cross to the device before they become floats.
        x = torch.from_numpy(batch).to(self.device).to(self.dtype)
        return x if self.scale == 1 else x.mul_(self.scale)

    def _scatter(self, indices: NDArray[np.int64], values: NDArray[np.float64]) -> Tensor:
        where = torch.from_numpy(indices).to(self.device).view(-1, self.n_active)
        what = torch.from_numpy(values).to(self.device, self.dtype).view(-1, self.n_active)
        return what.new_zeros((len(what), *self.shape)).scatter_add_(1, where, what)


class TorchModel:
    """A module whose trainable parameters are views of one flat tensor, ``weights``."""

    def __init__(self, module: nn.Module, inputs: Inputs, n_outputs: int) -> None:
        self.module, self.inputs, self.n_outputs = module, inputs, n_outputs
        self.parameters = _trainable(module)
        self.weights = _flatten(self.parameters).detach()
        nn.utils.vector_to_parameters(self.weights, self.parameters)
        self.peak = np.zeros(1)

    def load(self, weights: NDArray[Any]) -> None:
        self.weights.copy_(torch.tensor(weights))

    def forward(self, states: Sequence[State] | NDArray[Any]) -> Tensor:
        """The values of a batch, of shape (states, outputs)."""
        outputs, shape = self.module(self.inputs(states)), (len(states), self.n_outputs)
        # Even a reshape that changes nothing costs a step of the backward pass.
        return outputs if outputs.shape == shape else outputs.reshape(shape)

    def value(self, state: State, action: int = 0) -> float:
        return float(self.values(state)[action])

    def values(self, state: State) -> NDArray[np.float64]:
        with torch.no_grad():
            values = self.forward([state]).cpu().numpy()[0].astype(np.float64)
        watch(self.peak, np.abs(values).max())
        return values

    def gradient(self, state: State, action: int = 0) -> Tensor:
        with torch.enable_grad():
            value = self.forward([state])[0, action]
            return _flatten(torch.autograd.grad(value, self.parameters, materialize_grads=True))

    def add_gradient(self, step: float, state: State, action: int = 0) -> None:
        # Unlike add_'s alpha=, a product overflows to infinity, which is reported as divergence.
        self.weights.add_(self.gradient(state, action).mul_(step))


class TorchTrace:
    """An eligibility trace on the device of its weights."""

    def __init__(self, weights: Tensor) -> None:
        self.weights, self.z = weights, torch.zeros_like(weights)

    def clear(self) -> None:
        self.z.zero_()

    def decay(self, factor: float) -> None:
        self.z = nn.functional.hardshrink(self.z.mul_(factor), float(TINY))  # no subnormals

    def accumulate(self, gradient: Tensor, scale: float = 1.0) -> None:
        self.z.add_(gradient * scale)

    def replace(self, gradient: Tensor) -> None:
        raise TypeError("a replacing trace needs a linear model with binary features")

    def dot(self, gradient: Tensor) -> float:
        return float(self.z @ gradient)

    def update(self, step: float) -> None:
        self.weights.add_(self.z * step)


class TorchSnapshots:
    """Copies the weights from their device into a row of a run's history."""

    def __init__(self, weights: Tensor, history: NDArray[Any]) -> None:
        self.weights, self.history = weights, history

    def save(self, row: int) -> None:
        self.history[row] = self.weights.cpu().numpy()


def _trainable(module: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


def _flatten(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([tensor.reshape(-1) for tensor in tensors])


def _check_output(module: nn.Module, inputs: Inputs, width: int, rng: Generator) -> None:
    """Try the module on a batch. A lazy module makes its weights now, from the run's seed."""
    batch = torch.zeros((2, *inputs.shape), dtype=inputs.dtype, device=inputs.device)
    on_gpu = [inputs.device] if inputs.device.type == "cuda" else []
    try:
        with torch.no_grad(), torch.random.fork_rng(on_gpu):
            # A child stream leaves the run's own numbers as they are.
            seed = int(rng.spawn(1)[0].integers(2**62))
            torch.default_generator.manual_seed(seed)
            for device in on_gpu:
                torch.cuda.default_generators[device.index].manual_seed(seed)
            output = module(batch)
    except (RuntimeError, ValueError, TypeError, IndexError) as error:
        raise ValueError(
            f"the module cannot take this problem's inputs, which are batches of floats of shape "
            f"{('batch', *inputs.shape)}: {error}"
        ) from error
    shape = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
    if shape != (2, width) and not (width == 1 and shape == (2,)):
        wanted = "one value" if width == 1 else f"one value for each of the {width} actions"
        raise ValueError(
            f"the module's output must have {wanted}: for a batch of 2 that is a tensor of shape "
            f"{(2, width)}, but it returned {shape}"
        )
