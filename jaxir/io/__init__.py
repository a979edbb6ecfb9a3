"""Bytes to arrays and rows, and back: images, video, box and label files."""
