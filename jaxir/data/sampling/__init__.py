"""Training examples: crops, regions, clips, augmentation and the grain pipeline."""
