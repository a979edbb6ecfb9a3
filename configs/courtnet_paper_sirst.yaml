# The paper's CourtNet (121 M parameters) and schedule, on SIRST trainval. Meant for a GPU or TPU.
#   python train.py --config configs/courtnet_paper_sirst.yaml data.root=DIR
# The paper reports F1 0.73. The whole schedule has not been run; see docs/courtnet.md.
task: courtnet
model: {}  # the defaults are the paper preset
defendant_from: facebook/vit-mae-base
loss: {gamma: 3, balance_weight: 10, persuasion_weight: 1}
data:
  root: ${JAXIR_DATA}/sirst
  split: trainval
  crops: {flips: false}
optimizer:
  name: adam
  learning_rate: 2.5e-5
  initial_rate: 1e-7
  warmup_steps: 200
train:
  steps: 533  # 100 epochs of 341 images
  batch_size: 64
  accumulate: 8  # 8 images at a time fit in 8 GB; 1 is faster where memory allows
  log_every: 5
  checkpoint_every: 50
  validate_every: 100
