"""Start the dashboard's server with the packaged settings, from any folder."""

import socket
import threading
import time
import tomllib
import webbrowser
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dashboard.app import app
from dashboard.server import LOCK, TOKEN

if TYPE_CHECKING:
    from calibcore.analysis import Study

_CONFIG = Path(__file__).with_name(".streamlit") / "config.toml"
_EVERY_INTERFACE = ("0.0.0.0", "::")


def server_settings(host: str, port: int) -> dict[str, Any]:
    """Passed values beat any stray config file in the user's folders."""
    packaged = tomllib.loads(_CONFIG.read_text(encoding="utf-8"))
    settings = dict(_flattened(packaged))
    # Serving every interface is a choice to be reached by names that we cannot list.
    reachable_as = "*" if host in _EVERY_INTERFACE else host
    return settings | {
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": [*settings["server.allowedHosts"], reachable_as],
        # Streamlit's own greeting looks up the public address when serving every interface.
        "logger.hideWelcomeMessage": True,
    }


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def launch(host: str, port: int, opening: "Study | None", *, open_browser: bool) -> None:
    """Serve until interrupted. Every visitor sees the `opening` files, so they get a secret."""
    if opening:
        from dashboard.store import STORE

        STORE.opening = opening
        LOCK.close()
    threading.Thread(target=_when_ready, args=(host, port, open_browser), daemon=True).start()
    app.run(config=server_settings(host, port))


def _when_ready(host: str, port: int, open_browser: bool) -> None:
    host = "localhost" if host in _EVERY_INTERFACE else host
    while True:
        try:
            socket.create_connection((host, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.05)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    printed = f"{url}/?{TOKEN}={LOCK.secret}" if LOCK.secret else url
    print(f"calibcore is at {printed} (Ctrl+C stops it)", flush=True)
    if open_browser:
        webbrowser.open(f"{url}/?{TOKEN}={LOCK.ticket()}" if LOCK.secret else url)
