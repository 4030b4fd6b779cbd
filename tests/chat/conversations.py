"""Seeded requests in OpenAI's shape, with tools, calls and results. The texts are model-written."""

import json
import random
import string

PHRASES = [
    *(
        "Where is the night ferry?",
        "user",
        "Het regent al de hele dag.",
        "今天的茶很好喝。",
        "Ça coûte 3,50 €",
    ),
    *(
        'She said "no".',
        "a\tb",
        "first line\nsecond line",
        "def f(x):\n    return x",
        "👩‍🔬",
        "<b>bold</b>",
        "1907",
    ),
]


def tool(name, description, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


TOOLS = [
    tool(
        "find_ferry",
        "Find a crossing.",
        port={"type": "string", "description": "Where it leaves."},
        deck={"type": "string", "description": "Which deck", "enum": ["upper", "lower"]},
    ),
    tool("convert", "Convert € to ¥.", port={"type": "string", "description": "Whose rate to take."}),
]


def generated(count, seed=0, *, tools=True, parallel=True):
    """Every other request has tools. Some end with the assistant, and some with a tool's result."""
    rng = random.Random(seed)

    def text():
        return " ".join(rng.choices(PHRASES, k=rng.randint(1, 6)))

    def call():
        arguments = json.dumps({"port": rng.choice(PHRASES)}, ensure_ascii=False)
        function = {"name": rng.choice(TOOLS)["function"]["name"], "arguments": arguments}
        return {
            "id": "".join(rng.choices(string.ascii_letters, k=9)),
            "type": "function",
            "function": function,
        }

    for number in range(count):
        with_tools = tools and number % 2
        messages = [{"role": "system", "content": text()}] if rng.random() < 0.6 else []
        for _ in range(rng.randint(1, 3)):
            messages.append({"role": "user", "content": text()})
            if with_tools and rng.random() < 0.7:
                calls = [call() for _ in range(rng.randint(1, 2) if parallel else 1)]
                messages.append({"role": "assistant", "content": "", "tool_calls": calls})
                messages += [{"role": "tool", "content": text(), "tool_call_id": c["id"]} for c in calls]
            messages.append({"role": "assistant", "content": text()})
        yield {
            "messages": messages[: None if rng.random() < 0.3 else -1],
            **({"tools": TOOLS} if with_tools else {}),
        }


def with_parsed_arguments(messages):
    """As servers hand messages to a template."""
    messages = json.loads(json.dumps(messages))
    for call in (call for message in messages for call in message.get("tool_calls", [])):
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return messages
