"""What training buys UCDT: random features, source only, cross-domain, and UDT's weights.

The paper preset with 48 px windows and short runs, scored on the first 100 frames of each
validation sequence. Finished runs are kept in --out and not repeated.
"""

from argparse import ArgumentParser
from pathlib import Path

import jax
import numpy as np

from jaxir.data.datasets.sequences import open_sequences
from jaxir.experiments.config import load_experiment
from jaxir.experiments.converting import convert
from jaxir.experiments.experiment import data_path
from jaxir.experiments.tracking import UcdtExperiment
from jaxir.experiments.train import train
from jaxir.numerics.objective import Variables
from jaxir.storage.weights import load_weights
from jaxir.ucdt.model import initialize, with_ridges

SEEDS = (0, 1, 2)
GAINS = (0.1, 1, 10)
SHORT = [
    "model.window.size=48", "model.tracking.ridge=0.01", "data.clips.count=256",
    "data.val_frames=100", "train.steps=120", "train.batch_size=16",
]  # fmt: skip


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--udt", type=Path, required=True, help="UDT_Unsupervised.mat")
    parser.add_argument("--out", type=Path, default=Path("runs/ucdt_study"))
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    arguments = parser.parse_args()

    def experiment(*changes: str) -> UcdtExperiment:
        loaded = load_experiment("ucdt_paper", [*SHORT, *arguments.overrides, *changes])
        assert isinstance(loaded, UcdtExperiment)
        return loaded

    base = experiment()
    sequences = open_sequences(data_path("data.val", base.data.val))

    def success(variables: Variables) -> float:
        same_settings = with_ridges(variables["params"]["features"], base.model)
        return 100 * base.validate_on(sequences, same_settings).score

    def report(name: str, values: list[float]) -> None:
        each = ", ".join(f"{value:.1f}" for value in values)
        print(f"| {name} | {np.mean(values):.1f} | {each} |", flush=True)

    def untrained(gain: float, seed: int) -> float:
        config = experiment(f"model.features.initial_gain={gain}").model
        return success(initialize(config, jax.random.key(seed, impl="rbg")))

    def trained(cross_domain: bool, seed: int) -> float:
        workdir = arguments.out / f"cross_domain_{cross_domain}_seed_{seed}"
        changes = [f"model.cross_domain={cross_domain}", f"seed={seed}", f"workdir={workdir}"]
        return success(load_weights(train(experiment("data.val=null", *changes)), "ucdt").variables)

    print("| features | success | by seed |\n|---|---|---|")
    report("UDT's weights", [success(convert([arguments.udt]).variables)])
    first_seed = {gain: untrained(gain, SEEDS[0]) for gain in GAINS}
    best = max(GAINS, key=first_seed.__getitem__)
    for gain in GAINS:
        others = [untrained(gain, seed) for seed in SEEDS[1:]] if gain == best else []
        report(f"random, gain {gain}", [first_seed[gain], *others])
    for name, cross_domain in (("cross-domain", True), ("source only", False)):
        report(name, [trained(cross_domain, seed) for seed in SEEDS])


if __name__ == "__main__":
    main()
