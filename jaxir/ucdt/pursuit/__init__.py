"""The shipped tracker: one window a frame, a masked filter, and re-detection when lost."""
