"""One loop, one step and one sharding scheme, for every model."""
