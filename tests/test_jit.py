"""The kernel cache, tried on a small package of its own that borrows the two modules."""

import os
import shutil
import subprocess
import sys

import pytest

from nnopt.runtime import jit, kernel_cache

HELPER = "from nnopt.runtime.jit import inline\n\n@inline\ndef factor():\n    return {}\n"
BETWEEN = "from nnopt.runtime import helper\n\nfactor = helper.factor\n"
KERNEL = """
from nnopt.between import factor
from nnopt.runtime.jit import kernel

@kernel
def scaled(x):
    return factor() * x
"""
PROGRAM = """
import time
from nnopt.runtime.jit import compile_clock, on_first_compile
from nnopt.kernel import scaled

began = time.perf_counter()
with on_first_compile(lambda: print("compiling")):
    print(scaled(10), scaled(0.25))
assert 0 < compile_clock.seconds < time.perf_counter() - began and not compile_clock.running
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "nnopt"
    (folder / "runtime").mkdir(parents=True)
    for module in jit, kernel_cache:
        shutil.copy(module.__file__, folder / "runtime")
    modules = {
        "__init__": "",
        "runtime/helper": HELPER.format(2),
        "between": BETWEEN,
        "kernel": KERNEL,
    }
    for name, source in modules.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(package, prelude="", **variables):
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    line = [sys.executable, "-B", "-c", prelude + PROGRAM]
    printed = subprocess.check_output(
        line, cwd=package.parent, env=inherited | variables, stderr=subprocess.STDOUT
    )
    return printed.decode().split()


def test_the_cache_serves_until_a_helper_in_another_file_changes(package):
    assert run(package) == ["compiling", "20", "0.5"]
    assert run(package) == ["20", "0.5"]
    (package / "runtime" / "helper.py").write_text(HELPER.format(3))
    assert run(package) == ["compiling", "30", "0.75"]


def test_checked_kernels_are_not_taken_from_unchecked_ones(package):
    run(package)
    assert run(package, NUMBA_BOUNDSCHECK="1") == ["compiling", "20", "0.5"]


def test_a_file_that_another_process_wrote_for_other_types_is_not_used(package):
    run(package)
    for_integers, for_floats = sorted(package.glob("**/*.nbc"))
    shutil.copy(for_integers, for_floats)
    assert run(package) == ["compiling", "20", "0.5"]


def test_an_empty_or_cut_off_file_is_compiled_again_and_replaced(package):
    run(package)
    for share in 0, 0.5:
        for file in package.glob("**/*.nbc"):
            os.truncate(file, int(share * file.stat().st_size))
        assert run(package) == ["compiling", "20", "0.5"]
    assert run(package) == ["20", "0.5"]


def test_a_method_that_numba_renames_costs_only_the_cache(package):
    run(package)
    renamed = "from numba.core.compiler import CompileResult\ndel CompileResult._rebuild\n"
    assert run(package, renamed) == ["compiling", "20", "0.5"]


def read_only(folder):
    """Return code after which nothing can be written in a folder, even by root."""
    return f"""
import sys
def refuse(event, about):
    writes = event == "os.mkdir" or (event == "open" and about[2] & 3)
    if writes and str(about[0]).startswith({str(folder)!r}):
        raise PermissionError(about[0])
sys.addaudithook(refuse)
"""


@pytest.mark.parametrize("variable", ["NUMBA_CACHE_DIR", "UNUSED"], ids=["chosen", "package"])
def test_a_read_only_cache_serves(package, tmp_path, variable):
    places = {variable: str(tmp_path / "kernels"), "XDG_CACHE_HOME": str(tmp_path / "user")}
    assert run(package, **places) == ["compiling", "20", "0.5"]
    assert run(package, read_only(tmp_path), **places) == ["20", "0.5"]


def test_another_processor_compiles_into_the_first_writable_place(package, tmp_path):
    run(package)
    built = sorted(package.glob("**/*.nbc"))
    other = {"NUMBA_CPU_NAME": "generic", "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert run(package, read_only(package), **other) == ["compiling", "20", "0.5"]
    assert run(package, read_only(package), **other) == ["20", "0.5"]
    assert sorted(package.glob("**/*.nbc")) == built
