import types

import numpy as np
import pytest

from vfa_book import display


class Sample:
    """A class."""

    def double(self, x):
        """Twice.

        At length.
        """

        return 2 * x  # kept

    @property
    def abstract(self):
        """Only ```this```."""


def test_a_method_is_listed_without_its_indent_or_docstring():
    expected = "```python\ndef double(self, x):\n    return 2 * x  # kept\n```"
    assert display.listing(Sample.double, docstrings=False)._repr_markdown_() == expected
    kernel = types.SimpleNamespace(py_func=Sample.double)
    assert display.listing(kernel, docstrings=False).text == expected
    assert "At length." in display.listing(Sample().double).text


def test_a_class_is_still_valid_python_without_its_docstrings():
    fence, *code, _ = display.listing(Sample, docstrings=False).text.splitlines()
    namespace = {}
    exec("\n".join(code), namespace)
    assert fence == "````python"  # longer than the backticks inside
    assert namespace["Sample"]().double(4) == 8
    assert namespace["Sample"].__doc__ is None


def test_a_table_rounds_numbers_and_keeps_bars_inside_their_cell():
    rows = [["|S|", np.int64(12000), np.float32(-0.126)], ["b", 3, -1e-9]]
    assert display.table(rows, header="xyz", digits=2).text.splitlines() == [
        "| x | y | z |",
        "| :-- | --: | --: |",
        r"| \|S\| | 12,000 | −0.13 |",
        "| b | 3 | 0.00 |",
    ]


def test_a_ragged_table_is_refused():
    with pytest.raises(ValueError, match="rows"):
        display.table([[1, 2], [3]], header=["a", "b"])


def test_a_signature_is_listed_without_its_annotations():
    def scale(
        x: float,
        factor: int = 2,
    ) -> float:
        # first
        return factor * x

    listed = display.listing(scale).text.splitlines()[1:-1]
    assert listed == ["def scale(x, factor=2):", "    # first", "    return factor * x"]


def test_a_local_variable_is_listed_without_its_annotation():
    def count(items: list) -> int:
        total: int = len(items)
        return total

    assert display.listing(count).text.splitlines()[2] == "    total = len(items)"
