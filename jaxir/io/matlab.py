"""MATLAB files. SciPy is imported late: it would add a tenth to the time of scoring text files."""

from io import BytesIO
from pathlib import Path
from typing import Any

from jaxir.errors import JaxirError
from jaxir.io.files import check_exists


def read_mat(path: Path) -> dict[str, Any]:
    """Structs become dicts, and cells lists."""
    from scipy.io import loadmat

    check_exists(path)
    try:
        return loadmat(path, simplify_cells=True)
    except Exception as error:  # SciPy's reader raises many kinds on a damaged file
        raise JaxirError(f"{path} is damaged, or was saved as -v7.3; save it with -v7") from error


def encode_mat(contents: dict[str, Any]) -> bytes:
    from scipy.io import savemat

    savemat(file := BytesIO(), contents)
    return file.getvalue()
