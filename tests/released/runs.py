"""Tiny runs, stopped after step 3 with a checkpoint of step 2, as released commits wrote them.

runs.tar.xz has a folder for each commit, made with that commit's jaxir on the path:

    python tests/released/runs.py FOLDER NAME...
"""

import sys
from contextlib import suppress

from jaxir.experiments.config import load_experiment
from jaxir.experiments.train import train

SHORT = ["train.steps=4", "train.checkpoint_every=2", "train.log_every=1", "optimizer.name=adam"]
NETWORKS = [
    f"model.{name}={{width: 4, depth: 1, head_hidden: 4}}" for name in ("prosecution", "defendant")
]
IMAGES = ["data.root=synthetic", "data.split=trainval", "model.view.size=8", "train.batch_size=4"]
VIDEO = ["data.source=synthetic", "data.target=synthetic", "data.val=null", "data.clips.count=4"]
VIDEO += ["model.window.size=16", "model.features={hidden: 2, channels: 2}", "train.batch_size=4"]
RUNS = {
    "court": [
        "courtnet_synthetic",
        *SHORT,
        *NETWORKS,
        *IMAGES,
        "model.jury={channels: [1], hidden: [2]}",
    ],
    "trial": [
        "courtnet_trial",
        *SHORT,
        *NETWORKS,
        *IMAGES,
        "model.defendant.box_head=true",
        "model.trial={region: 20, jury_channels: [2, 2, 2], jury_features: 2}",
        "loss.jury_multiple=2",
        "data.rounds={steps: 3, scenes: 4}",
    ],
    "ucdt": ["ucdt_synthetic", *SHORT, *VIDEO],
    "pursuit": ["ucdt", *SHORT, *VIDEO],
}


def stop(step, entry):
    if step == 3:
        raise KeyboardInterrupt


if __name__ == "__main__":
    for name in sys.argv[2:]:
        config, *changes = RUNS[name]
        with suppress(KeyboardInterrupt):
            train(load_experiment(config, [*changes, f"workdir={sys.argv[1]}/{name}"]), stop)
