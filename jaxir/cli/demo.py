"""`jaxir demo`."""

from argparse import Namespace

from jaxir.data.crossings import crossing_scene
from jaxir.evaluation.track_writer import Marks, output_paths, track_writer
from jaxir.evaluation.tracks import LOOSE_OVERLAP, score_tracks
from jaxir.imaging.drawing import Trails
from jaxir.inference.multi_tracker import MultiTracker
from jaxir.io.images import write_png
from jaxir.io.track_files import read_sightings
from jaxir.terminal import with_progress

_TARGETS, _FRAMES, _SHAPE, _SIDES = 6, 180, (400, 720), (6, 32)
_PICTURED_FRAME = 140


def run(arguments: Namespace) -> None:
    scene, out = (
        crossing_scene(arguments.seed, _TARGETS, _FRAMES, _SHAPE, sides=_SIDES),
        arguments.out,
    )
    recording, trails = scene.recording(), Trails(_PICTURED_FRAME)
    finder, paths = MultiTracker.load(), output_paths(out, "tracks", video=True)
    state = finder.init()
    with track_writer(paths, recording.rate, given_boxes=0) as write:
        for frame, image in with_progress(recording.decoded(), "tracking", _FRAMES):
            state, tracks = finder.update(state, image)
            write(frame, image, Marks.of(tracks))
            picture = trails.draw(image, tracks.ids, tracks.boxes)
            if frame.number == _PICTURED_FRAME:
                write_png(out / "tracks.png", picture)

    results = {"jaxir": [read_sightings(paths[1])]}
    scores = score_tracks(results, [scene], out, "a synthetic video", LOOSE_OVERLAP).metrics()
    print(
        f"followed {state.identities} track(s) of {_TARGETS} targets through {_FRAMES} frames: "
        f"IDF1 {scores['idf1']:.2f}, MOTA {scores['mota']:.2f}, at IoU {LOOSE_OVERLAP}"
    )
    print(f"video: {paths[2]}\npicture: {out / 'tracks.png'}")
