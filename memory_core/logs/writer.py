"""A script as YAML that a person can edit and the reader gives back unchanged."""

import re

import yaml

from memory_core.logs.readers.yaml_text import NUMBER
from memory_core.logs.script import Script


# Not the C dumper, which escapes emoji.
class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None
    # Only escapes keep these line breaks, and only quotes keep a number as text.
    if re.search("[\x85\u2028\u2029]", text) or NUMBER.fullmatch(text):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def script_to_yaml(script: Script) -> str:
    data = script.model_dump(mode="json", exclude_defaults=True)
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
