"""What the engine knows of JAX's versions, its devices and the C library."""
