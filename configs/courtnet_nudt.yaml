# The recipe of `courtnet-nudt`: all of NUDT-SIRST's train list, and the last weights.
#   python train.py --config configs/courtnet_nudt.yaml data.root=DIR
# docs/detectors.md has its time and scores.
base: courtnet_trial.yaml
model:
  defendant: {width: 64, depth: 2, head_hidden: 96}
  trial: {region: 24, accuse_above: 0.3, doubt: 0.5, outline_at: 0.5}
loss: {jury_multiple: 1}
train: {steps: 11000, batch_size: 32}
data:
  root: ${JAXIR_DATA}/nudt-sirst
  split: trainval
  crops: {on_target: 0.6, on_clutter: 0.37, gain: 1.4}
  # Its masks are exact to the pixel, which no resampling would keep.
  staging: {zoom_share: 0, sensor_share: 0, negative_share: 0, pasted: 0.2}
  rounds: {steps: 500, scenes: 800}
