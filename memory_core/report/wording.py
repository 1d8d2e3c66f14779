from memory_core.report.losses import history_words as history_words
