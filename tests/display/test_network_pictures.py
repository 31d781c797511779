"""The pictures of chapters 9 and 11 show the numbers that they are given."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose

from vfa_book import display
from vfa_book.approximators import MLP
from vfa_book.display import networks, pixels


def test_the_tiny_network_is_labelled_with_its_own_forward_pass():
    net = MLP((2,), "relu").build(2, weights=[1, -1, 0.5, 1, 0, -2, 2, 3, 1])
    networks.tiny_network(net, [1, 4])
    labels = {text.get_text() for text in plt.gca().texts}
    assert {"$a_1 = 3$\n$h_1 = 3$", "$a_2 = 1$\n$h_2 = 1$", r"$\hat y = 10$"} <= labels


def test_the_line_on_an_error_map_lies_below_the_last_row_trained_on():
    networks.error_maps({"A": np.zeros((8, 8)), "B": np.ones((8, 8))}, trained_rows=3)
    for ax, error in zip(plt.gcf().axes[:2], (0, 1), strict=True):
        assert_allclose(ax.images[0].get_array(), error)
        assert_allclose(ax.lines[0].get_ydata(), 2.5)


def test_older_frames_are_fainter_and_never_hide_newer_ones():
    ax = display.figure()
    pixels.screen(ax, [[[255, 255, 0]], [[255, 0, 0]]])
    both, older, neither = ax.images[0].get_array()[0]
    assert both == 1 > older > neither == 0


def test_the_highest_learned_value_is_marked_even_where_it_is_wrong():
    pixels.screen_and_values(np.zeros((2, 8, 8)), learned=[0.1, -0.2, 0.3], true=[1, -1, -1])
    ax = plt.gcf().axes[1]
    marked = [to_hex(bar.get_facecolor()) == to_hex(display.BLUE) for bar in ax.patches]
    assert marked == [False, False, True]
    assert [line.get_ydata()[0] for line in ax.lines] == [1, -1, -1]


def test_errors_beyond_the_axis_are_counted_in_the_end_bars():
    pixels.error_histograms({"A": [-9, 0.01, 0.02, 9], "B": [0.0]})
    shares = plt.gca().patches[0].get_data().values
    assert (shares[0], shares[-1], shares.sum()) == (0.25, 0.25, 1)


def test_each_filter_has_a_column_with_its_slices_and_responses():
    kernels, responses = np.arange(36.0).reshape(2, 2, 3, 3), [[1, 2, 3], [4, 5, 6]]
    pixels.filters(kernels, responses)
    older, newer, bars = np.reshape(plt.gcf().axes, (3, 2))[:, 1]
    assert_allclose([older.images[0].get_array(), newer.images[0].get_array()], kernels[1])
    assert [bar.get_height() for bar in bars.patches] == responses[1]
