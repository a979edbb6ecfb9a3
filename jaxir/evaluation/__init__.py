"""Scores over whole data sets, with their plots and reports. Nothing here imports JAX."""
