# A short run on generated scenes, which needs no data.
#   python train.py --config configs/courtnet_synthetic.yaml
base: courtnet_compact.yaml
model:
  prosecution: {width: 32, depth: 1}
  defendant: {width: 32, depth: 1}
data:
  root: synthetic
train:
  steps: 600
  log_every: 100
  checkpoint_every: 300
  validate_every: 300
