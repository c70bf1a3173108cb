import numpy as np
import pytest

from nnopt import InputError, MultiFlop, encode
from nnopt.plotting.hopfield import plot_energy, plot_recall, plot_weights

NET = encode(MultiFlop(5, 2)).network


def test_the_pictures_show_the_nets_own_numbers():
    trajectory = NET.settle([1] * 5, seed=0)
    assert plot_energy(trajectory).lines[0].get_ydata().tolist() == [5, 0, -3, -4]
    assert plot_weights(NET).images[0].get_array().tolist() == NET.matrix().tolist()


def test_a_cue_stands_left_of_what_was_recalled(tmp_path):
    ax = plot_recall([[1, -1], [-1, -1]], [[1, -1], [-1, 1]])
    assert np.delete(ax.images[0].get_array(), 2, axis=1).tolist() == [[1, 0, 1, 0], [0, 0, 0, 1]]
    assert plot_recall([1], [0], ax=ax) is ax
    ax.figure.savefig(tmp_path / "recall.png")
    with pytest.raises(InputError, match="one shape"):
        plot_recall([1, 0], [1])
