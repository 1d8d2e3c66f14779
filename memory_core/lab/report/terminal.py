"""A comparison or a tuning as plain text."""

import io

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable

from memory_core.lab.compare.comparison import Comparison
from memory_core.lab.compare.sweep import Tuning
from memory_core.lab.compare.winner_map import ROWS
from memory_core.lab.report import cache_text, losses, tables
from memory_core.lab.report.remarks import assumptions, model_words
from memory_core.lab.report.tables import Table
from memory_core.lab.report.verdict_text import VerdictText, describe_tuning, describe_verdict
from memory_core.lab.strategies.registry import label_of
from memory_core.text.cleaning import printable
from memory_core.text.language import _, ngettext, paragraph

MISSING_VALUES_LISTED = 12


def _render(*blocks: str | Table) -> str:
    """Write paragraphs and tables as plain text, and skip the empty ones."""
    out = io.StringIO()
    console = Console(
        file=out, width=160, markup=False, emoji=False, highlight=False, color_system=None, force_jupyter=False
    )
    for block in filter(None, blocks):
        if isinstance(block, str):
            console.print(printable(block), end="\n\n", soft_wrap=True)
            continue
        columns = list(dict.fromkeys(name for row in block for name in row))
        # Long cells wrap, because an ellipsis would turn one number into another.
        headers = (Column(printable(name), overflow="fold") for name in columns)
        table = RichTable(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for row in block:
            table.add_row(*(printable(row.get(name, "")) for name in columns))
        console.print(table)
        console.print()
    return "\n".join(line.rstrip() for line in out.getvalue().rstrip().splitlines()) + "\n"


def _opening(verdict_text: VerdictText) -> str:
    """Write the verdict's own lines, with its caveats and terms."""
    main_lines = (verdict_text.advice, verdict_text.saving, verdict_text.risk)
    return "\n".join(filter(None, [*verdict_text.first, *main_lines, *verdict_text.caveats, verdict_text.terms]))


def _how_sure(verdict_text: VerdictText) -> str:
    """Write "How sure is this?" as a list."""
    lines = [
        *(f"- {words}" for words in verdict_text.how_sure),
        *(f"    {sentence}" for sentence in verdict_text.hidden),
    ]
    return "\n".join([_("How sure is this?"), *lines]) if lines else ""


def comparison_text(comparison: Comparison, in_full: bool = False) -> str:
    """Write a comparison on one screen, or in full. The check of an earlier prediction stands alone."""
    verdict_text = describe_verdict(comparison)
    if comparison.against:
        return _render(_opening(verdict_text))
    more_words = "" if in_full else paragraph(_("--turns adds the details."), losses.quoting_words(comparison))
    closing = "\n".join(filter(None, [_how_sure(verdict_text), verdict_text.code, more_words]))
    blocks: list[str | Table] = [_opening(verdict_text), tables.summary_table(comparison), closing]
    if not in_full:
        return _render(*blocks)
    blocks += [cache_text.misses_title(comparison), cache_text.misses_table(comparison)]
    notes = "\n".join([model_words(comparison), *assumptions(comparison), losses.quoting_words(comparison)])
    if comparison.is_set:
        worst = tables.worst_table(comparison)
        return _render(*blocks, tables.set_table(comparison), _("Worst affected:") if worst else "", worst, notes)
    missing = losses.missing_values(comparison)
    if (more := len(missing) - MISSING_VALUES_LISTED) > 0:
        missing[MISSING_VALUES_LISTED:] = [_("And {count} more, in --format json.", count=more)]
    return _render(
        *blocks,
        tables.cost_table(comparison),
        tables.facts_table(comparison),
        "\n".join(missing),
        _("Each turn: tokens stored / tokens sent / cost. A ! marks a turn that is over budget by itself."),
        tables.turns_table(comparison),
        notes,
    )


def tuning_text(tuning: Tuning) -> str:
    """Write Tune's verdict, the best settings, the checks on them, and the map."""
    verdict_text = describe_tuning(tuning)
    blocks: list[str | Table] = [_opening(verdict_text), _how_sure(verdict_text)]
    if swept := tuning.comparison:
        frontier_title = ngettext(
            "Best trade-offs among {n} setting:", "Best trade-offs among {n} settings:", len(tuning.points)
        )
        held_out_table = tables.summary_table(tuning.held_out) if tuning.held_out else []
        sections = {
            frontier_title: tables.summary_table(swept, tuning.frontier),
            _("The winner at the next smaller and larger budget:"): tables.summary_table(swept, tuning.neighbours),
            _("On the conversations that were not used to choose it:"): held_out_table,
            _("The cheapest that remembers enough, by length and by turns that follow a break:"): _map_table(tuning),
        }
        for title, table in sections.items():
            blocks += [title, table] if table else []
        blocks += [verdict_text.code, losses.quoting_words(swept)]
    return _render(*blocks)


def _map_table(tuning: Tuning) -> Table:
    """Set out the map as a table: the winner for each length and each share of turns after a break."""
    winner_map = tuning.map
    if winner_map is None or tuning.winner is None or winner_map.longest == 1:
        return []
    return [
        {_("Turns"): f"{turns:,}"}
        | {f"{share:.0%}": label_of(winner_map.strategy_at(turns, share) or "–") for share in ROWS}
        for turns in winner_map.lengths
    ]
