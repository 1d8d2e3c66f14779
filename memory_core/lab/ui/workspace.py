from memory_core.lab.ui.visitor import workspace  # noqa: F401  # SHIM
