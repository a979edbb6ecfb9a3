# The compact CourtNet with the paper's loss alone, in short runs on MFIRST.
#   jaxir sweep --config courtnet_ablation data.root=DIR --grid loss.gamma=0,3
# docs/reproduce.md has the commands and results of the paper's ablations.
base: courtnet_compact.yaml
loss: {pixel_weight: 0}  # cross-entropy would hide what Eq. 5 does
data:
  root: ${JAXIR_DATA}/mfirst
train: {steps: 600, batch_size: 16, log_every: 20, validate_every: 200, checkpoint_every: 200}
