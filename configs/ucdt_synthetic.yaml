# UCDT with small windows on generated video, which needs no data. Under a minute on 2 cores.
#   python train.py --config configs/ucdt_synthetic.yaml
base: ucdt_paper.yaml
model:
  window: {size: 32}
data:
  source: synthetic
  target: synthetic
  val: synthetic
  clips: {count: 128}
train:
  steps: 100
  batch_size: 16
  validate_every: 50
