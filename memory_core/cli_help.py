"""Help and usage errors in the reader's language. Typer's own are English, and wrap Chinese at twice the width."""

from typing import Any

from typer import TyperException
from typer.core import TyperCommand, TyperGroup

from memory_core.errors import VALIDATION
from memory_core.text.language import N_, _, paragraph, retold

_USAGE_ERRORS = (
    N_("Missing argument {name}."),
    N_("Missing option {name}."),
    N_("No such command {name}. Did you mean {others}?"),
    N_("No such command {name}."),
    N_("No such option: {name} (Possible options: {others})"),
    N_("No such option: {name}"),
    N_("Option {name} requires an argument."),
    N_("Option {name} does not take a value."),
    N_("Got unexpected extra argument(s) ({values})"),
    N_("Invalid value for {name}: {cause}"),
    N_("{value} is not one of {choices}."),
    N_("file {path} is a directory."),
    N_("{kind} {path} is not readable."),
    *VALIDATION,
)


def usage_error(error: TyperException) -> str:
    cause = retold(error.format_message().replace("Value error, ", ""), _USAGE_ERRORS)
    command = context.command_path if (context := getattr(error, "ctx", None)) else "memory-lab"
    return "\n".join([_("Try '{command} --help' for help.", command=command), _("Error: {error}", error=cause)])


def _row(parameter: Any, context: Any) -> tuple[str, str]:
    if "--help" in parameter.opts:
        return "-h, --help", _("Show this help.")
    default = _("Default: {value}.", value=parameter.default) if parameter.default else ""
    text = paragraph(_(parameter.help or ""), _("Required.") if parameter.required else default)
    name = parameter.get_help_record(context)[0] if parameter.opts[0].startswith("-") else parameter.metavar
    flag, _space, value = name.partition(" ")
    return (f"{flag} CHOICE", f"{value.strip('<>').replace('|', ' | ')}\n{text}") if "|" in value else (name, text)


def _help(context: Any) -> str:
    from rich.console import Console
    from rich.table import Column, Table

    command, console = context.command, Console(markup=False, highlight=False, emoji=False)
    commands = getattr(command, "commands", {})
    arguments = ["[COMMAND]"] if commands else [p.metavar for p in command.params if not p.opts[0].startswith("-")]
    table = Table(Column(no_wrap=True), Column(overflow="fold"), box=None, show_header=False, padding=(0, 0, 0, 2))
    for name, one in commands.items():
        table.add_row(name, _(one.help))
    for parameter in command.get_params(context):
        table.add_row(*_row(parameter, context))
    usage = _("Usage: {command}", command=" ".join([context.command_path, *arguments, "[OPTIONS]"]))
    with console.capture() as captured:
        console.print(usage, "", _(command.help), "", table, sep="\n")
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


class Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        return _help(ctx)


class Group(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        return _help(ctx)
