# The recipe of `courtnet-mfirst`, which trains on MFIRST alone.
#   python train.py --config configs/courtnet_mfirst.yaml data.root=DIR
# docs/detectors.md has its time and scores.
base: courtnet_trial.yaml
model:
  trial: {outline_at: 0.65}  # MFIRST's drawn targets have wider masks than real ones
train: {steps: 1500, validate_every: 1500}  # longer fits its drawn targets, and real ones worse
data:
  root: ${JAXIR_DATA}/mfirst
  staging: {pasted: 0.3}
  rounds: {steps: 300, scenes: 1200}
