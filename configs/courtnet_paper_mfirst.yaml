# The paper's CourtNet and schedule, on all of MFIRST's training images. Meant for a GPU or TPU.
#   python train.py --config configs/courtnet_paper_mfirst.yaml data.root=DIR
# The paper reports F1 0.62. The whole schedule has not been run.
base: courtnet_paper_sirst.yaml
data:
  root: ${JAXIR_DATA}/mfirst
train:
  steps: 15591  # 100 epochs of 9,978 images
  checkpoint_every: 250
  validate_every: 500
