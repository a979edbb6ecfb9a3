task: ucdt
model: {}  # the defaults are the paper preset
loss: {drop: 0.1, weight_by_motion: true, alignment_weight: 1}
data:
  source: ${JAXIR_DATA}/rgb/unlabelled
  target: ${JAXIR_DATA}/halmstad-ir/train
  val: ${JAXIR_DATA}/halmstad-ir/val
  val_sequences: 12
  val_frames: 150
  clips: {count: 1536, gap: 2}
optimizer:
  name: sgd
  momentum: 0.9
  weight_decay: 5e-4
  learning_rate: 1e-2
  decay: exponential
  final_rate: 1e-5
train:
  steps: 720
  batch_size: 32
  precision: float32
  log_every: 10
  checkpoint_every: 40
  validate_every: 360
