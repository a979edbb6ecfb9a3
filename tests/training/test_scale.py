"""Simulated devices, two hosts over loopback, and runs that are stopped or killed."""

import re
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from jaxir.experiments.train import train
from tests.helpers import (
    TINY_COURT,
    TINY_PURSUIT,
    TINY_TRIAL,
    TINY_UCDT,
    experiment,
    losses,
    on_cpu,
    stop_at,
    write_pairs,
)

SHORT = ["train.steps=4", "train.log_every=1", "train.checkpoint_every=2", "train.batch_size=16"]
RUNS = {
    "court": [*TINY_COURT, *SHORT, "data.split=trainval"],
    "ucdt": [*TINY_UCDT, *SHORT, "data.val=null", "optimizer.learning_rate=1e-3"],
    "trial": TINY_TRIAL,
    "pursuit": [*TINY_PURSUIT, "train.batch_size=8", "train.accumulate=2"],
}
ON_DEVICES = """
import contextlib
from tests.training.test_scale import *
from jaxir import JaxirError
with pytest.raises(JaxirError, match="batch_size=12 must be a multiple of 8: 8 device"):
    train(experiment(RUNS["court"], "train.batch_size=12"))
for name in ("court", "ucdt"):
    with contextlib.suppress(KeyboardInterrupt):
        train(experiment(RUNS[name], f"workdir={sys.argv[1]}/{name}"), stop_at(3))
"""
ON_HOSTS = """
import os
from tests.training.test_scale import *
train(experiment(RUNS["trial"], f"workdir={sys.argv[1]}/trial", sys.argv[2]))
def stop_the_second_host(step, entry):
    if step == 2 and "index: 1" in sys.argv[2]:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(1)
pursuit = experiment(RUNS["pursuit"], f"workdir={sys.argv[1]}/pursuit", sys.argv[2])
with pytest.raises(KeyboardInterrupt, match="is saved"):
    train(pursuit, stop_the_second_host)
"""
KILLED = """
import multiprocessing, pathlib
from tests.training.test_scale import *
workdir, random = pathlib.Path(sys.argv[1]), np.random.default_rng(0)
context, inside_a_save = multiprocessing.get_context("fork"), 0
for _ in range(20):
    going = context.Event()
    run = context.Process(
        target=train, args=(experiment(sys.argv[2:]), lambda step, entry: entry and going.set())
    )
    run.start()
    while not going.wait(0.1):
        assert run.is_alive(), "it did not resume"
    time.sleep(random.uniform(0, 0.25))
    run.kill()
    run.join()
    inside_a_save += any(not p.name.isdigit() for p in (workdir / "checkpoints").iterdir())
print(inside_a_save)
"""


def on_one_device(name, folder):
    train(experiment(RUNS[name], f"workdir={folder}"))
    return losses(folder)


@pytest.fixture
def endless(tmp_path):
    """A run that saves at every step, and is as quick to start as any can be."""
    return [
        *TINY_COURT, f"data.root={write_pairs(tmp_path / 'set', 4)}", "data.split=trainval",
        "model.prosecution=null", "train.batch_size=2", "train.steps=100000", "train.log_every=1",
        "train.checkpoint_every=1", f"workdir={tmp_path / 'run'}",
    ]  # fmt: skip


@pytest.mark.slow
def test_eight_devices_match_one_and_their_run_resumes_on_one(tmp_path):
    flags = f"--xla_dump_to={tmp_path / 'dump'} --xla_dump_hlo_module_re=jit_step"
    environment = on_cpu(JAX_NUM_CPU_DEVICES="8", XLA_FLAGS=flags)
    subprocess.run([sys.executable, "-c", ON_DEVICES, tmp_path], env=environment, check=True)
    for name in ("court", "ucdt"):
        assert len(losses(tmp_path / name)) == 3
        resumed = on_one_device(name, tmp_path / name)
        np.testing.assert_allclose(resumed, on_one_device(name, tmp_path / f"{name}_1"), rtol=1e-3)
    programs = [path.read_text() for path in tmp_path.glob("dump/*after_optimizations.txt")]
    (ucdt,) = (text for text in programs if " fft(" in text)
    assert "all-reduce" in ucdt
    assert "all-gather" not in ucdt


@pytest.mark.slow
def test_two_hosts_match_one_and_stop_together(tmp_path, trial_run):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    setting = "train.hosts={{coordinator: '{}', count: 2, index: {}}}"
    words = [sys.executable, "-c", ON_HOSTS, tmp_path]
    hosts = [
        subprocess.Popen([*words, setting.format(address, index)], env=on_cpu())
        for index in range(2)
    ]
    try:
        assert [host.wait(280) for host in hosts] == [0, 0]
    finally:
        for host in hosts:
            host.kill()
    np.testing.assert_allclose(losses(tmp_path / "trial"), losses(trial_run), rtol=1e-3)
    assert 2 < len(losses(tmp_path / "pursuit")) < 6
    resumed = on_one_device("pursuit", tmp_path / "pursuit")
    np.testing.assert_allclose(resumed, on_one_device("pursuit", tmp_path / "alone"), rtol=1e-3)


@pytest.mark.slow
def test_sigterm_saves_and_a_second_run_is_kept_out(endless, tmp_path, refused):
    words, log = ["train", *endless, "train.checkpoint_every=99999"], tmp_path / "run/log.jsonl"
    with (tmp_path / "said").open("w") as said:
        run = subprocess.Popen([sys.executable, "-m", "jaxir", *words], stderr=said)
    try:
        while not (log.exists() and log.stat().st_size) and run.poll() is None:
            time.sleep(0.05)
        assert "another run is using" in refused(*words)
    finally:
        run.send_signal(signal.SIGTERM)
    assert run.wait() == 130
    step = re.search(r"interrupted: step (\d+) is saved", (tmp_path / "said").read_text())[1]
    assert [path.name for path in (tmp_path / "run/checkpoints").iterdir()] == [step]
    assert len(losses(tmp_path / "run")) == int(step)


@pytest.mark.slow
def test_twenty_kills_lose_nothing(endless, tmp_path):
    command = [sys.executable, "-c", KILLED, tmp_path / "run", *endless]
    assert int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) >= 2
    killed = losses(tmp_path / "run")
    unbroken = experiment(endless, f"workdir={tmp_path / 'whole'}", "train.checkpoint_every=99999")
    with pytest.raises(KeyboardInterrupt):
        train(unbroken, stop_at(len(killed)))
    assert len(killed) >= 20
    assert killed == losses(tmp_path / "whole")
