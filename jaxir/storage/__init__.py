"""Checkpoints, weight files and the shipped models."""
