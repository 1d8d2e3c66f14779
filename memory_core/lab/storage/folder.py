from memory_core.lab.storage.storage import open_folder  # noqa: F401  # SHIM
from memory_core.lab.storage.storage import write_whole  # noqa: F401  # SHIM
