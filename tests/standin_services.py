"""Scripts that make the stand-in behave as particular services are documented or reported to."""

from support import http_error, marks

WINDOW_ERRORS = {  # for a prompt and a room that together pass a limit
    "vllm": (400, "This model's maximum context length is {limit} tokens. However, you requested "
             "{both} tokens ({prompt} in the messages, {room} in the completion)."),
    "newer vllm": (400, "'max_tokens' or 'max_completion_tokens' is too large: {room}."),
    "groq": (413, "Request too large on tokens per minute (TPM): Limit {limit}, Requested {both}"),
    "openai": (429, "Request too large on tokens per min (TPM): Limit {limit}, Requested {both}."),
    "fireworks": (400, "Requests with max_tokens > 4096 must have stream=true"),
    "anthropic": (400, "input length and `max_tokens` exceed context limit: {prompt} + {room}"),
}  # fmt: skip


def tokens_of(request):
    return request.body.get("max_tokens") or request.body.get("max_completion_tokens")


def window(service, limit=8192):
    def script(request):
        prompt, room = len(request.prompt) // 4, tokens_of(request) or 0
        status, words = WINDOW_ERRORS[service]
        said = words.format(limit=limit, prompt=prompt, room=room, both=prompt + room)
        return http_error(status, said) if prompt + room > limit else None

    return script


def bedrock(request):
    if request.route.startswith("post /model/anthropic."):
        return 400, {
            "message": "Invocation of this model with on-demand throughput isn\u2019t supported."
        }
    if request.body["anthropic_version"] != "bedrock-2023-05-31":
        return 400, {"message": "Invalid API version"}
    return None


def mistral(request):
    if request.body.get("temperature") == 0 and request.body.get("top_p") != 1:
        return 400, {"object": "error", "message": "top_p must be 1 when using greedy sampling."}
    return None


def deepseek(request):
    if request.body.get("response_format", {}).get("type") == "json_schema":
        return http_error(400, "This response_format type is unavailable now")
    return marks()


def azure_o_series(request):
    words = "Model o3 is enabled only for api versions 2024-12-01-preview and later"
    return http_error(400, words) if "2024-10-21" in request.query else None


def changed(usage=None, message=None, text=None):
    """Replies as usual, with these fields in place of the usual ones."""

    def script(request):
        status, body = request.reply(marks() if text is None else text, tokens=3000)
        body["usage"] |= usage or {}
        body["choices"][0]["message"] |= message or {}
        return status, body

    return script


def fills_its_room(request):
    status, body = request.reply(marks())
    body["usage"]["output_tokens"] = tokens_of(request)
    return status, body
