"""The names that logs give to speakers and to conversation ids."""

import re

from memory_core.matching import fold

_NAMES = {
    "user": "user human customer client caller visitor guest me you you_said q question prompt prompter "
    "用户 客户 顾客 访客 我 问 问题 用戶 客戶",
    "assistant": "assistant ai agent bot chatbot model gpt chatgpt chatgpt_said claude bard bing support "
    "a answer response reply completion 助手 助理 客服 机器人 答 回答 回复",
    "system": "system developer system_prompt 系统",
    "tool": "tool function observation function_response 工具",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_ID = re.compile(
    r"(conversation|conv|chat|thread|session|dialog|dialogue|ticket)_?(id|no|number)?|[会对]话_?(id|编号)?"
)


def plain_name(name: object) -> str:
    """The same for "Conversation ID", "conversation-id" and "conversation_id"."""
    return re.sub(r"[\W_]+", "_", fold(str(name)[:80])).strip("_")


def role_of(speaker: object) -> str | None:
    return _ROLES.get(plain_name(speaker))


def is_conversation_id(name: str) -> bool:
    return bool(_ID.fullmatch(plain_name(name)))
