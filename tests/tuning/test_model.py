import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import nnopt
from nnopt.learners.mlp import MLP
from nnopt.tuning.model import SHIPPED_FOLDER, Model

VERSION_1 = Path(__file__).with_name("model-version-1.json")


def test_a_saved_model_computes_the_same(tmp_path):
    net, rows = MLP.random((3, 5, 2), "tanh", "logistic", seed=0), np.eye(3)
    Model({"mine": net}).save(tmp_path / "model.json")
    assert np.array_equal(
        Model.load(tmp_path / "model.json")["mine"].predict(rows), net.predict(rows)
    )


def test_a_file_of_version_1_still_opens_and_steers_a_solve():
    """Never regenerate this file: it stands for those that users keep."""
    model = Model.load(VERSION_1)
    assert model["example"].predict([[1.0, 2.0]]).tolist() == [[5.5]]
    result = nnopt.solve(nnopt.instance("uniform50"), "hopfield-tank", model=VERSION_1, effort=0.25)
    # Its proposer wants the least reach.
    assert result.stages[1].details["settings"].reach < 0.012


def test_missing_parts_are_the_shipped_ones():
    model = Model({"mine": MLP([[[1.0]]])})
    for path in SHIPPED_FOLDER.glob("*.json"):
        assert model[path.stem] is Model.shipped()[path.stem]
    with pytest.raises(KeyError):
        model["../weights/position-proposer"]


def test_another_layout_is_no_damage(tmp_path):
    text = json.dumps(json.loads(VERSION_1.read_text()), indent=2, sort_keys=True)
    (tmp_path / "model.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert Model.load(tmp_path / "model.json").parts.keys() == Model.load(VERSION_1).parts.keys()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: text.replace(b"0.5", b"0.6"), "checksum"),
        (lambda text: text.replace(b'"version": 1', b'"version": 2'), "version 2; upgrade"),
        (lambda text: b"[1, 2]", "not a model"),
        (lambda text: b"", "empty"),
        (lambda text: pickle.dumps({"parts": {}}), "not UTF-8"),
    ],
)
def test_damage_is_named(tmp_path, damage, cause):
    (tmp_path / "model.json").write_bytes(damage(VERSION_1.read_bytes()))
    with pytest.raises(nnopt.InputError, match=rf"model\.json: .*{cause}"):
        Model.load(tmp_path / "model.json")


@pytest.mark.parametrize("name", ["position-proposer", "edge-mlp", "edge-quick"])
def test_a_part_of_the_wrong_shape_is_refused(tmp_path, name):
    Model({name: MLP([[[1.0]]])}).save(tmp_path / "model.json")
    with pytest.raises(nnopt.InputError, match=f"'{name}' must have"):
        Model.load(tmp_path / "model.json")
