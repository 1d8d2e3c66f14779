from memory_core.lab.stand_in.model import OfflineModel  # noqa: F401  # SHIM
from memory_core.lab.stand_in.model import reply_to  # noqa: F401  # SHIM
