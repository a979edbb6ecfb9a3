# The recipe of `courtnet`, the default detector. It needs JAXIR_DATA, or each `root` as an override.
#   python train.py --config configs/courtnet.yaml
# docs/detectors.md has its time and scores.
base: courtnet_sirst.yaml
model:
  trial: {doubt_by_area: 0.4}
loss: {jury_multiple: 2}
train: {steps: 14000, batch_size: 48, log_every: 400, checkpoint_every: 400}
data:
  leave_out: [Misc_14, Misc_38, Misc_39, Misc_40]  # MFIRST test has near copies of these
  staging: {sensor_share: 0.5, drawn_share: 0.1}
  rounds: {steps: 400, scenes: 600}
  more:
    nudt:
      root: ${JAXIR_DATA}/nudt-sirst
      labels: masks
      share: 0.2
      staging:
        zoom_share: 0.3
        sensor_share: 0.5
        negative_share: 0.3
        pasted: 0.3
        pasted_strength: [7, 50]
    thermal:
      root: ${JAXIR_DATA}/halmstad-ir/train
      labels: blobs
      share: 0.35
      staging: &clutter
        zoom_share: 0.6
        zoom: [0.6, 2]
        sensor_share: 0.5
        negative_share: 0.2
        pasted: 0.6
        pasted_strength: [7, 50]
        drawn_share: 0.15
    colour:
      root: ${JAXIR_DATA}/rgb/unlabelled
      share: 0.45
      frames: 24
      staging: {<<: *clutter, negative_share: 0.5, pasted: 0.7}
    drawn:
      root: synthetic
      share: 0.25
      staging: *clutter
