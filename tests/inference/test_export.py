import re
import subprocess
import sys
from functools import partial

import jax
import numpy as np
import pytest

from jaxir import Detector, Tracker
from jaxir.courtnet.model import initialize
from jaxir.data.synthetic import synthetic_scene
from jaxir.data.synthetic.video import moving_scene
from jaxir.inference.export import export_detector, export_tracker
from jaxir.training.optimizer import make_optimizer
from jaxir.training.step import initial_state, make_step
from jaxir.ucdt import tracking
from tests.helpers import (
    BOX_TOLERANCE,
    TINY_COURT,
    TINY_PURSUIT,
    TINY_TRIAL,
    TINY_UCDT,
    experiment,
    frames_of,
    random_variables,
    small_court,
)

SCENE = moving_scene(3, 12)
FRAMES = np.stack(frames_of(SCENE.recording()))
ALONE = """
import sys
sys.modules.update(jaxir=None, flax=None, cv2=None)
import pathlib, jax, numpy as np
detect, init, update = (
    jax.export.deserialize(bytearray(pathlib.Path(f"{name}.jaxexport").read_bytes())).call
    for name in ("detector", "tracker_init", "tracker_update")
)
given, followed = np.load("given.npz"), []
state = init(given["frames"][0], given["box"])
for frame in given["frames"][1:]:
    state, result = update(state, frame)
    followed.append([*result["box"], result["lost"]])
np.savez("found.npz", followed=followed, **detect(given["image"]))
"""


def assert_fit_for_accelerators(program):
    assert {"cuda", "tpu"} <= set(program.platforms)
    assert "f64>" not in program.mlir_module()  # which complex128 is also made of


def like(array):
    return jax.ShapeDtypeStruct(array.shape, array.dtype)


def test_a_process_without_jaxir_gets_the_same_results(tmp_path, jaxir):
    image = synthetic_scene(5, FRAMES[0].shape, targets=3).image
    image, frames = (a.astype(np.uint16) * 3 + 7000 for a in (image, FRAMES))
    image[4, 4], frames[5:7] = 0, 7000
    np.savez(tmp_path / "given.npz", image=image, frames=frames, box=np.float32(SCENE.boxes[0]))
    jaxir("export", "--size", "160x128", "--dtype", "uint16", "--out", tmp_path)
    subprocess.run([sys.executable, "-c", ALONE], cwd=tmp_path, check=True)

    found, expected = np.load(tmp_path / "found.npz"), Detector.load()(image)
    assert found["count"] == len(expected) > 1
    np.testing.assert_allclose(found["probability"], expected.probability, atol=1e-3)
    for name in ("boxes", "centers", "scores"):
        np.testing.assert_allclose(found[name][: len(expected)], getattr(expected, name), atol=1e-3)
    followed = [[*r.box, r.lost] for r in Tracker.load().track(frames, SCENE.boxes[0])][1:]
    assert sum(row[4] for row in followed) == 2
    np.testing.assert_allclose(found["followed"], followed, atol=BOX_TOLERANCE)
    for path in tmp_path.glob("*.jaxexport"):
        assert_fit_for_accelerators(jax.export.deserialize(bytearray(path.read_bytes())))


@pytest.mark.parametrize(("mode", "gap"), [("resize", np.nan), ("tiles", -9999)])
def test_the_papers_procedure_exports_too(mode, gap):
    config = small_court(view={"size": 8, "channels": 1, "mode": mode, "contrast_window": 9})
    detector = Detector(config, random_variables(partial(initialize, config)), black_hot=True)
    image = 280 + np.dstack([synthetic_scene(1, (21, 30)).image / np.float32(20)] * 3)
    image[0, 5] = gap
    (program,) = export_detector(detector, like(image)).values()
    assert_fit_for_accelerators(program)
    np.testing.assert_allclose(
        program.call(image)["probability"], detector.probability(image), atol=2e-3
    )


def test_the_papers_tracker_exports_too():
    tracker, frames = (
        Tracker.load("ucdt-paper", {"window": {"size": 48}}),
        FRAMES[:3] + np.uint16(900),
    )
    init, update = export_tracker(tracker, like(frames[0])).values()
    assert_fit_for_accelerators(init)
    assert_fit_for_accelerators(update)
    _, result = update.call(init.call(frames[0], np.float32(SCENE.boxes[0])), frames[2])
    expected = list(tracker.track(frames[::2], SCENE.boxes[0]))[1]
    np.testing.assert_allclose(result["box"], expected.box, atol=0.01)


MAE = ["--config", "courtnet_mae", "data.root=synthetic", "mae.decoder.depth=1"]


@pytest.mark.parametrize(
    "words",
    [TINY_COURT, [*TINY_TRIAL, "optimizer.name=muon"], MAE, TINY_UCDT, TINY_PURSUIT],
    ids=["court", "trial", "mae", "ucdt", "pursuit"],
)
@pytest.mark.slow
def test_every_training_step_lowers_for_accelerators(words, tmp_path):
    run = experiment(words, f"workdir={tmp_path}", "train.precision=bfloat16")
    recipe, optimizer = run.recipe(), make_optimizer(run.optimizer, 10)
    variables = random_variables(recipe.initialize)
    with recipe.open_batches() as batches:
        batch = jax.tree.map(lambda x: x[None], next(batches(0, lambda: variables)))
    state = jax.eval_shape(partial(initial_state, optimizer=optimizer), variables)
    step = make_step(recipe.objective, optimizer, 0)
    assert_fit_for_accelerators(jax.export.export(step, platforms=("cuda", "tpu"))(state, batch))
    exact = experiment(words, "train.precision=float32").recipe().objective
    gradient = jax.grad(lambda *given: exact(*given, jax.random.key(0)).loss)
    assert_float32_on_a_tpu(gradient, variables, jax.tree.map(lambda x: x[0], batch))


def assert_float32_on_a_tpu(function, *arguments):
    """Unless a product says otherwise, a TPU rounds its inputs to bfloat16."""
    program = jax.export.export(jax.jit(function), platforms=["tpu"])(*arguments).mlir_module()
    products = re.findall(r"stablehlo\.(?:dot_general|convolution).*", program)
    assert products
    assert not [line for line in products if "HIGHEST" not in line]


def test_inference_is_float32_on_a_tpu():
    assert_float32_on_a_tpu(Detector.load("courtnet-halmstad"), FRAMES[0, :40, :50])
    for tracker in map(Tracker.load, ("ucdt", "ucdt-paper")):
        model = tracker.config, tracker.params
        state = jax.eval_shape(partial(tracking.init, *model), FRAMES[0], SCENE.boxes[0])
        assert_float32_on_a_tpu(partial(tracking.update, *model), state, FRAMES[0])
