# MAE pre-training of both paper-size networks, on every image under a folder. For a GPU or TPU.
#   python train.py --config configs/courtnet_paper_mae.yaml data.root=DIR
# Then add init_from=runs/courtnet_paper_mae to a paper config. The schedule has not been run.
task: mae
model: {}
optimizer:
  name: adam
  learning_rate: 5e-4
  warmup_steps: 1000
  decay: cosine
  final_rate: 1e-6
  weight_decay: 0.05
train:
  steps: 100000  # the paper's 170 epochs are 170 x images / 64 steps
  batch_size: 64
  accumulate: 8
  checkpoint_every: 1000
