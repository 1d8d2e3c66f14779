"""Lists the warnings that must be shown beside a log's figures.

Each is known by a key, so that it can be stored and translated, and none quotes the log.
"""

from memory_core.text.language import N_, _

Caveats = tuple[tuple[str, int], ...]
"""Keys, each with the number of conversations or records that it applies to."""

CAVEATS = {
    "system": N_("The log has no system prompt. If your agent has one, add it, or costs will be too low."),
    "tools": N_("The log calls tools but does not define them. Add them, or costs will be too low."),
    "system+tools": N_(
        "The log has no system prompt and does not define its tools. Add them, or costs will be too low."
    ),
    "truncated": N_("LiteLLM shortened long messages when it logged them, so costs will be too low."),
    "no usage": N_("The log does not record what was billed, so savings are measured against Keep all."),
    "length": N_("Each conversation is cut off after turn {n}."),
    "unbilled": N_("Conversations left out because the log has no usage for them: {n}."),
    "doubted": N_("Conversations that were probably misread, though too few to withhold the verdict: {n}."),
    "sampled": N_("The log has {n} records, so a random sample of its conversations was read, each of them whole."),
}


DOUBTS = {
    "unread": N_("Much of the log's text, calls or results went into no conversation, so it was probably misread."),
    "program": N_("The user's messages look like a program's output, so the log was probably misread."),
}
"""The signs that a log was misread. With any of them, a comparison names no winner."""


def caveat_words(caveats: Caveats, among: dict[str, str] = CAVEATS) -> list[str]:
    """Return a translated sentence for each caveat.

    Args:
        caveats: The keys and their counts. Unknown keys are skipped, since a later release may have saved them.
        among: The sentences to choose from: CAVEATS or DOUBTS.
    """
    return [_(among[key], n=f"{count:,}") for key, count in caveats if key in among]
