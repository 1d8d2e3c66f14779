"""The docs' table of settings. To rewrite it, run: python -m tests.strategies.test_settings_table"""

import json
import re

from memory_core.lab.strategies.built_in import BUILT_IN
from tests.support.programs import ROOT

PAGE = ROOT / "docs" / "strategies.md"
TABLE = re.compile(r"(?<=<!-- settings: generated -->\n).*?(?=<!-- end of settings -->)", re.DOTALL)


def settings_table():
    owners = {}
    for strategy in BUILT_IN:
        for name, field in strategy.settings.model_fields.items():
            bounds = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)}
            allowed = "{ge:,} to {le:,}".format(**bounds) if bounds else ""
            default = "built in" if isinstance(field.default, str) else f"`{json.dumps(field.default)}`"
            owners.setdefault((name, default, allowed, field.description), []).append(strategy.name)
    rows = [
        f"| `{name}` | {', '.join(names)} | {default} | {allowed} | {meaning} |\n"
        for (name, default, allowed, meaning), names in owners.items()
    ]
    return "| Setting | Strategies | Default | Range | Meaning |\n|---|---|---|---|---|\n" + "".join(rows)


def test_the_documented_settings_are_the_real_ones():
    assert TABLE.findall(PAGE.read_text(encoding="utf-8")) == [settings_table()], __doc__


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(lambda _: settings_table(), PAGE.read_text(encoding="utf-8")), encoding="utf-8")
