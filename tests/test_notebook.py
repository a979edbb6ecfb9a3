import nbformat
import pytest
from nbclient import NotebookClient


@pytest.mark.slow
def test_the_notebook_runs_at_small_size(tmp_path):
    notebook = nbformat.read("notebooks/jaxir.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert any("image/png" in output for output in shown)
    assert sum("<iframe" in output.get("text/html", "") for output in shown) == 2
    assert len(list(tmp_path.glob("runs/*/weights.safetensors"))) == 2
