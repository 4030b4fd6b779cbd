"""Write a function's JSON Schema as the TypeScript that OpenAI's models receive."""

import json
from collections.abc import Mapping
from typing import Any

from ..requests import compact

MAX_DEPTH = 32
MAX_EXPANSIONS = 1000  # Of `$ref`, in one function. A few nested ones can stand for millions of lines.


def parse_json(text: str) -> Any:
    """Parse JSON. Any other text stays as it is."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def comment(text: Any, indent: str = "") -> str:
    lines = (line.strip() for line in str(text or "").split("\n"))
    return "".join(f"{indent}// {line}\n" for line in lines if line)


def declare(function: Mapping[str, Any], *, is_old: bool) -> str:
    """Write a function's type. GPT-4 and GPT-3.5, the old ones, get nested objects indented and bare.

    >>> declare({"name": "f", "parameters": {"properties": {"n": {"type": "integer"}}}}, is_old=False)
    'type f = (_: { n?: number }) => any;\\n\\n'
    """
    schema = as_schema(function.get("parameters"))
    argument = ""
    if schema.keys() & {"$ref", "anyOf", "oneOf"} or schema.get("properties"):
        argument = f"_: {'' if is_old else _notes(schema)}{_TypeWriter(schema, is_old).write(schema, 0, ())}"
    return f"{comment(function.get('description'))}type {function['name']} = ({argument}) => any;\n\n"


def as_schema(value: Any) -> Mapping[str, Any]:
    """Give a schema as an object. `true` is a valid one, which allows anything."""
    return value if isinstance(value, dict) else {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _notes(schema: Mapping[str, Any], indent: str = "") -> str:
    return comment(schema.get("title"), indent) + comment(schema.get("description"), indent)


class _TypeWriter:
    def __init__(self, root: Mapping[str, Any], is_old: bool) -> None:
        self._root, self._is_old, self._expansions = root, is_old, 0

    def write(self, given: Any, depth: int, inside: tuple[str, ...]) -> str:
        """Write a type. `inside` has the references being expanded, so that a recursive one ends."""
        schema = as_schema(given)
        kind = schema.get("type")
        if isinstance(reference := schema.get("$ref"), str):
            return self._reference(reference, depth, inside)
        for key, separator in (("anyOf", " | "), ("oneOf", " | "), ("allOf", " & ")):
            if (options := _as_list(schema.get(key))) and "properties" not in schema:
                return separator.join(self.write(option, depth, inside) for option in options)
        if "const" in schema and not self._is_old:
            return compact(schema["const"])
        if values := _as_list(schema.get("enum")):
            return " | ".join(map(compact, values))
        if isinstance(kind, list):
            return " | ".join(self.write({**schema, "type": each}, depth, inside) for each in kind)
        if as_schema(schema.get("properties")):
            return self._object(schema, depth, inside)
        kind = str(kind or "any").lower()
        if kind == "array":
            return f"{self.write(schema.get('items'), depth, inside)}[]"
        return "number" if kind == "integer" else kind

    def _reference(self, reference: str, depth: int, inside: tuple[str, ...]) -> str:
        self._expansions += 1
        if reference in inside or len(inside) > MAX_DEPTH or self._expansions > MAX_EXPANSIONS:
            return "any"
        target = self._root
        for key in reference.split("/")[1:]:
            target = as_schema(target.get(key))
        return _notes(target) + self.write(target, depth, (*inside, reference))

    def _object(self, schema: Mapping[str, Any], depth: int, inside: tuple[str, ...]) -> str:
        indent, required = "  " * depth * self._is_old, _as_list(schema.get("required"))
        rows = []
        for name, given in schema["properties"].items():
            own = as_schema(given)
            above = "" if depth and self._is_old else _notes(own, indent)
            field = f"{name}{'' if name in required else '?'}: {self.write(own, depth + 1, inside)}"
            default = own.get("default")
            after = f" // default: {default if isinstance(default, str) else compact(default)}"
            rows.append((above, field, after if "default" in own else ""))
        if not self._is_old and not any(above or after or "\n" in field for above, field, after in rows):
            return f"{{ {', '.join(field for _, field, _ in rows)} }}"
        return "{\n" + "".join(f"{above}{indent}{field},{after}\n" for above, field, after in rows) + "}"
