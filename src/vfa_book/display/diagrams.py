"""Diagrams made of boxes, nodes and arrows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch, Patch, Rectangle
from matplotlib.path import Path

from vfa_book.display.figures import figure
from vfa_book.display.style import BLUE, GREY, INK, WIDTH, tint

Point = tuple[float, float]


class Shape(NamedTuple):
    """Something that an arrow can start or end at: its centre, half its width, and its outline."""

    x: float
    y: float
    radius: float = 0.0
    patch: Patch | None = None


class Diagram:
    """A canvas with its origin at the bottom left. Display it with `show`.

    Parameters
    ----------
    height, width : float
        In the diagram's units. At the default width a letter is about 0.15 units wide, and a
        line of text 0.3 high.
    ax : Axes, optional
        A panel to draw in; by default, a new figure.
    """

    def __init__(self, height: float = 4, width: float = 10, *, ax: Axes | None = None) -> None:
        self.ax = figure(height=WIDTH * height / width) if ax is None else ax
        self.ax.set(xlim=(0, width), ylim=(0, height), aspect="equal")
        self.ax.set_axis_off()

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        """Write text centred on a point. Keywords go to ``ax.text``."""
        style = {"ha": "center", "va": "center", "zorder": 4, **style}
        self.ax.text(x, y, text, **style)

    def box(
        self,
        x: float,
        y: float,
        text: str = "",
        *,
        width: float = 1.8,
        height: float = 0.8,
        color: str = BLUE,
        **style: Any,
    ) -> Shape:
        """Draw a rounded box centred on a point. Other keywords style its text."""
        corner = (x - width / 2, y - height / 2)
        patch = FancyBboxPatch(corner, width, height, "round,pad=0,rounding_size=0.12")
        return self._place(Shape(x, y, width / 2, patch), text, color, tint(color), **style)

    def node(
        self,
        x: float,
        y: float,
        text: str = "",
        *,
        radius: float = 0.38,
        color: str = BLUE,
        **style: Any,
    ) -> Shape:
        """Draw a circle: a state, or a neuron. Other keywords style its text."""
        shape = Shape(x, y, radius, Circle((x, y), radius))
        return self._place(shape, text, color, tint(color), **style)

    def dot(self, x: float, y: float, *, radius: float = 0.09, color: str = INK) -> Shape:
        """Draw a solid dot: an action."""
        return self._place(Shape(x, y, radius, Circle((x, y), radius)), "", color, color)

    def terminal(self, x: float, y: float, text: str = "", *, radius: float = 0.25) -> Shape:
        """Draw a grey square: the end of an episode."""
        patch = Rectangle((x - radius, y - radius), 2 * radius, 2 * radius)
        return self._place(Shape(x, y, radius, patch), text, GREY, tint(GREY, 0.45))

    def arrow(
        self,
        start: Shape | Point,
        end: Shape | Point,
        label: str = "",
        *,
        bend: float = 0.0,
        offset: float = 0.24,
        color: str = INK,
        **style: Any,
    ) -> None:
        """Join two shapes or points.

        Parameters
        ----------
        start, end : Shape or (x, y)
            An arrow stops at a shape's outline.
        label : str
            Written beside the middle of the arrow.
        bend : float
            How far the arrow bows to the left of its direction of travel; try 0.3.
        offset : float
            The label's distance to the left of the arrow; negative for the right.
        color : str
            Of the arrow and its label.
        **style
            Passed to ``FancyArrowPatch``: ``linestyle="--"``, ``arrowstyle="-"`` and so on.
        """
        start, end = Shape(*start), Shape(*end)
        a, b = np.array(start[:2], dtype=float), np.array(end[:2], dtype=float)
        if np.array_equal(a, b):
            raise ValueError("start and end are the same point: use loop() for that")
        ends = {"patchA": start.patch, "patchB": end.patch, "shrinkA": 1, "shrinkB": 1}
        bow = f"arc3,rad={-bend}"
        self._add_arrow(color, posA=a, posB=b, connectionstyle=bow, **ends | style)
        if label:
            left = np.array([a[1] - b[1], b[0] - a[0]])
            unit = left / np.hypot(*left)
            upright = abs(unit[0]) > 0.8  # then the label goes beside the arrow, not across it
            side = ("left" if unit[0] * offset > 0 else "right") if upright else "center"
            x, y = (a + b) / 2 + left * bend / 2 + unit * offset * (0.5 if upright else 1)
            self.text(x, y, label, color=color, size=10, ha=side)

    def loop(
        self, node: Shape, label: str = "", *, angle: float = 90, color: str = INK, **style: Any
    ) -> None:
        """Draw an arrow from a node to itself, on the side at `angle` degrees (90 is above)."""

        def around(distance: float, turn: float) -> Point:
            direction = np.radians(angle + turn)
            return node.x + distance * np.cos(direction), node.y + distance * np.sin(direction)

        near, far = node.radius + 0.02, node.radius + 0.85
        points = [around(near, 28), around(far, 28), around(far, -28), around(near, -28)]
        self._add_arrow(color, path=Path(points, [Path.MOVETO, *[Path.CURVE4] * 3]), **style)
        self.text(*around(node.radius + 0.76, 0), label, color=color, size=10)

    def graph(
        self,
        states: Mapping[str, Point],
        transitions: Iterable[tuple[str, str, str]],
        *,
        terminal: Iterable[str] = (),
        radius: float = 0.38,
    ) -> dict[str, Shape]:
        """Draw a Markov chain or an MDP, and return its shapes by name.

        Parameters
        ----------
        states : mapping
            The position of each state, by the name written in it.
        transitions : iterable of (from, to, label)
            Arrows that go both ways are bent apart, and one from a state to itself is a loop.
        terminal : iterable of str
            The states to draw as unnamed grey squares.
        radius : float
            Of the other states.
        """
        ends, arrows = set(terminal), list(transitions)
        shapes = {
            name: self.terminal(x, y) if name in ends else self.node(x, y, name, radius=radius)
            for name, (x, y) in states.items()
        }
        pairs = {(start, end) for start, end, _ in arrows}
        for start, end, label in arrows:
            if start == end:
                self.loop(shapes[start], label)
            else:
                self.arrow(shapes[start], shapes[end], label, bend=0.3 * ((end, start) in pairs))
        return shapes

    def backup(
        self, x: float, top: float, steps: str, *, spacing: float = 0.62, color: str = BLUE
    ) -> list[Shape]:
        """Draw a backup diagram downwards from ``(x, top)``, and return its shapes.

        `steps` has one letter for each row: ``s`` for a state, ``a`` for an action, ``t`` for
        the terminal state, ``.`` for steps left out, and last, ``m`` for a maximum over actions.
        TD(0) is ``"sas"``, Monte Carlo ``"sasa.t"`` and Q-learning ``"asm"``.
        """
        if not steps or set(steps[0]) - set("sa") or set(steps.removesuffix("m")) - set("sat."):
            raise ValueError(f"steps must be letters like 'sas', 'sasa.t' or 'asm', got {steps!r}")
        shapes: list[Shape] = []
        for row, step in enumerate(steps.removesuffix("m")):
            y = top - row * spacing
            if step == "s":
                shapes.append(self.node(x, y, radius=0.16, color=color))
            elif step == "a":
                shapes.append(self.dot(x, y, radius=0.07))
            elif step == "t":
                shapes.append(self.terminal(x, y, radius=0.15))
            else:
                gap = Shape(x, y, 0.22, Circle((x, y), 0.22))
                shapes.append(self._place(gap, r"$\vdots$", "none", "none"))
        for above, below in pairwise(shapes):
            self.arrow(above, below, mutation_scale=8)
        if steps.endswith("m"):
            state, y = shapes[-1], shapes[-1].y - spacing
            for shift in (-0.4, 0, 0.4):
                shapes.append(self.dot(x + shift, y, radius=0.07))
                self.arrow(state, shapes[-1], arrowstyle="-")
            self.text(x, y - 0.28, "max", size=10)
        return shapes

    def network(
        self,
        layers: Sequence[int | Sequence[str]],
        *,
        left: float = 1.5,
        right: float = 8.5,
        spacing: float = 0.8,
        radius: float = 0.28,
        colors: Sequence[str] | None = None,
    ) -> list[list[Shape]]:
        """Draw fully connected layers from `left` to `right`, and return each one's nodes.

        A layer is a number of units, or the text in each. Units are `spacing` apart, centred on
        the canvas. `colors` has one entry for each layer.
        """
        middle = float(np.mean(self.ax.get_ylim()))
        places = np.linspace(left, right, len(layers))
        nodes = []
        for x, layer, color in zip(places, layers, colors or [BLUE] * len(layers), strict=True):
            names = layer if isinstance(layer, Sequence) else [""] * layer
            top = middle + spacing * (len(names) - 1) / 2
            nodes.append(
                [
                    self.node(x, top - i * spacing, name, radius=radius, color=color)
                    for i, name in enumerate(names)
                ]
            )
        for before, after in pairwise(nodes):
            for a, b in product(before, after):
                self.ax.plot([a.x, b.x], [a.y, b.y], color=GREY, linewidth=0.8, zorder=1)
        return nodes

    def _place(self, shape: Shape, text: str, edge: str, face: str, **style: Any) -> Shape:
        assert shape.patch is not None
        shape.patch.set(edgecolor=edge, facecolor=face, linewidth=1.4, zorder=2, clip_on=False)
        self.ax.add_patch(shape.patch)
        if text:
            self.text(shape.x, shape.y, text, **style)
        return shape

    def _add_arrow(self, color: str, **style: Any) -> None:
        style = {"arrowstyle": "-|>", "mutation_scale": 12, "linewidth": 1.2, "zorder": 3, **style}
        self.ax.add_patch(FancyArrowPatch(color=color, clip_on=False, **style))


def backup_row(chains: Mapping[str, str]) -> None:
    """Draw up to four named backup diagrams side by side, each spelled as for `Diagram.backup`."""
    spacing = 0.53
    height = 1 + spacing * (max(map(len, chains.values())) - 1)
    d = Diagram(height)
    for i, (name, steps) in enumerate(chains.items()):
        d.text(1.4 + 2.4 * i, height - 0.25, name)
        d.backup(1.4 + 2.4 * i, height - 0.7, steps, spacing=spacing)
