"""The CourtNet paper's Figs. 6, 9 and 10, for any weights."""

from collections.abc import Mapping

import numpy as np

from jaxir.evaluation.report.plots import color, new_figure, render
from jaxir.imaging.drawing import to_display


def draw_hearing(
    image: np.ndarray, masks: Mapping[str, np.ndarray], attention: np.ndarray | None
) -> bytes:
    """A PNG. `masks` are probability maps by title."""
    aspect = float(np.clip(image.shape[0] / image.shape[1], 0.3, 2))
    with new_figure(13, 2 * (3.8 * aspect + 0.5), layout="constrained") as figure:

        def panel(number: int, title: str, values: np.ndarray, **style: object) -> None:
            axes = figure.add_subplot(2, 3, number, title=title, xticks=[], yticks=[])
            shown = axes.imshow(values, **style)  # type: ignore[arg-type]
            if style:
                figure.colorbar(shown, cax=axes.inset_axes((1.02, 0, 0.03, 1)))

        panel(1, "image", to_display(image))
        if attention is not None:
            panel(2, "coarse attention (1 is an even share)", attention, cmap="viridis")
        for number, (title, mask) in enumerate(masks.items(), start=4):
            panel(number, title, mask, cmap="magma", vmin=0, vmax=1)
        return render(figure, "png", dpi=110)


def draw_periodicity(
    features: np.ndarray, periods: np.ndarray, power: Mapping[str, np.ndarray]
) -> bytes:
    with new_figure(11, 4, layout="constrained") as figure:
        series, spectrum = figure.subplots(1, 2)
        middle = len(features) // 2 // 9 * 9
        frames = np.arange(middle, min(middle + 45, len(features)))
        series.plot(frames, features[frames][:, np.argsort(-features.std(axis=0))[:4]])
        series.set(
            title="Fine attention: its four liveliest channels", xlabel="frame", xticks=frames[::9]
        )
        series.grid(axis="x")
        for style, (name, values) in enumerate(power.items()):
            spectrum.plot(
                periods, values, color=color(style), label=name, linewidth=2.5 - 1.5 * style
            )
        spectrum.set(title="Power spectrum", xlabel="period, frames", ylabel="share of variance")
        spectrum.set(xscale="log", xticks=[3, 9, 27, 81], xticklabels=["3", "9", "27", "81"])
        spectrum.legend()
        return render(figure, "png", dpi=110)
