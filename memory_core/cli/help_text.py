"""The command line's help and usage errors, in the user's language.

Typer's own help is English only, and wraps Chinese at twice the terminal's width.
"""

from typing import Any

from typer import TyperException
from typer.core import TyperCommand, TyperGroup

from memory_core.errors import cause_of
from memory_core.text.language import N_, _, paragraph, translate_library_message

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
)
"""Typer's English messages, as patterns that have translations."""


class TranslatedCommand(TyperCommand):
    """A command whose help is in the user's language."""

    def get_help(self, ctx: Any) -> str:
        return _help_page(ctx)


class TranslatedGroup(TyperGroup):
    """A group of commands whose help is in the user's language."""

    def get_help(self, ctx: Any) -> str:
        return _help_page(ctx)


def usage_error(error: TyperException) -> str:
    """Return Typer's complaint about the arguments, translated, below a pointer to --help."""
    from pydantic import ValidationError

    message = error.format_message()
    if isinstance(error.__cause__, ValidationError):
        for problem in error.__cause__.errors():
            message = message.replace(problem["msg"], cause_of(problem))
    cause = translate_library_message(message, _USAGE_ERRORS)
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "memory-lab"
    return "\n".join([_("Try '{command} --help' for help.", command=command), _("Error: {error}", error=cause)])


def _help_page(context: Any) -> str:
    """Return the usage line, the command's description, and a table of its subcommands and parameters."""
    from rich.console import Console
    from rich.table import Column, Table

    command = context.command
    subcommands = getattr(command, "commands", {})
    table = Table(Column(no_wrap=True), Column(overflow="fold"), box=None, show_header=False, padding=(0, 0, 0, 2))
    for name, subcommand in subcommands.items():
        table.add_row(name, _(subcommand.help))
    for parameter in command.get_params(context):
        table.add_row(*_parameter_row(parameter, context))

    positional = [parameter.metavar for parameter in command.params if not _is_flag(parameter)]
    arguments = ["[COMMAND]"] if subcommands else positional
    usage = _("Usage: {command}", command=" ".join([context.command_path, *arguments, "[OPTIONS]"]))
    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as captured:
        console.print(usage, "", _(command.help), "", table, sep="\n")
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _parameter_row(parameter: Any, context: Any) -> tuple[str, str]:
    """Return a parameter's name and description. A list of choices goes with the description, where it can wrap."""
    if "--help" in parameter.opts:
        return "-h, --help", _("Show this help.")
    default = _("Default: {value}.", value=parameter.default) if parameter.default else ""
    description = paragraph(_(parameter.help or ""), _("Required.") if parameter.required else default)
    name = parameter.get_help_record(context)[0] if _is_flag(parameter) else parameter.metavar
    flag, _space, value = name.partition(" ")
    has_choices = "|" in value
    if not has_choices:
        return name, description
    choices = value.strip("<>").replace("|", " | ")
    return f"{flag} CHOICE", f"{choices}\n{description}"


def _is_flag(parameter: Any) -> bool:
    return bool(parameter.opts[0].startswith("-"))
