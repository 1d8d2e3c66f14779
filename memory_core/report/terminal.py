"""A comparison or a tuning as plain text."""

import io

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable

from memory_core.clean_text import counted, printable
from memory_core.compare.comparison import Comparison
from memory_core.compare.tuning import Tuning
from memory_core.compare.verdict import decide
from memory_core.measure.prices import dollars
from memory_core.report import wording
from memory_core.report.wording import Table

MISSING_VALUES_LISTED = 12


def _render(*blocks: str | Table) -> str:
    out = io.StringIO()
    console = Console(file=out, width=160, markup=False, emoji=False, highlight=False, color_system=None)
    for block in filter(None, blocks):
        if isinstance(block, str):
            console.print(printable(block), end="\n\n", soft_wrap=True)
            continue
        columns = list(dict.fromkeys(name for row in block for name in row))
        # Folded, because an ellipsis would turn one number into another.
        headers = (Column(printable(name), overflow="fold") for name in columns)
        table = RichTable(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in block:
            table.add_row(*(printable(row.get(name, "")) for name in columns))
        console.print(table)
        console.print()
    return "\n".join(line.rstrip() for line in out.getvalue().rstrip().splitlines()) + "\n"


def comparison_text(comparison: Comparison) -> str:
    verdict = decide(comparison).text
    notes = "\n".join(wording.assumptions(comparison))
    if comparison.is_set:
        worst = wording.worst_table(comparison)
        return _render(verdict, wording.set_table(comparison), "Worst affected:" if worst else "", worst, notes)
    cards = {standing.label: wording.card(standing, comparison.keep) for standing in comparison.standings}
    figures = {words.capitalize(): "" for card in cards.values() for _, words in card.figures}
    summary = [
        {"Strategy": label}
        | figures
        | {words.capitalize(): value for value, words in card.figures}
        | {"Problems": "; ".join(card.problems)}
        for label, card in cards.items()
    ]
    missing = wording.missing_values(comparison)
    if len(missing) > MISSING_VALUES_LISTED:
        missing[MISSING_VALUES_LISTED:] = [f"And {len(missing) - MISSING_VALUES_LISTED} more, in --format json."]
    flagged = any(row.over_budget for standing in comparison.standings for row in standing.bill.rows)
    return _render(
        verdict,
        summary,
        wording.cost_table(comparison),
        wording.facts_table(comparison),
        "\n".join(missing),
        "Each turn: tokens stored / tokens sent / cost" + (" (! the turn alone is over budget)" if flagged else ""),
        _turns(comparison),
        notes,
    )


def _turns(comparison: Comparison) -> Table:
    rows: dict[int, dict[str, str]] = {}
    for standing in comparison.standings:
        for row in standing.bill.rows:
            cell = f"{row.stored_tokens:,} / {row.sent_tokens:,} / {dollars(row.cost_usd)}{' !' * row.over_budget}"
            rows.setdefault(row.turn, {"Turn": str(row.turn)})[standing.label] = cell
    return list(rows.values())


def tuning_text(tuning: Tuning, held_out: Comparison | None) -> str:
    sections = {
        f"Best trade-offs among {len(tuning.points)} settings:": wording.points_table(tuning.frontier, tuning.keep),
        "The winner at the next smaller and larger budget:": wording.points_table(tuning.neighbours, tuning.keep),
        f"On the {counted(len(tuning.sweep.held_out), 'conversation')} held out:": (
            wording.points_table(held_out.standings, tuning.keep) if held_out else []
        ),
        "By length and caching, per 1,000 chats:": wording.scenario_table(tuning),
    }
    blocks: list[str | Table] = [tuning.verdict_after(held_out).text]
    for title, table in sections.items():
        blocks += [title, table] if table else []
    return _render(*blocks)
