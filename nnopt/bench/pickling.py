"""Pickling the user's own code by value, where pickle would keep only its name."""

import contextlib
import importlib.machinery
import site
import sys
import sysconfig
from collections.abc import Iterator
from types import ModuleType

import cloudpickle


def user_modules() -> list[ModuleType]:
    """Return the imported Python files that are neither installed nor part of nnopt."""
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    found = []
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and module.__name__ == name:
            file = vars(module).get("__file__") or ""
            is_ours = name.partition(".")[0] == "nnopt"
            if file.endswith(".py") and not file.startswith(installed) and not is_ours:
                found.append(module)
    return found


def worker_lacks(module: ModuleType, remote: bool) -> bool:
    """Return whether a worker, on this machine or a `remote` one, cannot import a user's module."""
    top = importlib.machinery.PathFinder.find_spec(module.__name__.partition(".")[0])
    if top is None or top.origin is None:
        return True
    return remote and top.origin == module.__file__


@contextlib.contextmanager
def by_value(modules: list[ModuleType]) -> Iterator[None]:
    """Within this context, cloudpickle includes the code and data of these modules."""
    already = cloudpickle.list_registry_pickle_by_value()
    added = [module for module in modules if module.__name__ not in already]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
