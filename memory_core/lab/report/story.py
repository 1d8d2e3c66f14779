"""One comparison told in six steps. The walkthrough shows them one at a time, and the report prints them as slides."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import plotly.graph_objects as go
from babel.lists import format_list

from memory_core.lab.compare.asking import Mark, mark_answer, questions_at
from memory_core.lab.compare.candidate import Candidate
from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.savings import NOISE
from memory_core.lab.report import losses, money
from memory_core.lab.report.columns import Column, answered_column, candidates_in_columns, column_at, moments_of
from memory_core.lab.report.cost_chart import cost_figure, cost_lines, crossing_of, crossing_words
from memory_core.lab.report.figures import resent_figure
from memory_core.lab.report.how_sure import unmeasured_words
from memory_core.lab.report.remarks import why_less_costs_more
from memory_core.lab.report.sketches import sketch_of
from memory_core.lab.report.terms import caveats_of, terms_in_force
from memory_core.lab.report.verdict_text import describe_verdict
from memory_core.lab.strategies.registry import label_of
from memory_core.records.record import OFFLINE, Message, Record
from memory_core.text.cleaning import plain_words
from memory_core.text.language import N_, _, language, ngettext, paragraph

TURNS_PICTURED = 3
CHARACTERS_PICTURED = 130
CHART_HEIGHT = 400


@dataclass(frozen=True)
class Step:
    """One idea: its point, a sentence or two, one picture, and small print."""

    heading: str
    text: str
    small_print: str = ""
    figure: go.Figure | None = None
    piece: str = ""
    """The macro that draws the picture, when that is no chart."""
    arguments: Sequence[object] = ()
    """What that macro is called with."""


@dataclass(frozen=True)
class Story:
    """The steps of a comparison. For a set, the pictures of steps 1, 2 and 4 follow one of its conversations."""

    comparison: Comparison

    @cached_property
    def example(self) -> Comparison:
        """Return the comparison of the one conversation that is pictured."""
        whole = self.comparison
        return whole.only([whole.example_number]) if whole.is_set else whole

    @property
    def _longest_run(self) -> Candidate:
        """Return the strategy that got furthest through the pictured conversation."""
        return max(self.example.candidates, key=lambda candidate: len(candidate.run.with_words.transcript.turns))

    @property
    def _which_conversation(self) -> str:
        """Say which conversation of a set is pictured, or return "" if there is only one."""
        if not self.comparison.is_set:
            return ""
        return _("The picture shows conversation {number}.", number=self.comparison.example_number)

    @property
    def can_be_told(self) -> bool:
        """Tell whether any strategy got to the end, and the comparison is not just a check of a prediction."""
        return bool(self.example.verdict.finished) and not self.comparison.against

    def no_memory(self) -> Step:
        """Set what was said in the first turns beside what a model reads when nothing is sent again."""
        said = []
        for turn in self._longest_run.run.with_words.script.turns[:TURNS_PICTURED]:
            said += [self._short_message("user", turn.user), self._short_message("assistant", turn.assistant or "")]
        said = [message for message in said[:-1] if message.text]  # It ends on the user's message.
        text = _("It reads one request, answers, and keeps nothing. Whatever it should know has to be in that request.")
        return Step(
            _("A model has no memory"),
            text,
            self._which_conversation,
            piece="said_and_read",
            arguments=[said, said[-1:]],
        )

    def _short_message(self, role: str, text: str) -> Message:
        """Make a short message of plain words, or one that only says who spoke if the words must be left out."""
        placeholder = _("A message from the user") if role == "user" else _("A reply")
        words = plain_words(text, CHARACTERS_PICTURED) if self.comparison.has_words else ""
        return Message.model_validate({"role": role, "text": (words or placeholder) if text else "", "tokens": 0})

    def sent_again(self) -> Step:
        """Show how much of each request is earlier messages, when everything is kept."""
        run = self._longest_run.run.with_words
        text = _(
            "Each conversation is a thread. A checkpointer saves its messages after every turn, and the app puts them "
            "in front of the next one. So the model reads, and you pay for, the same words again and again."
        )
        small_print = paragraph(_("Models count text in tokens, which are pieces of words."), self._which_conversation)
        figure = resent_figure(run.transcript, moments_of(run), run.goes_by_request, CHART_HEIGHT)
        return Step(_("So the history is stored in a thread, and sent again"), text, small_print, figure)

    def ways(self) -> Step:
        """Explain every strategy that the later steps price or recommend."""
        one_of_each = {candidate.strategy: candidate for candidate in self.comparison.acted_to_the_end}
        sketches = [replace(sketch_of(candidate), label=label_of(name)) for name, candidate in one_of_each.items()]
        if not any(candidate.memory.cuts for candidate in one_of_each.values()):
            heading = _("Here the history is too short to need cutting")
        else:
            heading = _("There are several ways to keep it short")
        small_print = paragraph(
            _("Each is a sketch of six messages, the oldest on top."), losses.idle_words(self.comparison)
        )
        return Step(
            heading,
            _("Each one decides what the model gets to read."),
            small_print,
            piece="sketches",
            arguments=[sketches],
        )

    @cached_property
    def forgetful(self) -> list[Candidate]:
        """Return the strategies that the verdict fails for forgetting."""
        return [
            candidate
            for candidate in self.comparison.verdict.finished
            if candidate.memory.forgets(self.comparison.keep)
        ]

    @cached_property
    def telling_answers(self) -> dict[Candidate, Record]:
        """Return each strategy's answer to the script's question that best shows what was lost, if any does."""
        candidates = [
            candidate
            for candidate in candidates_in_columns(self.example)
            if not candidate.failed and not candidate.run.is_from_log
        ]
        if not candidates or not self.comparison.has_words:
            return {}
        script = candidates[0].run.script
        answers_by_question = [
            {candidate: _answer_to(candidate, script.facts.index(fact)) for candidate in candidates}
            for fact in questions_at(script, len(script.turns))
        ]
        scored = [(self._score_as_example(answers), answers) for answers in answers_by_question]
        score, best = max(scored, key=lambda pair: pair[0], default=(0, {}))
        return best if score else {}

    def _score_as_example(self, answers: dict[Candidate, Record]) -> int:
        """Score a question by how many of its answers are right or wrong because of the strategy.

        The score is 0 unless the answers agree with the verdict: the winner is right, and some answer is wrong exactly
        when some strategy forgets too much.
        """
        marks = {
            candidate.label: mark_answer(candidate.run, len(candidate.run.script.turns), turn)
            for candidate, turn in answers.items()
        }
        # An answer that is right by luck, or wrong with the fact in sight, would tell the room the wrong thing.
        is_right = {label: mark.right for label, mark in marks.items() if mark and _is_the_strategys_doing(mark)}
        winner = self.comparison.verdict.winner
        winner_is_right = is_right.get(winner.label) if winner and winner.label in marks else any(is_right.values())
        shows_a_loss = not all(is_right.values())
        return len(is_right) if winner_is_right and shows_a_loss == bool(self.forgetful) else 0

    def what_the_customer_sees(self) -> Step:
        """Show the conversation's end under each strategy, with a question that tells them apart."""
        finished = self.comparison.verdict.finished
        judged = [candidate for candidate in finished if not candidate.memory.unmeasured]
        not_judged = [unmeasured_words(candidate) for candidate in finished if candidate.memory.unmeasured][:1]
        if self.forgetful:
            labels = list(dict.fromkeys(label_of(candidate.strategy) for candidate in self.forgetful))
            names, count = format_list(labels, locale=language()), len(labels)
            heading = ngettext(
                "What the customer sees: {names} forgets", "What the customer sees: {names} forget", count, names=names
            )
            text = _("Whatever is lost, the customer has to say again.") if self.telling_answers else ""
            text = text or losses.example(self.forgetful[0])
        elif not any(checks.made for candidate in judged for checks in candidate.memory.checks.values()):
            heading, text = _("What the customer sees: there is nothing here to check"), ""
        elif any(checks.losses for candidate in judged for checks in candidate.memory.checks.values()):
            heading = _("What the customer sees: a little is lost")
            text = next(filter(None, map(losses.example, judged)), "")
        else:
            heading = _("What the customer sees: nothing that we checked is lost")
            text = _("That does not prove that nothing was lost.")
        return Step(
            heading,
            text,
            paragraph(*not_judged, self._which_conversation),
            piece="columns",
            arguments=[self._last_columns()],
        )

    def _last_columns(self) -> list[Column]:
        """Make each strategy's column at the conversation's end, with its telling answer if it has one."""
        columns = []
        for candidate in candidates_in_columns(self.example):
            last, answer = len(moments_of(candidate.run.with_words)), self.telling_answers.get(candidate)
            columns.append(answered_column(candidate, last, answer) if answer else column_at(candidate, last))
        return columns

    def what_it_costs(self) -> Step:
        """Show the running costs, under a heading that follows from them and from the verdict."""
        comparison, lines = self.comparison, cost_lines(self.comparison)
        if not lines:
            return Step(_("What it costs is not known"), _("No price is known for this model."))
        crossing = crossing_of(lines, comparison.verdict.winner)
        if crossing:
            why = _("Keeping everything resends all earlier turns each time, so its cost climbs ever faster.")
            text = paragraph(why, _("{sentence}.", sentence=crossing_words(comparison, crossing)))
        else:
            text = why_less_costs_more(comparison)
        small_print = paragraph(_("{terms}.", terms=terms_in_force(comparison)), *caveats_of(comparison))
        return Step(
            self._cost_heading([line.candidate for line in lines]),
            text,
            small_print,
            cost_figure(comparison, CHART_HEIGHT),
        )

    def _cost_heading(self, priced: list[Candidate]) -> str:
        """State the winner's saving if it has a clear one, or else which strategy costs least and why it loses."""
        comparison, winner, today = self.comparison, self.comparison.verdict.winner, self.comparison.baseline
        cheapest = min(priced, key=lambda candidate: (round(candidate.cost or 0.0, 12), candidate is not winner))
        least, most = cheapest.cost or 0.0, max(candidate.cost or 0.0 for candidate in priced)
        saving = comparison.figures(winner).saving_low if winner else None
        if winner and today and today.cost and saving and saving >= NOISE * today.cost:
            share = money.Gap(comparison, comparison.figures(winner)).share
            return _(
                "{strategy} costs {share} less than {today}", strategy=winner.label, share=share, today=today.label
            )
        if len(priced) == 1:
            return _("What {strategy} costs", strategy=cheapest.label)
        if least >= (1 - NOISE) * most:
            return _("They all cost about the same")
        if cheapest is winner:
            return _("{strategy} costs least", strategy=cheapest.label)
        if winner and winner.cost and least >= (1 - NOISE) * winner.cost:
            return _("Nothing costs much less than {strategy}", strategy=winner.label)
        return _(self._why_not_the_cheapest(cheapest), strategy=cheapest.label)

    def _why_not_the_cheapest(self, cheapest: Candidate) -> str:
        """Return the untranslated heading that says why the cheapest strategy did not win."""
        if cheapest in self.forgetful:
            return N_("{strategy} costs least, but forgets too much")
        if not cheapest.fits:
            return N_("{strategy} costs least, but sends more than the model can read")
        if cheapest.qualifies(self.comparison.keep):
            return N_("{strategy} may cost least, but the saving is not sure")
        return N_("{strategy} costs least, but we cannot tell what it forgets")

    def what_to_ship(self) -> Step:
        """End on the verdict, with its cards and the command that prints its code."""
        verdict, winner = describe_verdict(self.comparison), self.comparison.verdict.winner
        text = paragraph(*verdict.first, verdict.saving, verdict.risk)
        terms = _("{terms}.", terms=verdict.terms) if verdict.terms else ""
        small_print = paragraph(terms, *verdict.caveats, verdict.code)
        return Step(verdict.advice, text, small_print, piece="cards", arguments=[self.comparison, winner])


def _is_the_strategys_doing(mark: Mark) -> bool:
    """Tell whether an answer is right because the fact was sent, or wrong because it was lost."""
    return mark.right == mark.was_sent and not (mark.only_repeated or mark.was_shelved or mark.weak_summary)


def _answer_to(candidate: Candidate, fact_index: int) -> Record:
    """Return the turn in which a run was asked one of the script's facts, after its last turn."""
    question = candidate.run.facts[fact_index].question
    assert question is not None
    answer = candidate.run.data.questions[question]
    if answer.model != OFFLINE:
        return answer
    # The stand-in quotes tables and JSON as they were written. A slide shows its best match, without the marks.
    *earlier, reply = answer.said
    words = re.sub(r'[*`#{}"]|(?<=“)- ', "", reply.text.partition("\n\n")[0].replace('":', ": "))
    words = re.sub(r"“\| | \|”", lambda edge: edge[0].strip("| "), words).replace("|", "·")
    return answer.model_copy(update={"said": (*earlier, reply.model_copy(update={"text": words}))})


STEPS: dict[str, Callable[[Story], Step]] = {
    N_("No memory"): Story.no_memory,
    N_("The thread"): Story.sent_again,
    N_("The ways"): Story.ways,
    N_("What the customer sees"): Story.what_the_customer_sees,
    N_("What it costs"): Story.what_it_costs,
    N_("What to ship"): Story.what_to_ship,
}
"""Each step's topic, and how it is made."""
