"""Recognises the names and labels that logs give to speakers and to conversation ids."""

import re
from functools import lru_cache

from memory_core.errors import InputError
from memory_core.logs.reading import Kind, quoted
from memory_core.text.language import _
from memory_core.text.matching import casefolded

_ROLE_NAMES: dict[Kind, str] = {
    "user": "user usr human customer client caller visitor guest me you you_said q question prompt prompter "
    "用户 客户 顾客 访客 我 问 问题 用戶 客戶",
    "assistant": "assistant ai agent bot chatbot model gpt chatgpt chatgpt_said claude gemini bard bing support "
    "a answer response reply completion 助手 助理 客服 机器人 答 回答 回复",
    "system": "system sys developer system_prompt 系统",
    "tool": "tool function observation function_response tool_result toolresult exit 工具",
}
_ROLES = {name: role for role, names in _ROLE_NAMES.items() for name in names.split()}
_CONVERSATION_ID_NAME = re.compile(
    r"(conversation|conv|chat|thread|session|dialog|dialogue|ticket)_?(id|no|number)?|[会对]话_?(id|编号)?"
)

_TIME = r"\[[^\]\n]{1,40}\]|[(（][^)）\n]{1,40}[)）]|\d[\d/.:,T -]{0,24}\d(?!:?\d)(?:\s?[AaPp][Mm])?"
_WORD = r"[^\W\d_]{1,20}+"
_SPACE = r"[^\S\n]*+"
_SPEAKER = (
    rf"^{_SPACE}(?:[-*#>]{{1,4}}|\d{{1,4}}[.)])?{_SPACE}(?:(?P<before>{_TIME})[ \t-]{{0,3}})?(?:\*\*)?"
    rf"(?P<speaker>{_WORD}(?:[^\S\n]{_WORD})?){_SPACE}(?P<after>{_TIME})?(?:\*\*)?{_SPACE}"
)
# As in "User:", "[10:02] Customer:", "- **Agent (Sam):**" and "用户：".
LABEL = re.compile(rf"{_SPEAKER}[:：](?!//)(?:\*\*(?=\s))?", re.MULTILINE)
_NAME = r"[#@]?[^\W\d][\w.'’#@-]{0,30}+(?: (?!\d+[:/-]\d)[\w.'’-]{1,20}+){0,3}"
# The same with any short name, as in "Speaker 1:", "Dr. Ana Ruiz:", "#Person1#:" and a chat room's "<ana> ".
NAME_LABEL = re.compile(
    rf"^{_SPACE}(?:(?P<before>{_TIME})[ \t-]{{0,3}})?(?:\*\*)?(?P<angle><)?(?P<speaker>{_NAME})"
    rf"(?(angle)> |{_SPACE}(?P<after>{_TIME})?(?:\*\*)?{_SPACE}[:：](?!//|\d\d\b)(?:\*\*(?=\s))?)",
    re.MULTILINE,
)
# As in "User" or "## Assistant", with the message below.
HEADING = re.compile(rf"{_SPEAKER}(?:[:：](?:\*\*)?{_SPACE})?$", re.MULTILINE)
SURE_NAMES = {"user", "human", "customer", "assistant", "ai", "agent", "bot", "用户", "客户", "助手", "客服"}
"""The labels that can only be a speaker's, unlike "Answer" or "Model"."""


def plain_name(name: object) -> str:
    """Normalise a name, so that "Conversation ID", "conversation-id" and "conversation_id" are the same."""
    return _normalise(str(name)[:80])


@lru_cache(maxsize=1000)
def _normalise(name: str) -> str:
    """Casefold a name and join its words with underscores. The few names of a log recur, so they are cached."""
    return re.sub(r"[\W_]+", "_", casefolded(name)).strip("_")


def role_of(speaker: object) -> Kind | None:
    """Return the role that a speaker's name stands for, or None if it is not a usual name."""
    return _ROLES.get(_normalise(speaker[:80])) if isinstance(speaker, str) else None


def known_role(speaker: object) -> Kind:
    """Return the role that a speaker's name stands for. Raise InputError if it is not a usual name."""
    if role := role_of(speaker):
        return role
    if not speaker:
        raise InputError(_("the role is empty; use user, assistant, system or tool"))
    raise InputError(_("unknown role {role}; use user, assistant, system or tool", role=quoted(speaker)))


def is_conversation_id(name: str) -> bool:
    """Return whether a column or a field with this name holds a conversation's id."""
    return bool(_CONVERSATION_ID_NAME.fullmatch(plain_name(name)))


def starts_with_speaker(text: str) -> bool:
    """Return whether the text opens with a user's or an assistant's label, such as "User:"."""
    label = LABEL.match(text.lstrip())
    return label is not None and role_of(label["speaker"]) in ("user", "assistant")


def is_heading(line: str) -> bool:
    """Return whether the line is nothing but a speaker's label, such as "## Assistant"."""
    label = HEADING.match(line)
    return label is not None and plain_name(label["speaker"]) in SURE_NAMES
