from memory_core.lab.compare.replay import continue_in_chat  # noqa: F401  # SHIM
