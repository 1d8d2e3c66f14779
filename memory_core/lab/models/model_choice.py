"""Which model answers: the offline stand-in, or one behind the OpenAI protocol."""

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
from memory_core.lab.models.calls import Attempt, Calls, Connection
from memory_core.lab.models.providers import PRESETS, provider_of
from memory_core.lab.settings import environment
from memory_core.lab.stand_in.model import OfflineModel
from memory_core.records.record import OFFLINE
from memory_core.text.language import N_, _, labelled

STAND_IN = N_("the offline stand-in (not an LLM)")
_PING = {"name": "ping", "description": "Checks the line.", "parameters": {"type": "object", "properties": {}}}
_keys_used: set[int] = set()


@dataclass(frozen=True)
class ModelChoice(Connection):
    """The default is the offline model. Real ones come from `real_model`, which decides on the key."""

    @property
    def offline(self) -> bool:
        return not self.base_url

    @property
    def provider(self) -> str:
        """Whose rules the endpoint follows: a short name that is safe to store, and empty for the stand-in."""
        return "" if self.offline else provider_of(self.base_url, self.name)

    def through(self, calls: Calls, scope: str = "") -> "ModelChoice":
        """The same choice, for one go at the run that `scope` names. Call it anew for each go."""
        return self if self.offline else replace(self, attempt=Attempt(calls, scope))

    def build(self, name: str) -> BaseChatModel:
        if self.offline:
            return OfflineModel()
        from memory_core.lab.models.remote import RemoteModel  # A second of imports that offline use never needs.

        _keys_used.add(hash((self.base_url, self.key)))
        return RemoteModel(model=name, connection=self)

    def embeddings(self) -> Embeddings | None:
        if self.offline or not self.embedding_model:
            return None
        from memory_core.lab.models.remote import RemoteEmbeddings

        return RemoteEmbeddings(self)


def real_model(
    name: str, base_url: str = "", summariser: str = "", key: str = "", embedding_model: str = ""
) -> ModelChoice:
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
    """Whether a model was built with this key for OPENAI_BASE_URL."""
    return hash((environment().base_url.strip().rstrip("/"), SecretStr(key.strip()))) in _keys_used


def is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def _check_url(base_url: str) -> None:
    if not is_url(base_url):
        raise InputError(_("The base URL must look like https://host/v1."))
    url = urlsplit(base_url)
    if "@" in url.netloc or url.query:
        raise InputError(_("The base URL must not hold a password or a query. Give the key on its own."))


def describe_model(name: str) -> str:
    return _(STAND_IN) if name == OFFLINE else name


def check_connection(choice: ModelChoice) -> None:
    """The smallest requests of each kind that a chat makes.

    The model gets tools, and a call that it did not make, and must stream: where providers' rules differ.
    """
    choice = choice.through(Calls(patience=0))
    history = [
        SystemMessage("Be brief."),
        HumanMessage("Check the line, then reply with OK."),
        AIMessage("", tool_calls=[{"id": "call_ping", "name": "ping", "args": {}}]),
        ToolMessage("The line works.", tool_call_id="call_ping"),
    ]
    with _naming(choice.name, choice):
        list(choice.build(choice.name).bind_tools([_PING]).stream(history))
    if choice.summariser != choice.name:
        with _naming(choice.summariser, choice):
            choice.build(choice.summariser).invoke("Reply with OK.")
    with _naming(choice.embedding_model, choice):
        if embeddings := choice.embeddings():
            embeddings.embed_query("OK")


@contextmanager
def _naming(name: str, choice: ModelChoice) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise LabError(labelled(name, explain(error, choice))) from None
