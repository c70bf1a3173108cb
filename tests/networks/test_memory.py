import numpy as np
import pytest

from nnopt import AssociativeMemory, HopfieldNet, InputError


def test_recall_needs_the_biases_that_stand_for_spins():
    rng = np.random.default_rng(0)
    with_biases = without = 0
    for seed in range(100):
        patterns = rng.integers(2, size=(8, 100))
        memory = AssociativeMemory(patterns)
        cue = patterns[0] ^ (rng.permutation(100) < 10)
        with_biases += (memory.recall(cue, seed) == patterns[0]).all()
        without += (
            HopfieldNet(memory.network.weights).settle(cue, seed).state == patterns[0]
        ).all()
    assert with_biases >= 95
    assert without <= 85


def test_images_of_spins_come_back_as_such_after_more_are_stored():
    images = np.random.default_rng(1).choice([-1, 1], (3, 8, 9))
    memory = AssociativeMemory(images[:1])
    memory.store(*images[1:])
    for image in images:
        cue = image.copy()
        cue[0] *= -1
        assert memory.recall(cue, seed=0).tolist() == image.tolist()


def test_patterns_of_another_shape_or_alphabet_are_refused():
    with pytest.raises(InputError, match="values -1 or 1"):
        AssociativeMemory([[1, 0, -1]])
    with pytest.raises(InputError, match="shape"):
        AssociativeMemory([[1, 0, 1]]).recall([1, 0])
    with pytest.raises(InputError, match="list of arrays"):
        AssociativeMemory([1, 0, 1])


@pytest.mark.parametrize("off", [-1, 0])
def test_energy_takes_the_patterns_as_they_were_stored(off):
    spins = np.random.default_rng(2).choice([-1, 1], (4, 6, 7))
    *stored, cue = np.maximum(spins, off)
    flat = spins.reshape(4, -1)
    weights = flat[:3].T @ flat[:3] - 3 * np.eye(42)
    memory = AssociativeMemory(stored)
    assert [memory.energy(one) for one in (*stored, cue)] == [-s @ weights @ s / 2 for s in flat]
    run = memory.settle(cue, seed=0)
    assert run.energies[[0, -1]].tolist() == [memory.energy(cue), memory.energy(run.state)]
