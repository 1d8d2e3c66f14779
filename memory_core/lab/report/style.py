from memory_core.lab.report.figures import MIXED  # noqa: F401  # SHIM
