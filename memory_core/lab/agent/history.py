from memory_core.lab.agent.thread import Checkpoint  # noqa: F401  # SHIM
from memory_core.lab.agent.thread import checkpoint_of  # noqa: F401  # SHIM
from memory_core.lab.agent.thread import read_checkpoints  # noqa: F401  # SHIM
from memory_core.lab.agent.thread import copy_checkpoints  # noqa: F401  # SHIM
