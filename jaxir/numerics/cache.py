"""Compiled programs, kept between processes."""

import jax
from platformdirs import user_cache_path


def use_compilation_cache() -> None:
    """Does nothing if the user has chosen a cache of their own."""
    if jax.config.jax_compilation_cache_dir is None:  # type: ignore[attr-defined]
        jax.config.update("jax_compilation_cache_dir", str(user_cache_path("jaxir") / "xla"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
