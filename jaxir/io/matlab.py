"""MATLAB files. SciPy is imported late: it would add a tenth to the time of scoring text files."""

from pathlib import Path
from typing import Any

from jaxir.errors import JaxirError
from jaxir.io.files import replacing
from jaxir.io.images import check_readable


def read_mat(path: Path) -> dict[str, Any]:
    """Structs become dicts, and cells lists."""
    from scipy.io import loadmat

    check_readable(path)
    try:
        return loadmat(path, simplify_cells=True)
    except Exception as error:  # SciPy's reader raises many kinds on a damaged file
        raise JaxirError(f"{path} is damaged, or was saved as -v7.3; save it with -v7") from error


def write_mat(path: Path, contents: dict[str, Any]) -> None:
    from scipy.io import savemat

    with replacing(path) as partial:
        savemat(partial, contents)
