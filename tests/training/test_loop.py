import chex
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from jaxir.errors import JaxirError
from jaxir.numerics.objective import Outcome
from jaxir.training.log import read_log
from jaxir.training.loop import Job, TrainConfig, Validation, run_loop
from jaxir.training.optimizer import OptimizerConfig, make_schedule
from jaxir.training.step import initial_state, make_step
from tests.helpers import normal

SGD = optax.sgd(0.1)


def pull_towards_the_batch(variables, batch, key):
    return Outcome(jnp.mean((variables["params"]["w"] - batch) ** 2), {}, {})


def fresh():
    return initial_state({"params": {"w": jnp.zeros(())}}, SGD)


def train(workdir, values, scores=None):
    """One step on each value, and the steps whose weights were published."""
    published, remaining = [], iter(scores or [])
    job = Job(
        fresh(),
        make_step(pull_towards_the_batch, SGD, 0),
        lambda start, _: (np.full(2, value, np.float32) for value in values[start:]),
        (lambda _: Validation(next(remaining), {})) if scores else None,
        lambda _, notes: published.append(notes["step"]),
    )
    config = TrainConfig(steps=len(values), batch_size=2, validate_every=2, checkpoint_every=2)
    run_loop(job, config, workdir, lambda *_: None)
    return published


def saved_steps(workdir):
    return sorted(
        int(path.name) for path in (workdir / "checkpoints").iterdir() if path.name.isdigit()
    )


def test_the_latest_and_the_best_are_kept_across_a_resume(tmp_path):
    assert train(tmp_path, [1] * 6, scores=[0.1, 0.7, 0.3]) == [2, 4]
    assert saved_steps(tmp_path) == [4, 6]
    assert train(tmp_path, [1] * 9, scores=[0.5, 0.6]) == []
    assert saved_steps(tmp_path) == [4, 9]
    assert [entry["step"] for entry in read_log(tmp_path / "log.jsonl")] == [2, 4, 6, 8, 9]


@pytest.mark.parametrize("bad_step", [3, 4])
def test_a_non_finite_loss_stops_and_keeps_the_last_good_checkpoint(tmp_path, bad_step):
    values = [np.nan if step == bad_step else 1 for step in range(1, 9)]
    with pytest.raises(
        JaxirError, match=f"not finite at step {bad_step}; the checkpoint of step 2"
    ):
        train(tmp_path, values)
    assert saved_steps(tmp_path) == [2]


def test_a_damaged_checkpoint_is_named(tmp_path):
    train(tmp_path, [1] * 2)
    for path in (tmp_path / "checkpoints/2").rglob("*.ocdbt"):
        path.write_bytes(b"")
    with pytest.raises(JaxirError, match="checkpoints/2 is damaged"):
        train(tmp_path, [1] * 4)


def test_accumulation_equals_one_large_batch_and_the_state_is_donated():
    step, batch, before = make_step(pull_towards_the_batch, SGD, 0), normal(8), fresh()
    whole = step(before, batch.reshape(1, 8))
    assert before.variables["params"]["w"].is_deleted()
    assert whole[0].variables["params"]["w"] == pytest.approx(0.2 * batch.mean())
    chex.assert_trees_all_close(whole, step(fresh(), batch.reshape(4, 2)), rtol=1e-5)


def test_both_papers_schedules():
    court = make_schedule(
        OptimizerConfig(learning_rate=2.5e-5, initial_rate=1e-7, warmup_steps=200), 533
    )
    np.testing.assert_allclose([court(0), court(100), court(500)], [1e-7, 1.255e-5, 2.5e-5], 1e-4)
    ucdt = make_schedule(
        OptimizerConfig(learning_rate=1e-2, decay="exponential", final_rate=1e-5), 31
    )
    np.testing.assert_allclose([ucdt(0), ucdt(10), ucdt(30)], [1e-2, 1e-3, 1e-5], 1e-4)
