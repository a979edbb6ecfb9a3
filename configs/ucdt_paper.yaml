# The paper's UCDT, from random weights and with no labels. This is the recipe of `ucdt-paper`.
#   python train.py --config configs/ucdt_paper.yaml data.source=RGB data.target=THERMAL data.val=DIR
# About 1.6 s a step on 2 CPU cores. docs/ucdt.md has its scores.
task: ucdt
model: {}  # the defaults are the paper preset
loss: {drop: 0.1, weight_by_motion: true, alignment_weight: 1}
data:
  source: ${JAXIR_DATA}/rgb/unlabelled
  target: ${JAXIR_DATA}/halmstad-ir/train
  val: ${JAXIR_DATA}/halmstad-ir/val
  val_sequences: 12
  val_frames: 150
  clips: {count: 768, gap: 2}
optimizer:
  name: sgd
  momentum: 0.9
  weight_decay: 5e-4
  learning_rate: 1e-2
  decay: exponential
  final_rate: 1e-5
train:
  steps: 360
  batch_size: 32
  precision: float32
  log_every: 10
  checkpoint_every: 40
  validate_every: 120
