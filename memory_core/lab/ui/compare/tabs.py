from memory_core.lab.ui.compare_tabs import TABS  # noqa: F401  # SHIM
