"""What each strategy sent at one turn or, in an agent's run, at one request."""

import streamlit as st

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.standing import Standing
from memory_core.lab.models.choice import describe_model
from memory_core.lab.report import figures, losses
from memory_core.lab.ui import link, show
from memory_core.lab.ui.chat.sidebar import continue_in_chat
from memory_core.lab.ui.compare.columns import side_by_side
from memory_core.records.transcript import Sent
from memory_core.text.language import _, ngettext, paragraph


def _requests(standing: Standing) -> list[Sent]:
    transcript = standing.run.transcript
    return transcript.requests if standing.run.goes_by_request else [turn.sent[-1] for turn in transcript.turns]


def turn_tab(comparison: Comparison, standings: list[Standing]) -> None:
    requests = {standing: _requests(standing) for standing in standings}
    by_request = standings[0].run.goes_by_request
    key, label = ("request", _("Request")) if by_request else ("turn", _("Turn"))
    count = max(map(len, requests.values())) if by_request else len(standings[0].run.script.turns)
    number = min(link.read(key, count, link.between(1, 10**6 if by_request else count)), count)
    if count > 1:
        bounds = {"min_value": 1, "max_value": count}
        link.control(st.slider, label, f"{key}-of-{count}", number, lambda new: link.write(**{key: new}), **bounds)
    reached = {standing: found[number - 1] for standing, found in requests.items() if number <= len(found)}
    replies = {standing.run.transcript.said[sent.request.reply] for standing, sent in reached.items()}
    shared = [reply for reply in replies if reply.recorded and len(replies) == 1]
    asked = [standing.run.transcript.turns[sent.turn - 1].record.said[0] for standing, sent in reached.items()]
    show.html("messages", [*asked[:1], *shared])
    show.html("small", _("The recorded reply, which is the same for every strategy.") if shared else "")
    for place, (column, standing) in enumerate(zip(side_by_side(len(standings)), standings, strict=True)):
        with column:
            if standing not in reached:
                show.html(
                    "titled", standing.label, _("Failed before this turn") if standing.failed else _("Ended sooner")
                )
                continue
            _one_request(standing, reached[standing], number, place, with_reply=not shared)


def _one_request(standing: Standing, sent: Sent, number: int, place: int, with_reply: bool) -> None:
    transcript, row = standing.run.transcript, figures.rows_of(standing)[number - 1]
    size = ngettext(
        "Sent {history}: {n} message, {tokens} tokens.",
        "Sent {history}: {n} messages, {tokens} tokens.",
        row.sent_messages,
        history=losses.history_words(transcript, sent.history),
        tokens=f"{row.sent_tokens:,}",
    )
    show.html(
        "titled", standing.label, paragraph(size, _("This turn alone is over budget.") if row.over_budget else "")
    )
    with st.container(height=260, key=f"sent-{place}"):
        show.html("messages", transcript.request_messages(sent))
    if with_reply:
        show.html("small", _("Reply by {model}", model=describe_model(standing.setup.model)))
        show.html("messages", [transcript.said[sent.request.reply]])
    show.button(_("Continue in chat"), f"continue-{place}", continue_in_chat, standing)
