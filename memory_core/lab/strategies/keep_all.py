from memory_core.lab.strategies.strategy import Strategy
from memory_core.text.language import N_

STRATEGY = Strategy(
    name="keep-all", label=N_("Keep all"), gist=N_("Reads everything"), middleware=None, colour="#0F84C6"
)
