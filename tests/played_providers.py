"""Scripts for `ModelServer` that behave as each provider's documents describe.

Each takes `say`, which gives the answer to a call, and the tokens that the model thinks before it.
"""

import json

from tests.model_server import Answer, Status, completion, tokens_read

THOUGHT = "Hmm. "  # Counted as one token.


def within_limit(call, text, thinking):
    """What is left of the thinking and the answer when both count against the limit."""
    room = call.limit - thinking
    if room > len(text) // 4:
        return Answer(text, thinking=thinking)
    return Answer(text[: max(0, room - 1) * 4], "cut off", thinking=min(thinking, call.limit - 1))


def claude(say, thinking=300):
    def script(call):
        if "temperature" in call.body:
            return Status(400, "`temperature` is not supported for this model.")
        schema = json.dumps(call.schema or "")
        if call.schema and (call.schema.get("additionalProperties") is not False or '"minimum"' in schema):
            return Status(400, "output_config.format.schema: 'additionalProperties' must be explicitly set to false")
        if "write out your reasoning" in call.system:
            details = {"type": "refusal", "category": "reasoning_extraction", "explanation": None}
            return completion(call, Answer("", "refused")) | {"stop_details": details}
        return within_limit(call, say(call), 0 if call.effort == "none" else thinking)

    return script


def openai_reasoning(say, thinking=300):
    def script(call):
        if "max_tokens" in call.body:
            return Status(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in call.body:
            return Status(400, "Unsupported value: 'temperature' does not support 0.2 with this model.")
        if call.limit <= thinking:
            return Status(400, "Could not finish the message because max_tokens or model output limit was reached.")
        return within_limit(call, say(call), thinking)

    return script


def _as_text(call, answer):
    """The reply of a server that does not count thinking apart, its message, and the thinking's text."""
    reply = completion(call, answer)
    del reply["usage"]["completion_tokens_details"]
    return reply, reply["choices"][0]["message"], THOUGHT * answer.thinking


def gpt_oss(say, thinking=300):
    """On vLLM, LM Studio or Ollama. It thinks whatever the effort."""

    def script(call):
        reply, message, thought = _as_text(call, within_limit(call, say(call), thinking))
        message["reasoning"] = thought
        return reply

    return script


def inline_thinker(say, thinking=300):
    def script(call):
        reply, message, thought = _as_text(call, within_limit(call, say(call), thinking))
        message["content"] = f"<think>\n{thought}" + (message["content"] and f"\n</think>\n\n{message['content']}")
        return reply

    return script


def mistral(say, thinking=300):
    def script(call):
        if "reasoning_effort" in call.body:
            return Status(422, body=b'{"detail": [{"type": "extra_forbidden", "msg": "Extra inputs not permitted"}]}')
        reply, message, thought = _as_text(call, within_limit(call, say(call), thinking))
        parts = [{"type": "thinking", "thinking": [{"type": "text", "text": thought}]}]
        message["content"] = [*parts, {"type": "text", "text": message["content"]}]
        return reply

    return script


def gemini(say, thinking=300):
    def script(call):
        answer = within_limit(call, say(call), thinking)
        reply, _, _ = _as_text(call, answer)
        reply["usage"]["completion_tokens"] -= answer.thinking
        return reply

    return script


def silent_gateway(say, thinking=300):
    """It shows neither the thinking nor its count."""
    return lambda call: _as_text(call, within_limit(call, say(call), thinking))[0]


def ollama(say, context):
    """A model that does not think. What does not fit the context is dropped without a word."""

    def script(call):
        if call.effort not in (None, "none") and call.api == "openai":
            return Status(400, f'"{call.model}" does not support thinking')
        return Answer(say(call), input_tokens=min(context, tokens_read(call)))

    return script


def vllm(say, context):
    def script(call):
        if tokens_read(call) + call.body.get("max_tokens", 0) > context:
            return Status(400, f"This model's maximum context length is {context} tokens, counting the completion.")
        return say(call)

    return script


THINKERS = [
    ("anthropic", claude),
    *(("openai", play) for play in (openai_reasoning, gpt_oss, inline_thinker, mistral, gemini, silent_gateway)),
]
