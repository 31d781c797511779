"""Each chapter from an empty compile cache, and then its playground's redraws."""

import json
import statistics
from pathlib import Path

import nbformat

from benchmarks.timing import duration, table
from vfa_book.publish.execute import kernel_for

ROOT = Path(__file__).parents[1]
LAST_LINEAR_CHAPTER = 8


def measure(path):
    """Wall seconds, peak bytes, and a (seconds, settings) for each redraw."""
    notebook = nbformat.read(path, as_version=4)
    with kernel_for(notebook, ROOT, cold=True) as (client, usage):
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
        usage.sample()
        cost = usage.wall_seconds, usage.peak_bytes
        thorough = int(path.name[:2]) <= LAST_LINEAR_CHAPTER
        source = f"import benchmarks.playground; benchmarks.playground.print_redraws({thorough})"
        notebook.cells.append(timing := nbformat.v4.new_code_cell(source))
        client.execute_cell(timing, len(notebook.cells) - 1)
    return *cost, json.loads(timing.outputs[-1].text)


def rows():
    total = 0
    for path in sorted(ROOT.glob("chapters/*.ipynb")):
        seconds, peak, redraws = measure(path)
        total += seconds
        times = [taken for taken, _ in redraws]
        typical, slowest = duration(statistics.median(times)), duration(max(times))
        yield str(int(path.name[:2])), duration(seconds), f"{peak / 1e9:.1f} GB", typical, slowest
    yield "All", duration(total), "", "", ""


def report():
    table("Chapters", ["Chapter", "Cold", "Memory", "Median redraw", "Slowest redraw"], rows())
