"""The conversation that Chat opens on, in each language. A model wrote both sides."""

from dataclasses import dataclass

from memory_core.lab.agent.chats import DEFAULT_USER, Chats
from memory_core.lab.models.model_choice import ModelChoice
from memory_core.lab.storage.thread_catalogue import ThreadEntry
from memory_core.lab.strategies.choice import Choice
from memory_core.text.language import language


@dataclass(frozen=True)
class SampleChat:
    """A short conversation, with messages that a visitor can click to go on with it."""

    title: str
    turns: dict[str, str]
    """Each message with its reply. Only the first gives the user's name, so that the model has lost it by the last."""
    suggestions: tuple[str, ...]


SAMPLES = {
    "en": SampleChat(
        "Sample: a weekend away",
        {
            "Hi! My name is Sam. Can you help me plan a trip?": "Happy to, Sam! Where to?",
            "We are going to Lisbon on 14 March.": "Lovely! Any food to avoid?",
            "I'm allergic to peanuts.": "Then ask for **“sem amendoim”**. And a hotel?",
            "Our hotel budget is 180 euros a night.": "Try Chiado: it is central.",
        },
        ("What is my name?", "What am I allergic to?", "Look up my user details.", "Set my seat to window."),
    ),
    "zh": SampleChat(
        "示例：周末出游",
        {
            "你好！我叫小林。能帮我安排一次旅行吗？": "当然可以，小林！想去哪里？",
            "我们3月14日去成都。": "好选择！有什么忌口吗？",
            "我对花生过敏。": "点菜时请说**不要花生**。住宿打算花多少？",
            "我们的酒店预算是每晚600元。": "推荐春熙路，就在市中心。",
        },
        ("我叫什么名字？", "我对什么过敏？", "查一下我的用户信息。", "把我的座位设为靠窗。"),
    ),
}


def sample_of(entry: ThreadEntry) -> SampleChat | None:
    """Return the sample that a thread was made from, or None for any other thread."""
    return next((sample for sample in SAMPLES.values() if sample.title == entry.title), None)


def is_untouched_sample(chats: Chats, entry: ThreadEntry) -> bool:
    """Tell whether a thread is a sample that nobody has added to, edited or handed to another user."""
    sample = sample_of(entry)
    if sample is None or entry.user != DEFAULT_USER or entry.waiting:
        return False
    return len(chats.thread(entry).checkpoints) <= len(sample.turns) + 1


def sample_thread(chats: Chats, choice: Choice) -> ThreadEntry:
    """Return the sample thread in the reader's language, and create it with this strategy if it is missing."""
    sample = SAMPLES[language()]
    with chats.storage.lock("sample"):
        entry = next((entry for entry in chats.catalogue.entries(DEFAULT_USER) if entry.title == sample.title), None)
        if entry is None:
            entry = chats.create(choice, sample.title)
            for text, reply in sample.turns.items():
                chats.send(entry.id, text, choice, ModelChoice(), recorded=reply)
        return chats.catalogue.get(entry.id)
