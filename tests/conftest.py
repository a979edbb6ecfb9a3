import os
from collections import Counter
from pathlib import Path

import jax
import pytest
from hypothesis import settings

from jaxir.cli import main
from tests.helpers import TINY_COURT, TINY_TRIAL

# Workers, and the commands that they start, share one GPU.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Files with whole workflows go first, so that no worker is left with one at the end."""
    slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: -slow[item.path])


@pytest.fixture(scope="session", autouse=True)
def _private_compilation_cache(tmp_path_factory):
    """Shared with the commands that tests start, and not with the user's own runs."""
    root = tmp_path_factory.getbasetemp()
    shared = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    os.environ["XDG_CACHE_HOME"] = os.environ.get("JAXIR_TEST_CACHE", str(shared / "cache"))
    # JAX is imported already, so the commands that run in this process come too late to set it.
    jax.config.update("jax_compilation_cache_dir", f"{os.environ['XDG_CACHE_HOME']}/jaxir/xla")
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


@pytest.fixture(scope="session")
def data():
    if "JAXIR_DATA" not in os.environ:
        pytest.skip("JAXIR_DATA does not name a folder of real data")
    return Path(os.environ["JAXIR_DATA"])


@pytest.fixture
def jaxir(capsys):
    """Runs a command that must succeed, and returns what it printed."""

    def run(*words):
        status, printed = main([str(word) for word in words]), capsys.readouterr()
        assert status == 0, printed.err
        return printed.out + printed.err

    return run


@pytest.fixture
def refused(capsys):
    """Runs a command that must fail, and returns its message."""

    def run(*words):
        status, printed = main([str(word) for word in words]), capsys.readouterr()
        assert status == 1
        assert printed.err.splitlines()[-1].startswith("error: ")
        return printed.err

    return run


@pytest.fixture(scope="session")
def court_run(tmp_path_factory):
    """A tiny CourtNet, trained on synthetic scenes."""
    workdir = tmp_path_factory.mktemp("court") / "run"
    assert main(["train", *TINY_COURT, f"workdir={workdir}"]) == 0
    return workdir


@pytest.fixture(scope="session")
def trial_run(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("trial") / "run"
    assert main(["train", *TINY_TRIAL, f"workdir={workdir}"]) == 0
    return workdir
