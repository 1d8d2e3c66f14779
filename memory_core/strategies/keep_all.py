from memory_core.strategies.strategy import Strategy

STRATEGY = Strategy(name="keep-all", label="Keep all", gist="Reads everything", middleware=None)
