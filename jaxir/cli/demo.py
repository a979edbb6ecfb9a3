"""`jaxir demo`."""

from argparse import Namespace

from jaxir.data.synthetic.video import crossing_scene
from jaxir.evaluation.report.page import report_outputs
from jaxir.evaluation.track_writer import Marks, track_files, track_writer
from jaxir.evaluation.tracks import LOOSE_OVERLAP, score_tracks
from jaxir.imaging.drawing import Trails
from jaxir.inference.multi.tracker import MultiTracker
from jaxir.io.images import encode_png
from jaxir.io.outputs import Outputs
from jaxir.io.track_files import read_tracks
from jaxir.terminal import with_progress

_TARGETS, _FRAMES, _SHAPE, _SIDES = 6, 180, (400, 720), (6, 32)
_PICTURE, _PICTURED_FRAME = "tracks.png", 140


def run(arguments: Namespace) -> None:
    names, reported = track_files("tracks", video=True), report_outputs(arguments.out, "tracks")
    out = Outputs(arguments.out, "demo", [*names, _PICTURE])
    scene = crossing_scene(arguments.seed, _TARGETS, _FRAMES, _SHAPE, sides=_SIDES)
    recording, trails, finder = scene.recording(), Trails(_PICTURED_FRAME), MultiTracker.load()
    state = finder.init()
    with out, track_writer(out, names, recording.rate, given_boxes=0) as write:
        for frame, image in with_progress(recording.decoded(), "tracking", _FRAMES):
            state, tracks = finder.update(state, image)
            write(frame, image, Marks.of(tracks))
            picture = trails.draw(image, tracks.ids, tracks.boxes)
            if frame.number == _PICTURED_FRAME:
                out.write(_PICTURE, encode_png(picture))

    results = {"jaxir": [read_tracks(out.folder / names[1])]}
    report = score_tracks(results, [scene], "a synthetic video", LOOSE_OVERLAP)
    with reported:
        report.write(reported)
    scores = report.metrics()
    print(
        f"followed {state.identities} track(s) of {_TARGETS} targets through {_FRAMES} frames: "
        f"IDF1 {scores['idf1']:.2f}, MOTA {scores['mota']:.2f}, at IoU {LOOSE_OVERLAP}"
    )
    print(f"video: {out.folder / names[2]}\npicture: {out.folder / _PICTURE}")
