"""Files in and out, data set layouts, synthetic scenes and input pipelines."""
