"""One scripted step as each of four model APIs would send it: Messages, Responses, Chat Completions and Gemini."""

import itertools
import json

_ids = itertools.count(1)


def anthropic(step, call, model):
    usage = {
        "input_tokens": step.fresh,
        "cache_read_input_tokens": step.cached,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    yield {
        "type": "message_start",
        "message": {
            "id": f"msg_{next(_ids)}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [],
            "stop_reason": None,
            "usage": usage,
        },
    }
    blocks = []
    if step.think:
        deltas = [{"type": "thinking_delta", "thinking": c} for c in step.chunks(step.think)]
        blocks.append(
            (
                {"type": "thinking", "thinking": "", "signature": ""},
                [*deltas, {"type": "signature_delta", "signature": "c2ln"}],
            )
        )
    if call:
        blocks.append(
            (
                {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": call[0], "input": {}},
                [{"type": "input_json_delta", "partial_json": json.dumps(call[1])}],
            )
        )
    else:
        blocks.append(
            ({"type": "text", "text": ""}, ({"type": "text_delta", "text": c} for c in step.chunks(step.text)))
        )
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if call else "end_turn"},
        "usage": {"output_tokens": step.out},
    }
    yield {"type": "message_stop"}


def responses(step, call, model):
    head = {"id": f"resp_{next(_ids)}", "object": "response", "created_at": 1, "model": model}
    output = []
    yield {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}

    def item_events(start, end, deltas):
        at = {"output_index": len(output), "item_id": end["id"]}
        yield {"type": "response.output_item.added", **at, "item": {**end, **start}}
        for delta in deltas:
            yield {**delta, **at}
        yield {"type": "response.output_item.done", **at, "item": end}
        output.append(end)

    if step.think:
        part = {"type": "summary_text", "text": step.think}
        yield from item_events(
            {"summary": []},
            {"type": "reasoning", "id": f"rs_{next(_ids)}", "summary": [part]},
            [{"type": "response.reasoning_summary_part.added", "summary_index": 0, "part": {**part, "text": ""}}]
            + [
                {"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": c}
                for c in step.chunks(step.think)
            ],
        )
    if call:
        namespace, _, name = call[0].rpartition("::")
        item = {"id": f"fc_{next(_ids)}", "call_id": f"call_{next(_ids)}", "name": name, "status": "completed"}
        if namespace:
            item["namespace"] = namespace
        if name == "tool_search":
            item |= {"type": "tool_search_call", "execution": "client", "arguments": call[1]}
        elif isinstance(call[1], str):
            item |= {"type": "custom_tool_call", "input": call[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call[1])}
        yield from item_events({}, item, [])
    else:
        part = {"type": "output_text", "text": step.text, "annotations": []}
        yield from item_events(
            {"content": []},
            {"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": [part]},
            ({"type": "response.output_text.delta", "content_index": 0, "delta": c} for c in step.chunks(step.text)),
        )
    total_in = step.fresh + step.cached
    yield {
        "type": "response.completed",
        "response": {
            **head,
            "status": "completed",
            "output": output,
            "usage": {
                "input_tokens": total_in,
                "input_tokens_details": {"cached_tokens": step.cached},
                "output_tokens": step.out,
                "output_tokens_details": {"reasoning_tokens": step.reasoning},
                "total_tokens": total_in + step.out,
            },
        },
    }


def chat_usage(step):
    total_in = step.fresh + step.cached
    return {
        "prompt_tokens": total_in,
        "completion_tokens": step.out,
        "total_tokens": total_in + step.out,
        "prompt_tokens_details": {"cached_tokens": step.cached},
        "completion_tokens_details": {"reasoning_tokens": step.reasoning},
    }


def chat(step, call, model, mistral=False):
    head = {"id": f"chat_{next(_ids)}", "object": "chat.completion.chunk", "created": 1, "model": model}

    def chunk(delta, finish=None):
        return {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}]}

    for c in step.chunks(step.think):
        yield chunk(
            {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": c}]}]}
            if mistral
            else {"reasoning_content": c}
        )
    if call:
        yield chunk(
            {
                "tool_calls": [
                    {
                        "index": 0,
                        "id": f"call{next(_ids):05}",
                        "type": "function",
                        "function": {"name": call[0], "arguments": json.dumps(call[1])},
                    }
                ]
            }
        )
    else:
        for c in step.chunks(step.text):
            yield chunk({"content": c})
    yield {**chunk({"content": ""}, "tool_calls" if call else "stop"), "usage": chat_usage(step)}
    yield "[DONE]"


def gemini_chunk(part, model, last_step=None):
    chunk = {"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}], "modelVersion": model}
    if step := last_step:
        chunk["candidates"][0]["finishReason"] = "STOP"
        chunk["usageMetadata"] = {
            "promptTokenCount": step.fresh + step.cached,
            "cachedContentTokenCount": step.cached,
            "candidatesTokenCount": step.out - step.reasoning,
            "thoughtsTokenCount": step.reasoning,
            "totalTokenCount": step.fresh + step.cached + step.out,
        }
    return chunk


def gemini(step, call, model):
    if step.think:
        yield gemini_chunk({"thought": True, "text": f"**Thinking** {step.think}"}, model)
    if call:
        yield gemini_chunk({"functionCall": {"name": call[0], "args": call[1]}}, model, step)
    else:
        for c in step.chunks(step.text):
            yield gemini_chunk({"text": c}, model)
        yield gemini_chunk({"text": ""}, model, step)


def unstreamed(path, step, model):
    if "/messages" in path:
        return {
            "id": f"msg_{next(_ids)}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": step.text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": step.fresh, "output_tokens": step.out},
        }
    if "/responses" in path:
        return list(responses(step, None, model))[-1]["response"]
    if "/chat/" in path:
        return {
            "id": "chat_0",
            "object": "chat.completion",
            "created": 1,
            "model": model,
            "usage": chat_usage(step),
            "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": step.text}}],
        }
    return gemini_chunk({"text": step.text}, model, step)
