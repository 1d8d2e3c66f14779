from memory_core.language import N_
from memory_core.strategies.strategy import Strategy

STRATEGY = Strategy(
    name="keep-all", label=N_("Keep all"), gist=N_("Reads everything"), middleware=None, colour="#0F84C6"
)
