"""The root config, and what joins a model to its data, the loop and its validation."""
