"""All that the stand-in says in its own words, as (English, Chinese).

It answers in the language that it was addressed in, not the page's, so these are not in the catalogue.
"""

FOUND = ("I found this: “{}”", "我找到了这句：“{}”")
UNSURE = ("I only match words, and found no sure match.", "我只会比对字词，没有找到有把握的答案。")
SEES = (f"{UNSURE[0]} Here is what I can see of your words:", f"{UNSURE[1]}我能看到你说过这些：")
SEES_NOTHING = (f"{UNSURE[0]} I can see nothing that you said before this.", f"{UNSURE[1]}我看不到你之前说过的任何话。")
FORGOT = ("I can't find that. I was sent only {}.", "我找不到。我只收到了{}。")
AND_SUMMARY = ("a summary and {}", "一份摘要和{}")
ONE_TURN, TURNS = ("turn {}", "第 {} 轮"), ("turns {}", "第 {} 轮")
RANGE, COMMA = ("{} to {}", "{} 到 {}"), (", ", "、")
STILL_SEES = ("I only match words. This is what I can see of yours:", "我只会比对字词。我能看到你说过这些：")
MORE = ("…and {:,} more that I can see.", "……另外还能看到 {:,} 条。")
RECAP = ("Here is what stands out in your words that I can see:", "在我能看到的你的话里，要点是：")
NO_RECAP = ("I can see nothing earlier in this chat to summarise.", "我看不到之前的对话，没有可以总结的内容。")
TOOL_SAID = ("The tool answered: {}", "工具返回：{}")
SAVED = ("Saved.", "已保存。")
GREETING = ("Hello! Tell me a few things, then ask me about them.", "你好！先告诉我几件事，再来问我吧。")
WELCOME = ("You're welcome.", "不客气。")
GOODBYE = ("Goodbye!", "再见！")
ABILITIES = (
    "I am a stand-in, not an AI model: I only match words. Tell me things and ask about them later, and I will show "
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
TURN = ("Turn {}: ", "第 {} 轮：")
PLACES = {
    "user": ("", ""),
    "summary": ("In a summary: ", "摘要里："),
    "note": ("In a note: ", "备注里："),
    "shelf": ("Looked up: ", "查到的："),
    "stub": ("In what is left of shelved text: ", "归档内容留下的部分："),
    "memory": ("In long-term memory: ", "长期记忆里："),
    "data": ("In a result or the session state: ", "工具结果或会话状态里："),
    "reply": ("In a reply: ", "回复里："),
}

# Stored threads hold what earlier versions said.
_EARLIER = ("Noted.", "记下了。", "I can't find that in what I was sent.", "我收到的内容里找不到这个。")
_WHOLE = frozenset(_EARLIER).union(NO_RECAP, SAVED, GREETING, WELCOME, GOODBYE, ABILITIES, *ACKNOWLEDGEMENTS)
_OPENINGS = tuple(phrase.partition("{")[0] for pair in (FOUND, FORGOT, UNSURE, RECAP, TOOL_SAID) for phrase in pair)


def is_own_reply(text: str) -> bool:
    return text in _WHOLE or text.startswith(_OPENINGS)
