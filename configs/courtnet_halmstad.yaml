# The recipe of `courtnet-halmstad`, the detector of `jaxir track`. It needs JAXIR_DATA.
#   python train.py --config configs/courtnet_halmstad.yaml
# docs/multitracker.md has its time and scores.
base: courtnet_boxes.yaml
train: {steps: 8000, validate_every: 8000}
data:
  root: ${JAXIR_DATA}/halmstad-ir
  staging: &drawn
    zoom_share: 0.3
    zoom: [0.8, 2]
    sensor_share: 0.3
    negative_share: 0.05
    pasted: 0.6
    pasted_strength: [7, 60]
    drawn_share: 1
    drawn_side: [3, 52]
  more:
    flocks:
      root: ${JAXIR_DATA}/halmstad-ir-multi
      labels: masks
      share: 0.12
      staging: *drawn
    sirst:
      root: ${JAXIR_DATA}/sirst
      labels: masks
      share: 0.2
      staging: {<<: *drawn, as_boxes: true, negative_share: 0.1, pasted: 1}
    colour:
      root: ${JAXIR_DATA}/rgb/unlabelled
      share: 0.12
      frames: 12
      staging: {<<: *drawn, negative_share: 0.5, pasted: 1}
    drawn:
      root: synthetic
      share: 0.3
      staging: {<<: *drawn, pasted: 1.5}
