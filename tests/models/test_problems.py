import json

import pytest
from langchain_core.exceptions import ContextOverflowError

from memory_core.errors import LabError
from memory_core.lab.failures import explain
from memory_core.lab.models.calls import Calls
from tests.support.endpoint import Reply

TOOL = {"name": "find", "parameters": {}}  # With one, gpt-6-astra is asked at /responses.
PAGE = "<!doctype html><html><head><title>Sign in to Wi-Fi</title></head><body><p>Welcome</p></body></html>"
GEMINI_KEY = [{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}]
NO_QUOTA = {"error": {"message": "You exceeded your current quota.", "code": "insufficient_quota"}}


def event(data):
    return Reply(raw=f"data: {json.dumps(data)}\n\n", content_type="text/event-stream")


SHAPES = [
    (Reply(status=400, raw={"error": "temperature is wrong"}), "refused the request: “temperature is wrong", False),
    (Reply(status=400, raw=[{"error": {"message": "Bad field"}}]), "refused the request: “Bad field", False),
    (Reply(status=422, raw={"detail": [{"msg": "Field required"}]}), "refused the request: “Field required", False),
    (Reply(status=400, raw={"object": "error", "message": "No template"}), "refused the request: “No template", False),
    (Reply(status=400, raw="Bad things", content_type="text/plain"), "refused the request: “Bad things", False),
    (Reply(status=400, raw=""), "refused the request: “HTTP 400", False),
    (Reply(status=502, raw="<h1>Bad Gateway</h1>", content_type="text/html"), "own. It said: “Bad Gateway", False),
    (Reply(raw={"error": {"message": "No provider", "code": 400}}), "refused the request: “No provider", False),
    (Reply(raw={"error": "Unexpected endpoint"}), "refused the request: “Unexpected endpoint", False),
    (Reply(raw=PAGE, content_type="text/html"), "Check the base URL. It said: “Sign in to Wi-Fi", True),
    (Reply(status=400, raw=GEMINI_KEY), "rejected the API key. It said: “API key not valid", True),
    (Reply("Insufficient Balance", status=402), "used up. It said: “Insufficient Balance", True),
    (Reply(status=429, raw=NO_QUOTA), "used up. It said: “You exceeded", True),
    (Reply("Model Not Exist", status=400), "does not know this model", True),
    (Reply("Region not supported", status=403), "not allowed to use this model. It said: “Region", True),
    (Reply("Slow down", status=429, retry_after=3600), "It said: “Slow down", True),
    (Reply("Request too large for the tier", status=429), "It said: “Request too large", False),
]


def failure(endpoint, reply, streaming, calls=None, name=None):
    endpoint.respond = lambda request: reply
    model = endpoint.model(name, key="private-0123456789").through(calls or Calls())
    with pytest.raises(LabError) as caught:
        model.build(model.name).bind_tools([TOOL]).invoke("Hello", stream=streaming)
    message = explain(caught.value, model)
    assert "Error" not in message and "{" not in message and "<" not in message
    return caught.value


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize(("profile", "name"), [("compatible", "big"), ("openai", "gpt-6-astra")])
def test_every_error_shape_gives_the_providers_reason(serve, profile, name, streaming):
    endpoint = serve(profile)
    for reply, expected, fatal in SHAPES:
        endpoint.requests.clear()
        message = str(failure(endpoint, reply, streaming, calls := Calls(), name))
        assert expected in message
        assert calls.fatal_error == (message if fatal else "")
        assert len(endpoint.requests) == (2 if reply.status == 502 else 1)


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize("raw", [{}, {"choices": None}, {"choices": []}, {"choices": [{}]}, [1], "{", b"\xff\xfe"])
def test_a_body_that_is_no_reply(endpoint, raw, streaming):
    failure(endpoint, Reply(raw=raw), streaming)


@pytest.mark.parametrize(
    ("profile", "name", "data"),
    [
        ("compatible", "big", {"error": {"message": "The GPU fell over"}}),
        ("openai", "gpt-6-astra", {"type": "error", "code": "server_error", "message": "The GPU fell over"}),
        (
            "openai",
            "gpt-6-astra",
            {
                "type": "response.failed",
                "response": {"error": {"code": "server_error", "message": "The GPU fell over"}},
            },
        ),
    ],
)
def test_an_error_inside_a_stream(serve, profile, name, data):
    assert "The GPU fell over" in str(failure(serve(profile), event(data), True, name=name))


@pytest.mark.parametrize(
    "words",
    [
        "Range of input length should be [1, 129024]",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "This model's maximum context length is 65536 tokens.",
        "prompt is too long: 210000 tokens > 200000 maximum",
    ],
)
def test_an_overflow_is_one_kind_of_failure(endpoint, words):
    error = failure(endpoint, Reply(words, status=400), False)
    assert isinstance(error, ContextOverflowError) and words in str(error)


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize("finish", ["error", "network_error", "MALFORMED_FUNCTION_CALL"])
def test_a_reply_that_finishes_with_an_error_is_a_failure(endpoint, finish, streaming):
    assert "an error of its own" in str(failure(endpoint, Reply("It is 48", finish=finish), streaming))


def test_away_from_the_pages_a_rejected_key_names_the_variable(endpoint):
    assert "“No.” Set OPENAI_API_KEY" in str(failure(endpoint, Reply("No.", status=401), False))
