from memory_core.logs.source import NAMES, bundled  # noqa: F401  # SHIM
