"""JAX building blocks that both models use."""
