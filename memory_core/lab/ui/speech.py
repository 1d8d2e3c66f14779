from memory_core.lab.ui.link import tab_language  # noqa: F401  # SHIM
from memory_core.lab.ui.link import spoken  # noqa: F401  # SHIM
from memory_core.lab.ui.link import P  # noqa: F401  # SHIM
from memory_core.lab.ui.link import T  # noqa: F401  # SHIM
