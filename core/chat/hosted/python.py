"""Write a function's schema as the Python that Gemini 2.5 receives."""

from collections.abc import Mapping
from typing import Any

from .typescript import as_schema

TYPES = {
    "STRING": "str",
    "INTEGER": "int",
    "NUMBER": "float",
    "BOOLEAN": "bool",
    "NULL": "None",
    "OBJECT": "dict",
}


def declare(name: str, declared: Mapping[str, Any]) -> str:
    """Write a function's declaration, after a dataclass for each nested object."""
    classes: list[str] = []
    schema = declared.get("parameters") or {}
    fields = _fields(name.title().replace("_", ""), schema, classes)
    arguments = "".join(f"    {field},\n" for field in fields)
    docstring = _docstring(declared.get("description"), "Args", schema)
    return "".join(classes) + f"def {name}(\n{arguments}) -> dict:\n{docstring}"


def _properties(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {key: own for key, own in as_schema(schema.get("properties")).items() if isinstance(own, dict)}


def _fields(prefix: str, schema: Mapping[str, Any], classes: list[str]) -> list[str]:
    required = given if isinstance(given := schema.get("required"), list) else []
    return [
        f"{key}: {_type(prefix + key.title().replace('_', ''), own, classes)}"
        + ("" if key in required else " | None = None")
        for key, own in _properties(schema).items()
    ]


def _docstring(description: Any, heading: str, schema: Mapping[str, Any]) -> str:
    rows = "".join(f"    {key}: {own.get('description', '')}\n" for key, own in _properties(schema).items())
    return f'  """{description or ""}\n\n  {heading}:\n{rows}  """\n'


def _type(name: str, schema: Any, classes: list[str]) -> str:
    if not isinstance(schema, dict):
        return "Any"
    if isinstance(values := schema.get("enum"), list):
        return f"Literal[{', '.join(map(repr, values))}]"
    if isinstance(options := schema.get("anyOf"), list):
        return " | ".join(_type(name, option, classes) for option in options)
    if _properties(schema):
        fields = "".join(f"  {field}\n" for field in _fields(name, schema, classes))
        docstring = _docstring(schema.get("description"), "Attributes", schema)
        classes.append(f"@dataclasses.dataclass(kw_only=True)\nclass {name}:\n{docstring}{fields}\n\n")
        return name
    if schema.get("type") == "ARRAY":
        return f"list[{_type(name, schema.get('items'), classes)}]"
    return TYPES.get(str(schema.get("type")), "Any")
