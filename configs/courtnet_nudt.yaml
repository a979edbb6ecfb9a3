# The recipe of `courtnet-nudt`: all of NUDT-SIRST's train list, and the last weights.
#   python train.py --config configs/courtnet_nudt.yaml data.root=DIR
# docs/detectors.md has its time and scores.
base: courtnet_masks.yaml
model:
  defendant: {convolution_width: 48}
  trial: {region: 28, accuse_above: 0.2, doubt: 0, outline_at: 0.5, sees_rivals: false, flip: false}
loss: {jury_multiple: 1}
optimizer: {weight_decay: 0.2}
train: {steps: 22000, batch_size: 32}
data:
  root: ${JAXIR_DATA}/nudt-sirst
  split: trainval
  # Its masks are exact to the pixel and lie up and left of small spots. Neither resampling nor
  # mirroring would keep that, so blending alone stops the scenes from being learned by heart.
  crops: {on_target: 0.55, on_clutter: 0.43, gain: 1.4, flips: false}
  staging: {zoom_share: 0, sensor_share: 0, pasted: 0, blend_share: 0.85}
  rounds: {scenes: 700}
