"""All that the stand-in says in its own words, as (English, Chinese).

It answers in the language that it was addressed in, not the page's, so these are not in the catalogue.
"""

import re

NO_MATCH = ("Nothing that I was sent has those words.", "我收到的内容里没有这些字词。")
SEES = ("I can see these words of yours:", "我能看到你说过这些：")
SEES_NOTHING = ("I can see nothing that you said before this.", "我看不到你之前说过的任何话。")
SENT_ONLY = ("I was sent only {}.", "我只收到了{}。")
FORGOT = ("I can't find that. I was sent only {}.", "我找不到。我只收到了{}。")
AND_SUMMARY = ("a summary and {}", "一份摘要和{}")
ONE_TURN, TURNS = ("turn {}", "第 {} 轮"), ("turns {}", "第 {} 轮")
RANGE, COMMA = ("{} to {}", "{} 到 {}"), (", ", "、")
MORE = ("…and {:,} more that I can see.", "……另外还能看到 {:,} 条。")
RECAP = ("Here is what stands out in your words that I can see:", "在我能看到的你的话里，要点是：")
NO_RECAP = ("I can see nothing earlier in this chat to summarise.", "我看不到之前的对话，没有可以总结的内容。")
TOOL_SAID = ("The tool answered: {}", "工具返回：{}")
SAVED = ("Saved.", "已保存。")
GREETING = ("Hello! Tell me a few things, then ask me about them.", "你好！先告诉我几件事，再来问我吧。")
WELCOME = ("You're welcome.", "不客气。")
GOODBYE = ("Goodbye!", "再见！")
ABILITIES = (
    "I am a stand-in, not an AI model: I only match words. Tell me things and ask about them later, and I will quote "
    "what I can still see. I can also summarise our chat, look up your details and set a preference.",
    "我是替身，不是 AI 模型，只会比对字词。告诉我一些事，过后再问我，我会列出我还能看到的内容。"
    "我也能总结对话、查你的资料、设置偏好。",
)
ACKNOWLEDGEMENTS = (
    ("Got it, thanks.", "好的，知道了。"),
    ("Thanks for telling me.", "谢谢你告诉我。"),
    ("I see. What else?", "明白了。还有呢？"),
    ("All right, go on.", "好，请接着说。"),
)
TURN = ("From turn {}: ", "来自第 {} 轮：")
PLACES = {
    "message": ("From the conversation: ", "来自对话："),
    "summary": ("From the summary: ", "来自摘要："),
    "note": ("From a note: ", "来自备注："),
    "shelf": ("From what I looked up: ", "来自我查到的内容："),
    "stub": ("From the start of shelved text: ", "来自归档内容的开头："),
    "memory": ("From long-term memory: ", "来自长期记忆："),
    "state": ("From the session state: ", "来自会话状态："),
}

# The stand-in no longer says these, but stored threads may hold them.
_STORED_REPLIES = ("Noted.", "记下了。", "I can't find that in what I was sent.", "我收到的内容里找不到这个。")
_STORED_OPENINGS = (("I found this: “", "我找到了这句：“"), ("I only match words, and", "我只会比对字词，没有"))
_WHOLE_REPLIES = frozenset(_STORED_REPLIES).union(
    NO_RECAP, SEES_NOTHING, SAVED, GREETING, WELCOME, GOODBYE, ABILITIES, *ACKNOWLEDGEMENTS
)
_OPENINGS = tuple(
    phrase.partition("{")[0] for pair in (NO_MATCH, FORGOT, RECAP, TOOL_SAID, *_STORED_OPENINGS) for phrase in pair
)
_QUOTING = re.compile(
    "|".join(re.escape(f"{place}“").replace(r"\{\}", r"\d+") for pair in (TURN, *PLACES.values()) for place in pair)
)


def is_own_reply(text: str) -> bool:
    """Tell whether the stand-in wrote a reply."""
    return text in _WHOLE_REPLIES or text.startswith(_OPENINGS) or _QUOTING.match(text) is not None
