from memory_core.lab.compare.replay import Recording  # noqa: F401  # SHIM
