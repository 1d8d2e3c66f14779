from memory_core.lab.failures import explain  # noqa: F401  # SHIM
