# The recipe of `courtnet-sirst`: SIRST trainval, with frozen settings and the last weights.
#   python train.py --config configs/courtnet_sirst.yaml data.root=DIR
# docs/detectors.md has its time and scores.
base: courtnet_masks.yaml
model:
  trial: {doubt: 0.7}
train: {steps: 8000}
data:
  root: ${JAXIR_DATA}/sirst
  split: trainval
  # So few images need more variety.
  staging:
    zoom_share: 0.5
    zoom: [0.8, 2]
    sensor_share: 0.3
    negative_share: 0.05
    pasted: 0.5
    blend_share: 0.6
  rounds: {steps: 400, scenes: 500}
