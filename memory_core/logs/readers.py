from memory_core.logs.reader import read_conversations  # noqa: F401  # SHIM
from memory_core.logs.reading import MAX_BYTES, Conversation, Reading  # noqa: F401  # SHIM
from memory_core.logs.script_files import parse_script  # noqa: F401  # SHIM
