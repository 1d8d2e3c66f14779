"""Memory strategies for LangChain's create_agent. These names are public, and the modules behind them are not."""

from memory_core.middleware.clear_tools import ClearTools
from memory_core.middleware.condense import Condense
from memory_core.middleware.condense_by_model import CondenseByModel
from memory_core.middleware.delete import Delete
from memory_core.middleware.retrieve import Retrieve
from memory_core.middleware.summarize import Summarize
from memory_core.middleware.trim import Trim

__all__ = ["ClearTools", "Condense", "CondenseByModel", "Delete", "Retrieve", "Summarize", "Trim"]
