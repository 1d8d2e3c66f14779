from memory_core.lab.workspace.jobs import Limits  # noqa: F401  # SHIM
from memory_core.lab.workspace.jobs import OWN  # noqa: F401  # SHIM
from memory_core.lab.workspace.jobs import SHARED  # noqa: F401  # SHIM
