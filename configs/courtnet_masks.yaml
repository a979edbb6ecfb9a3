# The shipped detectors' model, from random weights, on your own images/ and masks/ folders:
#   python train.py --config configs/courtnet_masks.yaml data.root=DIR
# About 20 minutes on one core.
base: courtnet_trial.yaml
model:
  prosecution: {width: 48, growth: 16, head_hidden: 64}
  defendant: {convolution_width: 32}
  trial:
    least_contrast: 3
    accuse_above: 0.25
    screen_margin: 2
    doubt: 1
    beyond_border: blank
    jury_channels: [32, 48, 64]
    jury_features: 96
loss: {jury_multiple: 2, objectness_weight: 10}
data:
  crops: {on_target: 0.42, on_clutter: 0.56, gain: 1.5}
  staging:
    zoom_share: 0.35
    zoom: [0.8, 1.7]
    sensor_share: 0.2
    negative_share: 0
    pasted: 0.25
    pasted_strength: [10, 60]
    blend_share: 0.4
  rounds: {steps: 500, scenes: 600}
optimizer: {learning_rate: 3e-3, weight_decay: 0.15}
train: {steps: 6000, batch_size: 48, log_every: 500, checkpoint_every: 500, validate_every: 2000}
