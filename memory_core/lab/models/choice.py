from memory_core.lab.models.model_choice import ModelChoice  # noqa: F401  # SHIM
from memory_core.lab.models.model_choice import real_model  # noqa: F401  # SHIM
from memory_core.lab.models.model_choice import was_sent_by_default  # noqa: F401  # SHIM
from memory_core.lab.models.model_choice import is_url  # noqa: F401  # SHIM
from memory_core.lab.models.model_choice import describe_model  # noqa: F401  # SHIM
from memory_core.lab.models.model_choice import STAND_IN  # noqa: F401  # SHIM
