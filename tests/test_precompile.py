"""`pytest --precompiled` also checks the workloads against what all the other tests need."""

import subprocess
import sys

import pytest

import nnopt
from nnopt import precompiling as precompile
from nnopt.runtime import kernel_cache
from nnopt.runtime.jit import kernel

AFTERWARDS = """
import importlib, pkgutil, nnopt
from nnopt.runtime.jit import on_first_compile
from nnopt.runtime.kernel_cache import KernelCache

with on_first_compile(lambda: print("compiling")):
    nnopt.precompile(workers=0)
for found in pkgutil.walk_packages(nnopt.__path__, "nnopt."):
    if not found.name.endswith("__main__"):
        for name, value in vars(importlib.import_module(found.name)).items():
            is_kernel = isinstance(getattr(value, "_cache", None), KernelCache)
            if is_kernel and not value.signatures and "inline" not in value.targetoptions:
                print("never called:", found.name, name)
"""


def test_the_workloads_reach_every_kernel_and_a_new_process_compiles_none():
    subprocess.run([sys.executable, "-m", "nnopt", "compile"], check=True)
    assert subprocess.check_output([sys.executable, "-c", AFTERWARDS], text=True) == ""


def test_without_any_cache_folder_it_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "cache_folders", lambda: ((tmp_path,), None))
    with pytest.raises(nnopt.InputError, match="set NUMBA_CACHE_DIR"):
        nnopt.precompile()


def test_a_kernel_that_cannot_be_saved_is_an_error(tmp_path, monkeypatch):
    (blocked := tmp_path / "file").touch()
    monkeypatch.setattr(kernel_cache, "cache_folders", lambda: ((blocked,), blocked))
    monkeypatch.setattr(precompile, "WORKLOADS", [lambda solve: kernel(lambda x: x + 1)(1)])
    with pytest.raises(nnopt.InputError, match="could not be saved"):
        nnopt.precompile(workers=0)
