# The recipe of `courtnet`, the default detector. It needs JAXIR_DATA, or each `root` as an override.
#   python train.py --config configs/courtnet.yaml
# docs/detectors.md has its time and scores.
base: courtnet_masks.yaml
model:
  trial:
    large_targets: true
    sees_rivals: false
    least_contrast: 5
    accuse_above: 0.4
    doubt: 1
    large_doubt: 0.5
    temperature: 2
    outline_at: 0.5
optimizer: {weight_decay: 0.1}
train: {steps: 40000, batch_size: 64, log_every: 200, checkpoint_every: 800, validate_every: 40000}
data:
  root: ${JAXIR_DATA}/sirst
  split: trainval
  leave_out: [Misc_14, Misc_38, Misc_39, Misc_40]  # MFIRST test has near copies of these
  rounds: {steps: 400, scenes: 450, plain_above: 3}
  crops: {on_target: 0.36, on_clutter: 0.61, gain: 2.6}
  staging: &real
    zoom_share: 0.3
    zoom: [0.75, 1.6]
    sensor_share: 0.4
    negative_share: 0.04
    pasted: 0.7
    pasted_strength: [6, 60]
    drawn_share: 0.35
    large_share: 0.25
    large_side: [24, 112]
    cloud_share: 0.3
    group_share: 0.35
    border_share: 0.2
    enlarged_share: 0.15
    stuck_share: 0.2
    obstructed_share: 0.2
    jpeg_share: 0.1
    blend_share: 0.3
  more:
    irstd:
      root: ${JAXIR_DATA}/irstd-1k
      labels: masks
      split: trainval
      share: 1.8
      staging: *real
    nudt:
      root: ${JAXIR_DATA}/nudt-sirst
      labels: masks
      split: trainval
      share: 0.3
      staging: *real
    thermal:
      root: ${JAXIR_DATA}/halmstad-ir/train
      labels: blobs
      share: 0.35
      staging: &clutter
        <<: *real
        zoom_share: 0.5
        zoom: [0.6, 2]
        pasted: 0.8
    colour:
      root: ${JAXIR_DATA}/rgb/unlabelled
      share: 0.25
      frames: 12
      staging: {<<: *clutter, negative_share: 0.5}
    drawn:
      root: synthetic
      share: 0.3
      staging: {<<: *clutter, pasted: 1.2, drawn_share: 0.5}
