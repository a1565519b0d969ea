"""Where the broker is, and as whom to call it: the settings that the command reads."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from .errors import InvalidRequest, NoBroker

PathText = str | os.PathLike[str]

CURVE_KEYS = ("broker_key", "public_key", "secret_key")
Z85_KEY_SIZE = 40
RECONNECT_TIMEOUT_S = 120


@dataclass(frozen=True)
class Settings:
    home: Path
    endpoints: list[str]  # none for the home's own broker
    tenant: str | None
    patience_s: float
    key: str | None = field(repr=False)
    curve_keys: dict[str, str] = field(repr=False)


def read_text(path: PathText) -> str:
    try:
        return Path(path).expanduser().read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InvalidRequest(f"cannot read {path}: {error}") from None


def find_home(given: PathText | None) -> Path:
    if named := given or os.environ.get("ASKQ_HOME"):
        return Path(named).expanduser().absolute()
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (state if state.is_absolute() else Path.home() / ".local/state") / "askq"


def read_settings_file(path: Path) -> dict[str, str]:
    values = {}
    for line in read_text(path).splitlines() if os.path.exists(path) else []:
        name, _, value = line.strip().removeprefix("export ").partition("=")
        value = value.strip()
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        values[name.strip()] = value[1:-1] if is_quoted else value
    return values


def find_key(layers: list[dict[str, str]]) -> str | None:
    for layer in layers:
        if layer.get("ASKQ_KEY"):
            return layer["ASKQ_KEY"]
        if layer.get("ASKQ_KEY_FILE"):
            return read_text(layer["ASKQ_KEY_FILE"]).strip()
    return None


def read_owner_key(home: Path) -> str:
    path = home / "owner.key"
    if not os.path.exists(path):
        raise NoBroker(
            f"no broker is running: there is no {path}. Start one with `askq up`, "
            "or name a remote one in ASKQ_BROKER"
        )
    return read_text(path).strip()


def read_curve_keys(endpoints: list[str], path: PathText | None) -> dict[str, str]:
    if all(endpoint.startswith("ipc://") for endpoint in endpoints):
        return {}
    if not all(endpoint.startswith("tcp://") for endpoint in endpoints):
        raise InvalidRequest(
            "a broker's endpoints are all tcp://HOST:PORT or all ipc://PATH, "
            f"not {', '.join(endpoints)}"
        )
    if not path:
        raise InvalidRequest(
            "a TCP broker needs credentials or ASKQ_CREDENTIALS: "
            "a file from `askq credentials create`"
        )
    try:
        content = json.loads(read_text(path))
        if all(len(content[name].encode()) == Z85_KEY_SIZE for name in CURVE_KEYS):
            return {name: content[name] for name in CURVE_KEYS}
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise InvalidRequest(
        f"{path} is not a credentials file. Make one with `askq credentials create`"
    )


def find_settings(
    broker: str | None,
    credentials: PathText | None,
    key: str | None,
    tenant: str | None,
    home: PathText | None,
    reconnect_timeout: float | None,
) -> Settings:
    """An argument wins over a variable, and that over a line of the home's `settings`."""
    folder = find_home(home)
    layers = [dict(os.environ), read_settings_file(folder / "settings")]

    def setting(variable: str) -> str | None:
        return next((layer[variable] for layer in layers if layer.get(variable)), None)

    listed = (broker or setting("ASKQ_BROKER") or "").split(",")
    endpoints = [endpoint.strip() for endpoint in listed if endpoint.strip()]
    # An empty key must not fall back on the owner's, which may do anything.
    key = find_key(layers) if key is None else key
    # The owner's key is for the home's own broker, and never goes to another.
    if key is None and not endpoints:
        key = read_owner_key(folder)
    if reconnect_timeout is None:
        seconds = setting("ASKQ_RECONNECT_TIMEOUT") or str(RECONNECT_TIMEOUT_S)
        if not seconds.isdecimal():
            raise InvalidRequest(f"ASKQ_RECONNECT_TIMEOUT must be a whole number, not {seconds}")
        reconnect_timeout = int(seconds)
    return Settings(
        home=folder,
        endpoints=endpoints,
        tenant=tenant or setting("ASKQ_TENANT"),
        patience_s=reconnect_timeout,
        key=key,
        curve_keys=read_curve_keys(endpoints, credentials or setting("ASKQ_CREDENTIALS")),
    )
