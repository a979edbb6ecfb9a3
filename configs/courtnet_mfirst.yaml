# The recipe of `courtnet-mfirst`, which trains on MFIRST alone.
#   python train.py --config configs/courtnet_mfirst.yaml data.root=DIR
# docs/detectors.md has its time and scores.
base: courtnet_masks.yaml
model:
  trial: {doubt: 1.5, outline_at: 0.5}
train: {steps: 1500, validate_every: 1500}  # longer fits its drawn targets, and real ones no better
data:
  root: ${JAXIR_DATA}/mfirst
  # Most of its training targets are smooth and round. Real ones have shapes, so some are added.
  staging:
    sensor_share: 0.5
    jpeg_share: 0.3
    negative_share: 0.15
    pasted: 0.9
    large_share: 0.75
    large_side: [5, 18]
  rounds: {steps: 300, scenes: 900, plain_above: 3}
