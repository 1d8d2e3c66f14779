from memory_core.lab.compare.saved import SavedFolder  # noqa: F401  # SHIM
