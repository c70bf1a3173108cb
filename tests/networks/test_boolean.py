import itertools

import pytest

from nnopt import BooleanNet, InputError

PAIRS = list(itertools.product((0, 1), repeat=2))


@pytest.mark.parametrize("table", list(itertools.product((0, 1), repeat=4)))
def test_every_function_of_two_inputs_has_one_stable_state_with_its_value(table):
    gate = BooleanNet(lambda a, b: table[2 * a + b], inputs=2)
    for (a, b), value in zip(PAIRS, table, strict=True):
        net = gate.network.clamp({0: a, 1: b})
        rests = itertools.product((0, 1), repeat=net.size - 2)
        assert [rest[-1] for rest in rests if net.is_stable((a, b, *rest))] == [value]
        assert gate(a, b) == value


def test_parity_of_five():
    parity = BooleanNet(lambda *bits: sum(bits) % 2, inputs=5)
    assert all(parity(*bits) == sum(bits) % 2 for bits in itertools.product((0, 1), repeat=5))
    with pytest.raises(InputError, match="5 inputs"):
        parity(1)
