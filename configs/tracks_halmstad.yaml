# Scores MultiTracker on labelled video. --weights names the detector.
#   python evaluate.py --config configs/tracks_halmstad.yaml data.root=DIR --split val
# docs/multitracker.md has its scores.
task: tracks
model: {}  # the defaults are MultiTracker's
iou: 0.3  # Halmstad's boxes are loose
data:
  root: ${JAXIR_DATA}/halmstad-ir
