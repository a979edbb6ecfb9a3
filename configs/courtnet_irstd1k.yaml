# The recipe of `courtnet-irstd1k`: IRSTD-1k trainval, with frozen settings and the last weights.
#   python train.py --config configs/courtnet_irstd1k.yaml data.root=DIR
# docs/detectors.md has its time and scores.
base: courtnet_masks.yaml
model:
  trial: {doubt: 0.7}
train: {steps: 13000}
data:
  root: ${JAXIR_DATA}/irstd-1k
  split: trainval
