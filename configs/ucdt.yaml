# The recipe of `ucdt`, the default tracker. No label is read.
#   python train.py --config configs/ucdt.yaml data.source=RGB data.target=THERMAL
# docs/ucdt.md has its time and scores.
task: ucdt
model:
  features: {hidden: 16, channels: 12, stride: 2, inputs: contrast, norm: length, initial_gain: 3}
  window: {size: 64, context: 3, label_width: 0.085, samples: 2}
  tracking: {update_rate: 0.025, lost_below: 0.35, ridge: 0.05}
  pursuit: {}
  initial_ridge: 0.05
loss: {drop: 0.2, weight_by_motion: false, alignment_weight: 0}
data:
  source: ${JAXIR_DATA}/rgb/unlabelled
  target: ${JAXIR_DATA}/halmstad-ir/train
  val: null
  clips: {count: 1000, gap: 4, side: [0.2, 0.9], hardness: 1}
optimizer:
  name: adam
  learning_rate: 1e-2
  decay: cosine
  clip_norm: 1
train:
  steps: 300
  batch_size: 16
  precision: float32
  log_every: 100
