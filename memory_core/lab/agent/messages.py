from memory_core.lab.agent.conversion import said_id  # noqa: F401  # SHIM
from memory_core.lab.agent.conversion import said_index  # noqa: F401  # SHIM
from memory_core.lab.agent.conversion import ending_of  # noqa: F401  # SHIM
from memory_core.lab.agent.conversion import storable  # noqa: F401  # SHIM
from memory_core.lab.agent.conversion import key_of  # noqa: F401  # SHIM
from memory_core.lab.agent.conversion import to_plain  # noqa: F401  # SHIM
from memory_core.lab.agent.conversion import to_langchain  # noqa: F401  # SHIM
from memory_core.lab.agent.conversion import by_id  # noqa: F401  # SHIM
