"""Trained networks and chosen settings by name, and the file that holds them.

A part's name fixes the meaning of its inputs and outputs. Saved models must go on working, so a
part whose features change needs a new name. A part that no method reads is kept, and saved again.
"""

import functools
import hashlib
import json
import os
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from nnopt.errors import InputError
from nnopt.formats.atomic import write_text
from nnopt.formats.text import FilePath, read_text
from nnopt.learners.activations import ACTIVATIONS, Activation
from nnopt.learners.mlp import MLP
from nnopt.tuning.choices import CHOICES, defaults_of

SHIPPED_FOLDER = Path(__file__).with_name("weights")
_FORMAT = "nnopt model"
_VERSION = 1


class Model:
    """The networks and settings that `tune` makes and `solve(..., model=)` takes.

    Args:
        parts: the model's own networks, by name. For any other name it uses the shipped one.
        settings: for each search that was tuned, the values that differ from its defaults.

    Raises:
        InputError: if a setting is outside the range that `tune` tries.
    """

    def __init__(
        self,
        parts: Mapping[str, MLP] | None = None,
        settings: Mapping[str, Mapping[str, float]] | None = None,
    ) -> None:
        self.parts = dict(parts or {})
        self.settings = {part: dict(own) for part, own in (settings or {}).items()}
        for part, own in self.settings.items():
            for name, tried in CHOICES.get(part, {}).items():
                value, low, high = own.get(name, tried[0]), min(tried), max(tried)
                if not (isinstance(value, Real) and low <= float(value) <= high):
                    raise InputError(f"{name} of {part} must be from {low} to {high}: {value!r}")

    def __repr__(self) -> str:
        return f"<Model: {', '.join([*self.parts, *self.settings]) or 'the shipped parts'}>"

    def __getitem__(self, name: str) -> MLP:
        """Return the model's own part of this name, or else the shipped one, or raise KeyError."""
        part = self.parts.get(name) or _shipped_part(name)
        if part is None:
            raise KeyError(name)
        return part

    def settings_of(self, part: str) -> dict[str, float]:
        """Return every setting of a search: the model's own value, or else the default."""
        own = self.settings.get(part, {})
        return {name: own.get(name, usual) for name, usual in defaults_of(part).items()}

    @property
    def scores_small_tours(self) -> bool:
        """Whether `auto` runs the edge scorer at every size. It does with any model but one in
        which `tune` has settled the tour search, and found no use for that."""
        if "tour-search" not in self.settings or "edge-mlp" in self.parts:
            return True
        tuned, usual = self.settings_of("tour-search"), defaults_of("tour-search")
        return any(tuned[name] != usual[name] for name in ("pool", "scorer", "edge_net"))

    def updated(self, other: "Model") -> "Model":
        """Return a model with the parts and settings of both, `other`'s taking precedence."""
        return Model(self.parts | other.parts, self.settings | other.settings)

    @classmethod
    def shipped(cls) -> "Model":
        """Return the model that comes with the package. Each part is read on first use."""
        return cls()

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Return the model saved at `path`. Nothing in the file is ever executed.

        Raises:
            InputError: if the file is unreadable, no model, damaged, or from a later release.
        """
        model = cls(*_read(path))
        for name, part in model.parts.items():
            sizes = (_shipped_part(name) or part).sizes
            if (part.sizes[0], part.sizes[-1]) != (sizes[0], sizes[-1]):
                raise InputError(
                    f"the part {name!r} must have {sizes[0]} inputs and "
                    f"{sizes[-1]} outputs, not {part.sizes[0]} and {part.sizes[-1]}",
                    path,
                )
        return model

    def save(self, path: FilePath) -> None:
        """Write the model's own parts to `path` as JSON, with a format version and a checksum.

        Raises:
            InputError: if the file cannot be written, or a part has a custom activation.
        """
        parts = {name: _as_json(part) for name, part in self.parts.items()}
        content = {"format": _FORMAT, "version": _VERSION, "sha256": _checksum(parts)}
        if self.settings:  # With a checksum of their own, releases without settings open the file.
            content |= {"settings": self.settings, "settings_sha256": _checksum(self.settings)}
        write_text(path, json.dumps(content | {"parts": parts}, allow_nan=False) + "\n")

    def ship(self, folder: FilePath = SHIPPED_FOLDER) -> None:
        """Write each of the model's own parts to `folder`, as the shipped file of that name."""
        for name, part in self.parts.items():
            Model({name: part}).save(Path(folder, f"{name}.json"))
        _shipped_part.cache_clear()


def as_model(model: Any) -> Model:
    """Return a `Model` unchanged, the model saved at a path, or for None the shipped one."""
    if isinstance(model, str | os.PathLike):
        return Model.load(model)
    if model is not None and not isinstance(model, Model):
        raise InputError(f"model must be a Model or the path of one, not {type(model).__name__}")
    return model or Model.shipped()


@functools.cache
def _shipped_part(name: str) -> MLP | None:
    path = next((path for path in SHIPPED_FOLDER.glob("*.json") if path.stem == name), None)
    return None if path is None else _read(path)[0][name]


def _read(path: FilePath) -> tuple[dict[str, MLP], dict[str, dict[str, float]]]:
    """Return a file's parts and settings, after checking its format, version and checksums."""
    text = read_text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not a model, or it is damaged: {error}", path) from None
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise InputError("this is not a model; `nnopt tune` makes one", path)
    if (version := content.get("version")) != _VERSION:
        later = isinstance(version, int) and version > _VERSION
        cause = f"has format version {version}; upgrade nnopt" if later else "has no valid version"
        raise InputError(f"the model {cause}", path)
    if content.get("sha256") != _checksum(content.get("parts")):
        raise InputError("the model is damaged: its weights do not match their checksum", path)
    settings = content.get("settings")
    if content.get("settings_sha256") != (settings and _checksum(settings)):
        raise InputError("the model is damaged: its settings do not match their checksum", path)
    try:
        parts = {name: MLP(**part) for name, part in content["parts"].items()}
        return parts, Model(settings=settings).settings
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"the model is damaged: {error}", path) from None


def _as_json(net: MLP) -> dict[str, Any]:
    return {
        "activation": _activation_name(net.activations[0]),
        "output": _activation_name(net.activations[-1]),
        "weights": [np.asarray(layer, float).tolist() for layer in net.weights],
        "biases": [np.asarray(layer, float).tolist() for layer in net.biases],
    }


def _activation_name(activation: Activation) -> str:
    for name, known in ACTIVATIONS.items():
        if type(activation) is type(known):
            return name
    raise InputError(f"a saved network's activations must be among {', '.join(ACTIVATIONS)}")


def _checksum(parts: Any) -> str:
    """Hash the parsed content, so that another indentation or line end is not taken for damage."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
