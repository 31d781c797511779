"""Tables and source listings, as Markdown."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any


@dataclass(frozen=True)
class Markdown:
    """Text that a notebook renders when it is the last value in a cell."""

    text: str

    def _repr_markdown_(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text


def table(
    rows: Iterable[Iterable[Any]], *, header: Sequence[str], digits: int | Sequence[int] = 3
) -> Markdown:
    """Make a small table. Columns of numbers are aligned to the right.

    Parameters
    ----------
    rows : iterable of iterables
        The cells: numbers, or Markdown with ``$maths$``.
    header : sequence of str
        The name of each column.
    digits : int or sequence of int
        Decimal places, for the whole table or for each column. Integers get none.

    Examples
    --------
    >>> table([["TD(0)", 0.11674]], header=["Method", "Error"])
    | Method | Error |
    | :-- | --: |
    | TD(0) | 0.117 |
    """
    cells = [list(row) for row in rows]
    places = list(digits) if isinstance(digits, Iterable) else [digits] * len(header)
    if len(places) != len(header) or any(len(row) != len(header) for row in cells):
        raise ValueError(f"rows and digits must have one entry for each of {len(header)} columns")
    numeric = [any(isinstance(row[i], Real) for row in cells) for i in range(len(header))]
    lines = [
        [_cell(name, 0) for name in header],
        ["--:" if right else ":--" for right in numeric],
        *(list(map(_cell, row, places)) for row in cells),
    ]
    return Markdown("\n".join(f"| {' | '.join(line)} |" for line in lines))


def listing(*objects: Any, docstrings: bool = True) -> Markdown:
    """Show the source of functions, methods, properties or classes: the very code that runs.

    Signatures and local variables are shown without their type annotations, and with
    ``docstrings=False`` docstrings are left out too.
    """
    code = "\n\n\n".join(_source(thing, docstrings) for thing in objects)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return Markdown(f"{fence}python\n{code}\n{fence}")


def _cell(value: Any, digits: int) -> str:
    if isinstance(value, Real) and not isinstance(value, bool):
        text = f"{value:,}" if isinstance(value, Integral) else f"{float(value):z,.{digits}f}"
        return text.replace("-", "−")
    return " ".join(str(value).split()).replace("|", r"\|")


def _source(thing: Any, docstrings: bool) -> str:
    function = getattr(thing, "fget", getattr(thing, "py_func", thing))  # a property, a kernel
    source = textwrap.dedent(inspect.getsource(function)).rstrip()
    return _without_annotations(source if docstrings else _without_docstrings(source))


def _without_annotations(source: str) -> str:
    lines = source.splitlines()
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for local in (node for function in functions for node in ast.walk(function)):
        if isinstance(local, ast.AnnAssign) and local.value:
            hint = f": {ast.get_source_segment(source, local.annotation)} ="
            lines[local.lineno - 1] = lines[local.lineno - 1].replace(hint, " =", 1)
    for node in sorted(functions, key=lambda node: -node.lineno):
        if node.returns is None:
            continue
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        signature = f"{' ' * node.col_offset}def {node.name}({ast.unparse(node.args)}):"
        lines[node.lineno - 1 : node.returns.end_lineno] = [signature]
    return "\n".join(lines)


def _without_docstrings(source: str) -> str:
    lines = source.splitlines()
    dropped: set[int] = set()
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            continue
        if ast.get_docstring(node) and len(node.body) > 1:
            docstring = node.body[0]
            end = docstring.end_lineno or docstring.lineno
            dropped.update(range(docstring.lineno - 1, end + (not lines[end].strip())))
    return "\n".join(line for number, line in enumerate(lines) if number not in dropped)
