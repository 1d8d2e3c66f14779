"""Defines what all the parts of a script share: their base class, and how their text and JSON are cleaned."""

import json
import math
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from memory_core.text.cleaning import well_formed
from memory_core.text.language import _

MAX_DEPTH = 50
"""How many levels deep a log's data may be nested."""


def too_deep() -> str:
    """Return the cause to report when data is nested past the limit."""
    return _("it is nested more than {limit} levels deep", limit=MAX_DEPTH)


def _clean(text: str) -> str:
    """Make text well-formed. Plain ASCII is passed at once, since a large log has a great deal of it."""
    return text if text.isascii() and "\0" not in text else well_formed(text)


def _not_blank(text: str) -> str:
    """Return text as it is. Raise ValueError if it is empty or only white space."""
    if not text or text.isspace():
        raise ValueError(_("is empty"))
    return text


Text = Annotated[str, AfterValidator(_clean)]
Words = Annotated[Text, AfterValidator(_not_blank)]
"""Text that is not blank."""


def json_value(value: Any, depth: int = 0) -> Any:
    """Convert a value to JSON data that every checkpointer and provider accepts. Anything else becomes text."""
    if depth > MAX_DEPTH:
        raise ValueError(too_deep())
    match value:
        case str():
            return _clean(str(value))
        case dict():
            return {_clean(str(key)): json_value(item, depth + 1) for key, item in value.items()}
        case list() | tuple():
            return [json_value(item, depth + 1) for item in value]
        case None:
            return None
        case int() if abs(value) < 2**63:  # Checkpoints hold no wider integer.
            return value
        case float() if math.isfinite(value):
            return value
    return _clean(str(value))


def json_text(value: Any) -> str:
    """Return text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(json_value(value), ensure_ascii=False)


def is_unset(value: object) -> bool:
    """Tell pydantic to leave a field out, so that a script without it keeps the digest that it was stored under."""
    return value in (None, "", ())


@cache
def _field_names(model: type[BaseModel]) -> frozenset[str]:
    """Return a model's field names. They are cached, since every part of every turn asks for them."""
    return frozenset(model.model_fields)


class ScriptData(BaseModel):
    """Makes the parts of a script immutable, refuses unknown keys, and accepts keys in any letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case_and_nulls_as_defaults(cls, value: Any) -> Any:
        """Put the keys in lower case, and drop each optional field that is null so that its default applies."""
        if not isinstance(value, dict) or (value.keys() <= _field_names(cls) and None not in value.values()):
            return value
        fields = {str(key).strip().lower(): item for key, item in value.items()}
        if len(fields) < len(value):  # Two keys differ only in case, so validation is left to refuse one.
            return value
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {key: item for key, item in fields.items() if item is not None or key not in optional}
