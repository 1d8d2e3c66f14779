from memory_core.lab.strategies.built_in import why_unusable  # noqa: F401  # SHIM
from memory_core.middleware.summary import PROMPT, SummaryError, as_lines, write_summary  # noqa: F401  # SHIM
