# A detector from box labels alone: video with box files, YOLO text or VOC XML.
#   python train.py --config configs/courtnet_boxes.yaml data.root=DIR
# About 11 minutes on a CPU. Add init_from=courtnet-halmstad train.steps=400 to fine-tune instead.
base: courtnet_trial.yaml
model:
  defendant: {box_head: true, pixel_gain: false}
  trial: {region: 48, accuse_above: 0.45, doubt: 0, outline_at: 0.7}
loss: {jury_multiple: 4, miss_weight: 1.5, pixel_weight: 30}
train: {steps: 4400, batch_size: 64, log_every: 400, checkpoint_every: 400, validate_every: 4400}
data:
  crops: {on_target: 0.45, on_clutter: 0.5}
  rounds: {steps: 400, scenes: 500}
  staging: {zoom_share: 0.3, zoom: [0.8, 2], sensor_share: 0.3, negative_share: 0.05, pasted: 0}
