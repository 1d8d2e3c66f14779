from memory_core.lab.compare.saved import fits_together  # noqa: F401  # SHIM
