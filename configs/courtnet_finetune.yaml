# Fits the default detector to a few labelled images of your own:
#   python train.py --config configs/courtnet_finetune.yaml data.root=DIR
# docs/detectors.md has its time, and shows what it gains.
base: courtnet.yaml
init_from: courtnet
data:
  root: null
  split: trainval  # a few images leave none to spare for validation
  leave_out: []
  more: {irstd: null, nudt: null, thermal: null, colour: null, drawn: null}
  staging: {large_share: 0}  # against so few backgrounds, they would teach large false targets
  rounds: {steps: 150, scenes: 150}
optimizer: {learning_rate: 1e-3, warmup_steps: 20}
train: {steps: 300, batch_size: 32, log_every: 50, checkpoint_every: 150, validate_every: 300}
