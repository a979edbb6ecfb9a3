"""The detector and the tracker as whole JAX programs, for `jax.export`.

On a CPU, OpenCV prepares an image in a fraction of XLA's time, so `Detector` and `Tracker` use it.
This package has JAX's form of those filters, and shares the rest.
"""
