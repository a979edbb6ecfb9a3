# MAE pre-training of both compact networks, on every image under a folder.
#   python train.py --config configs/courtnet_mae.yaml data.root=DIR
# Then add init_from=runs/courtnet_mae to a compact config.
task: mae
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
mae:
  hidden_share: 0.75
  decoder: {width: 32, depth: 2, heads: 2, mlp_ratio: 2}
optimizer:
  name: adam
  learning_rate: 5e-4
  warmup_steps: 100
  decay: cosine
  weight_decay: 0.05
train:
  steps: 2000
  batch_size: 32
  precision: float32
