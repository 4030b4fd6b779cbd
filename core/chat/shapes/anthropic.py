"""The blocks of Anthropic's Messages API. The rest of a request is laid out as OpenAI's is."""

from .fields import Fields, Piece, Thought, ToolOutput, as_list, as_text, dig, take_call


def part(block: Fields) -> list[Piece] | None:
    if block.kind.endswith("tool_use"):  # Also those of tools that the server runs.
        return [take_call(block)]
    if block.kind.endswith("tool_result") and "tool_use_id" in block:
        return [ToolOutput(block.take("content"), block.take("tool_use_id"))]
    if block.kind == "thinking":  # Mistral's holds a list of parts.
        thoughts = as_list(block.take("thinking", "text"))
        texts = (dig(each, "text") if isinstance(each, dict) else each for each in thoughts)
        return [Thought("".join(map(as_text, texts)))]
    if block.kind == "compaction" and "content" in block:
        return [as_text(block.take("content"))]
    if block.kind == "search_result":
        return [as_text(block.take("source")), as_text(block.take("title")), *_texts(block)]
    if block.kind == "document" and dig(block.peek("source"), "type") in ("text", "content"):
        source = block.inside("source")
        source.take("media_type")
        own = (block.take("title"), block.take("context"), source.take("data"))
        return [*map(as_text, filter(None, own)), *_texts(source)]
    return None


def _texts(holder: Fields) -> list[Piece]:
    return [
        as_text(holder.child(each, "content").take("text") if isinstance(each, dict) else each)
        for each in as_list(holder.take("content"))
    ]
