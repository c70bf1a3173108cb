import re
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "networks.ipynb"


def test_the_notebook_runs_and_shows_its_pictures_animation_and_progress(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    kernel = AsyncKernelManager(transport="ipc", ip="kernel")
    NotebookClient(notebook, kernel, timeout=300).execute(cleanup_kc=True)

    film, bar = (data["text/html"] for data in checked_pictures(notebook) if "text/html" in data)
    assert film.startswith('<img src="data:image/gif;base64,R0lGOD')
    assert bar.startswith("<progress")


def test_the_notebook_is_saved_with_its_outputs_and_stays_small():
    checked_pictures(nbformat.read(NOTEBOOK, as_version=4))
    assert NOTEBOOK.stat().st_size < 400_000


def checked_pictures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not any(output.get("name") == "stderr" for output in outputs)
    printed = "".join(output.get("text", "") for output in outputs)
    shown = [output.data for output in outputs if "data" in output]
    assert sum("image/png" in data for data in shown) == 7
    for claim in "with 3 neurons on", "and 0 after", "outputs [1. 2.] hidden [-1.  2.]":
        assert claim in printed
    assert "converged: True" in printed
    assert "XOR: [0 1 1 0]" in printed
    by_hand, traced = re.findall(r"deltas (?:by hand|traced): +(.+)", printed)
    assert by_hand == traced
    assert "error: 2.500 before the step, 0." in printed
    return shown
