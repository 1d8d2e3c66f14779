"""Which model answers: the offline stand-in, a model on this computer, or one behind the OpenAI protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import SecretStr

from memory_core.errors import InputError, LabError
from memory_core.lab.failures import explain
from memory_core.lab.models.calls import Calls
from memory_core.lab.models.connection import Attempt, Connection
from memory_core.lab.models.local.chat_model import LocalModel
from memory_core.lab.models.local.files import full_name, short_name
from memory_core.lab.models.providers import PRESETS, provider_of
from memory_core.lab.settings import environment
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.records.record import LOCAL, OFFLINE, is_local
from memory_core.text.language import N_, _, labelled

STAND_IN = N_("the offline stand-in (not an LLM)")
_PING_TOOL = {"name": "ping", "description": "Checks the line.", "parameters": {"type": "object", "properties": {}}}
_keys_used: set[int] = set()
"""A hash of each base URL and key with which a model has been built in this process."""


@dataclass(frozen=True)
class ModelChoice(Connection):
    """The model that answers. The default is the stand-in, and others come from `real_model` and `local_model`."""

    @property
    def local(self) -> bool:
        """Tell whether the model is a real one that runs on this computer."""
        return not self.base_url and is_local(self.name)

    @property
    def offline(self) -> bool:
        """Tell whether the model is the stand-in."""
        return not self.base_url and not self.local

    @property
    def free(self) -> bool:
        """Tell whether the model costs nothing, because no endpoint is called."""
        return not self.base_url

    @property
    def provider(self) -> str:
        """Return a short name, safe to store, for the rules that the endpoint follows. It is empty with no endpoint."""
        return provider_of(self.base_url, self.name) if self.base_url else ""

    def through(self, calls: Calls, scope: str = "") -> "ModelChoice":
        """Return a copy whose requests go through `calls`, for one attempt at a run. Call this again for each attempt.

        Args:
            calls: What the job's requests share, including the way to stop them.
            scope: The name under which the run's answers are kept.
        """
        return self if self.offline else replace(self, attempt=Attempt(calls, scope))

    def build(self, name: str) -> BaseChatModel:
        """Return the chat model for `name`, which is this choice's own name or its summariser's."""
        if self.offline:
            return OfflineModel()
        if self.local:
            return LocalModel(model=name, connection=self)
        from memory_core.lab.models.remote import RemoteModel  # Importing the client takes a second.

        _keys_used.add(hash((self.base_url, self.key)))
        return RemoteModel(model=name, connection=self)

    def embeddings(self) -> Embeddings | None:
        """Return the endpoint's embedding model, if one was named."""
        if not (self.base_url and self.embedding_model):
            return None
        from memory_core.lab.models.remote import RemoteEmbeddings

        return RemoteEmbeddings(self)


def local_model(source: str = "") -> ModelChoice:
    """Choose a model on this computer, which also writes the summaries. Nothing is fetched or loaded yet.

    Args:
        source: A model on the Hugging Face hub, or a folder. Empty means the default model.
    """
    name = full_name(source)
    return ModelChoice(name, name)


def named_model(model: str = "", base_url: str = "", summariser: str = "") -> ModelChoice:
    """Choose the model that the command line's flags, or the same keywords in Python, ask for.

    Args:
        model: Empty or `offline` for the stand-in, `local` or `local:NAME`, or a model's name at the endpoint.
        base_url: The endpoint. With one, even a name such as `local` is that endpoint's.
        summariser: Another model at the same endpoint, to write the summaries.
    """
    model, summariser = model.strip(), summariser.strip()
    if model in ("", OFFLINE) and not base_url and not summariser:
        return ModelChoice()
    names_a_local_model = any(name.partition(":")[0] == LOCAL for name in (model, summariser))
    if base_url or not names_a_local_model:
        return real_model(model, base_url, summariser)
    if summariser not in ("", model):
        raise InputError(_("A local model both answers and writes the summaries: give --model local, and no other."))
    return local_model(model.partition(":")[2] or environment().local_model)


def real_model(
    name: str, base_url: str = "", summariser: str = "", key: str = "", embedding_model: str = ""
) -> ModelChoice:
    """Choose a model at an endpoint, and decide which key may be sent there.

    Args:
        name: The model's name at the endpoint.
        base_url: The endpoint. The default is OPENAI_BASE_URL.
        summariser: Another model there, to write the summaries.
        key: The API key. Without one, OPENAI_API_KEY is used for OPENAI_BASE_URL alone.
        embedding_model: A model there with which to search long-term memory by meaning.
    """
    env = environment()
    name, key = name.strip(), key.strip()
    configured_url = env.base_url.strip().rstrip("/")
    base_url = base_url.strip().rstrip("/") or configured_url
    if not name or name == OFFLINE:
        raise InputError(_("Name the model to use at this endpoint."))
    _check_url(base_url)
    public = base_url in {preset.base_url for preset in PRESETS.values() if preset.public}
    if env.shared and not public:
        raise InputError(_("This shared server only connects to its preset providers."))
    uses_environment = not key and not env.shared and base_url == configured_url
    if uses_environment and env.api_key:
        key = env.api_key.get_secret_value().strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(_("The API key holds characters that no key has. Paste it again."))
    if public and not key:
        raise InputError(_("This provider needs an API key."))
    return ModelChoice(
        name,
        summariser.strip() or name,
        base_url=base_url,
        key=SecretStr(key) if key else None,
        uses_environment=uses_environment,
        embedding_model=embedding_model.strip(),
    )


def was_sent_by_default(key: str) -> bool:
    """Tell whether this key may have been sent to OPENAI_BASE_URL, because a model was built with the two."""
    return hash((environment().base_url.strip().rstrip("/"), SecretStr(key.strip()))) in _keys_used


def is_url(text: str) -> bool:
    """Tell whether a text is an http or https URL with a host."""
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def _check_url(base_url: str) -> None:
    """Raise `InputError` unless a base URL is well formed, and has no part that could hold a secret."""
    if not is_url(base_url):
        raise InputError(_("The base URL must look like https://host/v1."))
    url = urlsplit(base_url)
    if "@" in url.netloc or url.query:
        raise InputError(_("The base URL must not hold a password or a query. Give the key on its own."))


def describe_model(name: str) -> str:
    """Return a recorded model name as it is shown to users."""
    if is_local(name):
        return _("{model} (on this computer)", model=short_name(name))
    return _(STAND_IN) if name == OFFLINE else name


def check_connection(choice: ModelChoice, calls: Calls | None = None) -> None:
    """Send the smallest request of each kind that a chat makes, and raise an error if one fails.

    The request streams, and has a tool and a call that the model did not make, since providers' rules differ there.

    Args:
        choice: The models to try.
        calls: A way to stop the check.
    """
    choice = choice.through(calls or Calls(patience=0))
    history = [
        SystemMessage("Be brief."),
        HumanMessage("Check the line, then reply with OK."),
        AIMessage("", tool_calls=[{"id": "call_ping", "name": "ping", "args": {}}]),
        ToolMessage("The line works.", tool_call_id="call_ping"),
    ]
    with _labelling_errors(choice.name, choice):
        list(choice.build(choice.name).bind_tools([_PING_TOOL]).stream(history))
    if choice.summariser != choice.name:
        with _labelling_errors(choice.summariser, choice):
            choice.build(choice.summariser).invoke("Reply with OK.")
    with _labelling_errors(choice.embedding_model, choice):
        if embeddings := choice.embeddings():
            embeddings.embed_query("OK")


@contextmanager
def _labelling_errors(name: str, choice: ModelChoice) -> Iterator[None]:
    """Put the model's name before any error that the block raises."""
    try:
        yield
    except Exception as error:
        raise LabError(labelled(name, explain(error, choice))) from None
