from memory_core.lab.measure.cache import cache_words, length_words  # noqa: F401  # SHIM
