"""Detectors and trackers: NumPy in, NumPy out."""
