from memory_core.lab.ui.open_thread import linked_checkpointer  # noqa: F401  # SHIM
from memory_core.lab.ui.chat.thread_controls import checkpointer_controls  # noqa: F401  # SHIM
from memory_core.lab.ui.chat.thread_controls import thread_controls  # noqa: F401  # SHIM
from memory_core.lab.ui.open_thread import open_run as continue_in_chat  # noqa: F401  # SHIM
