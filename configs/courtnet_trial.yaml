# CourtNet as a trial, from random weights, on your own images/ and masks/ folders:
#   python train.py --config configs/courtnet_trial.yaml data.root=DIR
# About 11 minutes on a CPU. courtnet_masks is larger, and draws better outlines.
task: courtnet
model:
  view: {mode: tiles, size: 32, margin: 2, channels: 1}
  patch: 4
  prosecution:
    width: 24
    growth: 8
    depth: 2
    heads: 1
    fine_heads: 1
    mlp_ratio: 1
    class_token: false
    head_hidden: 32
    pixel_gain: true
  defendant:
    width: 48
    depth: 2
    heads: 2
    mlp_ratio: 2
    class_token: false
    head_hidden: 64
    pixel_gain: true
  jury: null
  trial: {region: 32, accuse_above: 0.4, doubt: 0.5}
loss:
  gamma: 3
  balance_weight: 0.3
  persuasion_weight: 0.01
  pixel_weight: 100
  miss_weight: 2
  jury_multiple: 3
  overlap_weight: 3
data:
  crops: {on_target: 0.4, on_clutter: 0.55, gain: 1.7}
  staging: {zoom_share: 0.4, sensor_share: 0.4, negative_share: 0.1, pasted: 0.7, pasted_strength: [7, 50]}
  rounds: {steps: 300, scenes: 400}
optimizer:
  name: muon
  learning_rate: 5e-3
  warmup_steps: 50
  decay: linear
  weight_decay: 0.05
  clip_norm: 5
train:
  steps: 5400
  batch_size: 72
  precision: float32
  checkpoint_every: 300
  validate_every: 1800
  log_every: 300
