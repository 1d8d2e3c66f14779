"""Tells what a user typed from what the agent's software wrote in the user's name."""

import re

from memory_core.logs.readers.log import Kind, LogEntry

ACKNOWLEDGEMENTS = ("Got it. Thanks for the context!", "Got it. Thanks for the additional context!")
"""What Gemini CLI writes in the model's name, after its context or a summary."""

_SUMMARY = re.compile(
    r"\s*(Here is a summary of the conversation to date|This session is being continued from a previous conversation"
    r"|You are in the middle of a conversation that has been summarized|Another language model started to solve"
    r"|Summary of (the )?(earlier |previous )?conversation( so far| earlier)?:|<state_snapshot>)"
)
_CONTEXT = re.compile(
    r"\s*(<(environment_context|user_instructions|recommended_plugins|session_context)>(?s:.*)</\2>\s*$"
    r"|# AGENTS\.md instructions|This is the Gemini CLI\. We are)"
)
_NOTICE = re.compile(
    r"\s*(<(task-notification|teammate-message|local-command-\w+|bash-(input|stdout|stderr)|user-memory-input"
    r"|turn_aborted|user_shell_command|subagent_notification|hook_prompt)[ >]|<skill>\s*<name>"
    r"|\[Request interrupted by user[\w ]*\]\s*$)"
)
# These stand beside the user's words, from the start of a line. One that is never closed takes one pass to skip.
_BESIDE = re.compile(
    r"^(?:<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics|user-prompt-submit-hook|hook_context)>"
    r".*?(?:(?P<end></\1>)|\Z)|\A# (?:Context from my IDE setup|Files mentioned by the user):"
    r".*?(?P<heading>^## My request(?: for Codex)?:))",
    re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(r"\s*<command-(name|message)>")


def said(role: Kind, text: str) -> list[LogEntry]:
    if role in ("user", "system") and _SUMMARY.match(text):
        return [LogEntry("summary", text)]
    if role != "user":
        return [LogEntry(role, text)]
    if _CONTEXT.match(text):
        return [LogEntry("context", text)]
    if _NOTICE.match(text):
        return [LogEntry("notice")]
    if is_command(text):
        return [LogEntry(role, f"{_inside('command-name', text)} {_inside('command-args', text)}".strip())]
    if "<" in text or text.startswith("# "):
        typed = _BESIDE.sub(lambda found: "" if found["end"] or found["heading"] else found[0], text)
        if typed != text:
            return [LogEntry("notice"), *(said(role, typed.strip()) if typed.strip() else [])]
    return [LogEntry(role, text)]


def is_command(text: str) -> bool:
    """A slash command, as Claude Code writes it."""
    return bool(_COMMAND.match(text))


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
