"""Pictures for chapter 9: neurons, layers and convolutions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from vfa_book.display.diagrams import Diagram
from vfa_book.display.figures import figure
from vfa_book.display.pixels import picture
from vfa_book.display.style import BLUE, GREEN, GREY, INK, ORANGE, RED, tint


def neuron() -> None:
    """Draw one neuron: inputs, a weighted sum and an activation."""
    d = Diagram(height=3.3)
    total = d.node(4.2, 1.65, r"$\Sigma$", radius=0.5, color=ORANGE, size=15)
    for i, y in enumerate((2.85, 1.65, 0.45), start=1):
        d.arrow(d.node(1, y, f"$x_{i}$", color=GREY), total, f"$w_{i}$")
    d.arrow((4.2, 0.45), total)
    d.text(4.2, 0.22, "bias $b$", size=10)
    activation = d.box(6.9, 1.65, "$f$", width=1.1, color=ORANGE, size=13)
    d.arrow(total, activation, "$a$")
    d.arrow(activation, d.node(9.1, 1.65, "$h$"))
    d.text(4.2, 2.55, "weighted sum", size=10)
    d.text(6.9, 2.55, "activation", size=10)


def tiny_network(net: Any, x: ArrayLike) -> None:
    """Draw a 2-2-1 `Regressor` with its weights, and each unit's value for the input `x`."""
    (W1, b1), (W2, b2) = net.layers()
    x = np.asarray(x, dtype=float)
    a, h, heights = x @ W1 + b1, net.hidden(x[None])[0][0], (3.1, 0.9)
    d = Diagram(height=4.4)
    size: dict[str, Any] = {"width": 1.7, "height": 1.0, "size": 10}
    output = d.box(8.9, 2, f"$\\hat y = {net(x[None])[0]:g}$", **size)
    d.text(8.9, 1.25, f"bias ${b2[0]:g}$", size=10)
    inputs = [
        d.box(1, y, f"$x_{i + 1} = {x[i]:g}$", width=1.4, color=GREY, size=10)
        for i, y in enumerate(heights)
    ]
    for j, y in enumerate(heights):
        text = f"$a_{j + 1} = {a[j]:g}$\n$h_{j + 1} = {h[j]:g}$"
        unit = d.box(5.1, y, text, color=ORANGE, **size)
        d.text(5.1, y - 0.75, f"bias ${b1[j]:g}$", size=10)
        d.arrow(unit, output, f"${W2[j, 0]:g}$", offset=0.24 if j == 0 else -0.24)
        for i, source in enumerate(inputs):
            d.arrow(source, unit)
            along = 0.5 if i == j else 0.3
            place = source.x + along * (unit.x - source.x), source.y + along * (y - source.y)
            d.text(*place, f"${W1[i, j]:g}$", size=10, bbox={"fc": "white", "ec": "none", "pad": 2})
    for place_x, title in ((1, "input"), (5.1, "hidden layer (ReLU)"), (8.9, "output")):
        d.text(place_x, 4.1, title, size=10, weight="bold")


def two_passes() -> None:
    """Draw what flows forwards and backwards through a network with two hidden layers."""
    d = Diagram(height=4.3)
    names = [r"$\mathbf{x}$", r"$\mathbf{h}^{(1)}$", r"$\mathbf{h}^{(2)}$", r"$\hat{\mathbf{y}}$"]
    places = (0.7, 3.5, 6.3, 9.1)
    top = [d.box(x, 3.3, name, width=1) for x, name in zip(places, names, strict=True)]
    errors = [
        d.box(x, 0.8, f"$\\mathbf{{e}}^{{({n})}}$", width=1, color=RED)
        for n, x in enumerate(places[1:], start=1)
    ]
    for n in (1, 2, 3):
        W = f"\\mathbf{{W}}^{{({n})}}"
        d.arrow(top[n - 1], top[n], f"${W}$" + (", $f$" if n < 3 else ""), color=BLUE)
        slope = d.box(
            places[n] - 1.4, 2.05, f"$\\partial J / \\partial {W}$", width=1.7, height=0.65,
            color=GREEN, size=10,
        )  # fmt: skip
        d.arrow(top[n - 1], slope, color=GREY)
        d.arrow(errors[n - 1], slope, color=GREY)
        if n > 1:
            d.arrow(errors[n - 1], errors[n - 2], f"${W}$, $f'$", color=RED, offset=0.28)
    d.arrow(top[-1], errors[-1], r"$-\mathbf{y}$", color=RED)
    d.text(0.2, 4.05, "forward pass", color=BLUE, weight="bold", ha="left")
    d.text(0.2, 0.8, "backward pass", color=RED, weight="bold", ha="left")


def convolution(
    image: ArrayLike, kernel: ArrayLike, output: ArrayLike, at: tuple[int, int]
) -> None:
    """Draw a small image, a filter and its output, marking the patch that gives entry `at`."""
    d = Diagram(height=3.9)
    k = len(np.asarray(kernel))
    _numbers(d, 1.75, image, "image", BLUE, (*at, k))
    _numbers(d, 5.15, kernel, "filter", ORANGE)
    _numbers(d, 8.35, output, "output", GREEN, (*at, 1))
    d.text(3.95, 1.75, r"$\star$", size=16)
    d.text(6.4, 1.75, "=", size=16)


def _numbers(
    d: Diagram,
    middle: float,
    values: ArrayLike,
    title: str,
    color: str,
    mark: tuple[int, int, int] | None = None,
) -> None:
    values, cell = np.asarray(values, dtype=float), 0.62
    left, top = middle - cell * values.shape[1] / 2, 1.75 + cell * len(values) / 2
    for (row, column), value in np.ndenumerate(values):
        x, y = left + cell * column, top - cell * (row + 1)
        strength = 0.06 + 0.45 * abs(value) / (np.abs(values).max() or 1)
        d.ax.add_patch(Rectangle((x, y), cell, cell, fc=tint(color, strength), ec="white"))
        d.text(x + cell / 2, y + cell / 2, f"${value:zg}$", size=10)
    d.text(middle, 3.65, title, size=10, weight="bold")
    if mark is not None:
        row, column, size = mark
        corner = (left + cell * column, top - cell * (row + size))
        d.ax.add_patch(Rectangle(corner, cell * size, cell * size, fill=False, ec=RED, lw=2.2))


def error_maps(errors: Mapping[str, ArrayLike], trained_rows: int) -> None:
    """Draw each network's error at every position of the ball, marking the rows trained on."""
    axes = figure(
        cols=len(errors), titles=list(errors), xlabel="Ball's column", ylabel="Ball's row"
    )
    for ax, error in zip(axes, errors.values(), strict=True):
        shown = picture(ax, error, vmin=0, vmax=1, cmap="Oranges")
        ax.axhline(trained_rows - 0.5, color=INK, linewidth=1)
        middle = (np.shape(error)[1] - 1) / 2, (trained_rows - 1) / 2
        ax.text(*middle, "trained here", ha="center", va="center")
    axes[0].figure.colorbar(shown, ax=axes, label="RMS error", shrink=0.9)
