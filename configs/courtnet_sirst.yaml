# The recipe of `courtnet-sirst`: SIRST trainval, with frozen settings and the last weights.
#   python train.py --config configs/courtnet_sirst.yaml data.root=DIR
# docs/detectors.md has its time and scores.
base: courtnet_trial.yaml
data:
  root: ${JAXIR_DATA}/sirst
  split: trainval
