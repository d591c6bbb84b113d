"""One answer in the words of each model API: as a plain JSON body, and as server-sent events."""

import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from .replies import Json, ToolInput

Rendered = tuple[Json, list[Json | str]]


@dataclass(frozen=True)
class Answer:
    model: str
    text: str
    call: tuple[str, ToolInput] | None
    namespace: str | None
    tokens_in: int
    tokens_out: int


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def anthropic(answer: Answer) -> Rendered:
    block: Json
    if answer.call:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": answer.call[0], "input": answer.call[1]}
        opening = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.call[1])}
    else:
        block = {"type": "text", "text": answer.text}
        opening = {**block, "text": ""}
        delta = {"type": "text_delta", "text": answer.text}
    stop = {"stop_reason": "tool_use" if answer.call else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": answer.tokens_in, "output_tokens": answer.tokens_out}
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": answer.model}
    started: Json = {**head, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 0}}
    return {**head, **stop, "content": [block], "usage": usage}, [
        {"type": "message_start", "message": started},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": answer.tokens_out}},
        {"type": "message_stop"},
    ]


def responses(answer: Answer) -> Rendered:
    item: Json = {"id": new_id("item"), "status": "completed"}
    match answer.call:
        case None:
            content = [{"type": "output_text", "text": answer.text, "annotations": []}]
            item |= {"type": "message", "role": "assistant", "content": content}
        case (name, str(text)):
            item |= {"type": "custom_tool_call", "call_id": new_id("call"), "name": name, "input": text}
        case (name, fields):
            item |= {"type": "function_call", "call_id": new_id("call"), "name": name, "arguments": json.dumps(fields)}
    if answer.namespace:
        item["namespace"] = answer.namespace
    usage = {
        "input_tokens": answer.tokens_in,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": answer.tokens_out,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": answer.tokens_in + answer.tokens_out,
    }
    head = {"id": new_id("resp"), "object": "response", "model": answer.model}
    whole = {**head, "status": "completed", "output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": {**head, "status": "in_progress", "output": [], "usage": None}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def chat(answer: Answer) -> Rendered:
    message: Json = {"role": "assistant", "content": answer.text}
    if answer.call:
        function = {"name": answer.call[0], "arguments": json.dumps(answer.call[1])}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    finish = "tool_calls" if answer.call else "stop"
    usage = {
        "prompt_tokens": answer.tokens_in,
        "completion_tokens": answer.tokens_out,
        "total_tokens": answer.tokens_in + answer.tokens_out,
    }
    head = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": answer.model}
    chunk = {**head, "object": "chat.completion.chunk"}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {**head, "object": "chat.completion", "usage": usage, "choices": [choice]}, [
        {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        "[DONE]",
    ]


def gemini(answer: Answer) -> Rendered:
    part = {"functionCall": {"name": answer.call[0], "args": answer.call[1]}} if answer.call else {"text": answer.text}
    whole = {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": answer.tokens_in,
            "candidatesTokenCount": answer.tokens_out,
            "totalTokenCount": answer.tokens_in + answer.tokens_out,
        },
    }
    return whole, [whole]


# By how the request's path ends.
DIALECTS: dict[str, Callable[[Answer], Rendered]] = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}
