"""Timings and studies behind the figures in docs/. Run each as `python -m benchmarks.NAME`."""
