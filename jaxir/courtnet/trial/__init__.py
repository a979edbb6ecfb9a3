"""The shipped two-stage detector: the prosecution proposes, and each region is judged alone."""
