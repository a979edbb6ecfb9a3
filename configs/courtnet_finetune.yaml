# Fits the default detector to a few labelled images of your own:
#   python train.py --config configs/courtnet_finetune.yaml data.root=DIR
# docs/detectors.md has its time, and shows what it gains.
base: courtnet_trial.yaml
init_from: courtnet
model:
  trial: {doubt_by_area: 0.4}
loss: {jury_multiple: 2}
data:
  split: trainval  # a few images leave none to spare for validation
  staging: {pasted: 0.5}
  rounds: {steps: 150, scenes: 150}
optimizer: {learning_rate: 1e-3, warmup_steps: 20}
train: {steps: 300, batch_size: 32, log_every: 50, checkpoint_every: 150}
