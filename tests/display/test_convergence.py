import base64
import dataclasses
import re
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest

from vfa_book.display.convergence import convergence_table, weight_and_score
from vfa_book.experiments import Evidence, tables

KEY = "TD(0)", "linear"
CELL = tables.OFF_POLICY[KEY]


def evidence(verdict, series, scores=None):
    values = np.reshape(series, (1, -1, 1))
    return Evidence([verdict], 10 * np.arange(len(series)), values, np.zeros(1), scores, 1.0)


def small_plot(page):
    return ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]*)', page.html)[1]))


def heights(page):
    points = small_plot(page).find(".//{*}polyline").get("points").split()
    return [int(point.split(",")[1]) for point in points]


def test_a_cell_shows_the_evidence_whatever_its_mark_and_links_to_its_code():
    page = convergence_table("T", {KEY: CELL}, {KEY: evidence("settles", np.full(40, 0.25))})
    assert repr(page) == "T\nTD(0), linear: ✗ settles"
    assert "distance 0.25" in page.html
    assert page.html.count("not applicable") == 2
    anchor = re.search('href="#([^"]*)', page.html)[1]
    assert "prediction.td0(" in page.html.partition(f'id="{anchor}"')[2]
    assert len(set(heights(page))) == 1


@pytest.mark.filterwarnings("error")
def test_a_diverging_run_is_drawn_until_it_leaves_the_top():
    series = np.where(np.arange(40) < 30, 2.0 ** np.arange(40), np.nan)
    page = convergence_table("T", {KEY: CELL}, {KEY: evidence("diverges", series)})
    assert "by step 70" in page.html
    assert heights(page) == sorted(heights(page), reverse=True)
    assert heights(page)[-1] < 0 < heights(page)[-2]


def test_the_bar_is_filled_while_the_policy_is_optimal():
    found = evidence("chatters", np.zeros(40), scores=np.arange(40)[None] % 2)
    page = convergence_table("T", {KEY: CELL}, {KEY: found})
    assert "optimal 50%" in page.html
    assert small_plot(page).findall("{*}path")[-1].get("d").count("M") == 20


def test_text_stays_text_and_missing_evidence_is_named():
    cells = {KEY: dataclasses.replace(CELL, gist="<x>", conditions="<x>")}
    assert "<x>" not in convergence_table("<x>", cells, {KEY: evidence("settles", [1] * 40)}).html
    with pytest.raises(ValueError, match="evidence has no runs"):
        convergence_table("T", cells, {})


def test_the_score_is_drawn_beside_the_weight_and_only_for_control():
    path = np.array([-1.0, -0.5, 0.5, 1.0])
    found = evidence("settles", path, scores=np.array([[1.0, 1.0, 0.25, 0.25]]))
    weight_and_score(found, path[None], limit=1.2)
    weight, score = plt.gcf().axes
    assert weight.lines[0].get_xydata().tolist() == [[10, -0.5], [20, 0.5], [30, 1]]
    assert score.lines[0].get_ydata().tolist() == [1, 0.25, 0.25]
    with pytest.raises(ValueError, match="control method"):
        weight_and_score(evidence("settles", path), path[None], limit=1.2)
