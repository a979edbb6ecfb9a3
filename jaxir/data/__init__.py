"""Labelled images and video: data set layouts, synthetic scenes and input pipelines."""
