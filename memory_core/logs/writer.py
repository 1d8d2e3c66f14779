from memory_core.logs.script_files import script_to_yaml  # noqa: F401  # SHIM
