from memory_core.lab.storage.thread_catalogue import ThreadEntry as Entry  # noqa: F401  # SHIM
from memory_core.lab.storage.thread_catalogue import Catalogue  # noqa: F401  # SHIM
