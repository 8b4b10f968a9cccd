"""Validating YAML against pydantic models, with errors that name the line and the fix."""

from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from discovery.errors import suggestion
from discovery.files.yaml import Document, Key

_EXPECTED = {
    "string_type": 'must be one text. Put it in "double quotes".',
    "path_type": "must be a file's path.",
    "int_parsing": "must be a whole number.",
    "int_type": "must be a whole number.",
    "float_parsing": "must be a number, such as 2.50.",
    "bool_parsing": "must be true or false.",
    "tuple_type": "must be a list, such as [a, b].",
    "model_type": "must hold `key: value` lines.",
    "dict_type": "must hold `key: value` lines.",
    "string_too_short": "is empty. Fill it in.",
}


class Section(BaseModel):
    """A part of a file that people edit: unknown keys are errors, and a blank key is left unset."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blank_keys(cls, content: Any) -> Any:
        if isinstance(content, dict):
            return {key: value for key, value in content.items() if value is not None}
        return content


def short_for(key: str) -> BeforeValidator:
    """Return a validator that reads one value as `{key: value}`, as in `model: local`."""

    def expand(value: Any) -> Any:
        return {key: value} if isinstance(value, str | Path) else value

    return BeforeValidator(expand)


Model = TypeVar("Model", bound=BaseModel)


def check(document: Document, model: type[Model], content: Any, key: Key = ()) -> Model | None:
    """Validate part of a YAML document, and add any problems to the document.

    Args:
        document: The parsed file.
        model: The pydantic model that the part should fit.
        content: The part.
        key: Where the part stands in the document, so that problems get their lines.

    Returns:
        The validated part, or None if it has problems.
    """
    try:
        return model.model_validate(content, context={"folder": document.path.parent})
    except ValidationError as error:
        for detail in error.errors():
            document.complain((*key, *detail["loc"]), _explain(detail, model))
        return None


def _explain(detail: ErrorDetails, model: type[BaseModel]) -> str:
    names = [part for part in detail["loc"] if isinstance(part, str)]
    name = f"`{'.'.join(names)}`" if names else "this part"
    match detail["type"]:
        case "extra_forbidden":
            return f"unknown key {name}. {suggestion(names[-1], _keys(model, names[:-1]))}"
        case "missing":
            return f"{name} is missing. Add it."
        case "value_error":
            return f"{name} {detail['ctx']['error']}"
        case "literal_error":
            return f"{name} is {detail['input']!r}. Use {detail['ctx']['expected']}."
        case kind:
            plain = detail["msg"].replace("Input should", "must")
            return f"{name} {_EXPECTED.get(kind, plain + '.')}"


def _keys(model: type[BaseModel], names: list[str]) -> list[str]:
    """Return the keys allowed in the section that `names` leads to."""
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    if not names:
        return list(fields)
    types = [fields[names[0]].annotation]
    for kind in types:
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return _keys(kind, names[1:])
        types.extend(get_args(kind))
    return []
