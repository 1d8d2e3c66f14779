from memory_core.lab.storage.in_memory import MemoryStorage  # noqa: F401  # SHIM
from memory_core.lab.storage.in_memory import KeepObjects  # noqa: F401  # SHIM
from memory_core.lab.storage.in_memory import scratch_saver  # noqa: F401  # SHIM
