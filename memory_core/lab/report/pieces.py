from memory_core.lab.report.markup import piece, stylesheet  # noqa: F401  # SHIM
