# Adapts the default tracker's features to your own unlabelled thermal video:
#   python train.py --config configs/ucdt_adapt.yaml data.target=DIR
# About a minute on a CPU.
base: ucdt.yaml
init_from: ucdt
data:
  source: synthetic
  target: null
  clips: {count: 400}
optimizer: {learning_rate: 2e-3}
train: {steps: 100, log_every: 20}
