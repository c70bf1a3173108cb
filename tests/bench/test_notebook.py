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

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    shown = [output.data for output in outputs if "data" in output]
    pages = [data["text/html"] for data in shown if "text/html" in data]
    assert sum("image/png" in data for data in shown) == 4
    assert len(pages) == 2
    assert pages[0].startswith('<img src="data:image/gif;base64,R0lGOD')
    assert pages[1].startswith("<progress")
    for claim in "with 3 neurons on", "and 0 after", "outputs [1. 2.] hidden [-1.  2.]":
        assert claim in printed
    assert "error: 2.500 before the step, 0." in printed
