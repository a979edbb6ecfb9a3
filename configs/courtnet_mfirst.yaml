# The recipe of `courtnet-mfirst`: all of MFIRST's training images, and the last weights.
#   python train.py --config configs/courtnet_mfirst.yaml data.root=DIR
# docs/detectors.md has its time and scores.
base: courtnet_trial.yaml
train: {steps: 3600}
data:
  root: ${JAXIR_DATA}/mfirst
  split: trainval
  staging: {pasted: 0.3}
  rounds: {steps: 300, scenes: 1200}
