# The compact CourtNet, on your own images/ and masks/ folders:
#   python train.py --config configs/courtnet_compact.yaml data.root=DIR
task: courtnet
model:
  view: {mode: tiles, size: 32, margin: 4, channels: 1, contrast_window: 31}
  patch: 4
  prosecution:
    width: 48
    growth: 16
    depth: 3
    heads: 2
    fine_heads: 2
    mlp_ratio: 2
    class_token: false
    head_hidden: 64
  defendant:
    width: 48
    depth: 3
    heads: 2
    mlp_ratio: 2
    class_token: false
    head_hidden: 64
  jury: {size: 8, channels: [8, 8, 8, 1], hidden: [32, 16]}
loss:
  gamma: 3
  balance_weight: 1
  persuasion_weight: 0.01
  pixel_weight: 100
data:
  crops: {on_target: 0.4, on_clutter: 0.5, gain: 1.5}
optimizer:
  name: muon
  learning_rate: 6e-3
  warmup_steps: 50
  decay: linear
  weight_decay: 0.05
  clip_norm: 5
train:
  steps: 2000
  batch_size: 32
  precision: float32
