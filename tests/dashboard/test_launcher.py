import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from streamlit import config
from streamlit.web.server.app_discovery import discover_asgi_app

from calibcore.cli import main
from dashboard import server
from dashboard.launcher import server_settings
from dashboard.server import Lock, SameOriginOnly, SecretOnly

ROOT = Path(server.__file__).parent


def test_defaults_keep_to_this_machine():
    settings = server_settings("127.0.0.1", 8501)
    assert settings["server.address"] == "127.0.0.1"
    assert set(settings["server.allowedHosts"]) == {"127.0.0.1", "localhost"}
    assert settings["browser.gatherUsageStats"] is False
    assert settings["client.showErrorDetails"] == "none"
    assert settings["client.disableDataExport"] is True


@pytest.mark.parametrize("folder", [ROOT, ROOT.parent, ROOT.anchor])
def test_streamlit_run_finds_the_same_settings_from_any_folder(folder, monkeypatch):
    """Streamlit's own search for them, with no server started."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr(config, "_main_script_path", str(ROOT / "app.py"))
    last_read = tomllib.loads(Path(config.get_config_files("config.toml")[-1]).read_text())
    assert last_read["server"]["address"] == "127.0.0.1"
    assert last_read["browser"]["gatherUsageStats"] is False
    assert discover_asgi_app(ROOT / "app.py").is_asgi_app


def test_a_mistyped_command_is_not_taken_for_a_file(capsys):
    with pytest.raises(SystemExit):
        main(["evalute", "mine.csv"])
    assert "calibcore evaluate" in capsys.readouterr().err


def test_a_named_host_is_allowed():
    assert "lab.example" in server_settings("lab.example", 8501)["server.allowedHosts"]


@pytest.mark.parametrize(
    ("origin", "is_let_in"),
    [
        (None, True),
        (b"http://localhost:8501", True),
        (b"http://other.example", False),
        (b"null", False),
    ],
)
def test_other_sites_never_reach_the_server(origin, is_let_in):
    """Against a stand-in for the server, so that nothing can be looked up."""
    events = []

    async def served(scope, receive, send):
        events.append("served")

    async def send(message):
        events.append(message["type"])

    headers = [(b"host", b"localhost:8501"), *([(b"origin", origin)] if origin else [])]
    handshake = SameOriginOnly(served)({"type": "websocket", "headers": headers}, None, send)
    with pytest.raises(StopIteration):
        handshake.send(None)
    assert events == ["served" if is_let_in else "websocket.close"]


def asked(lock, path, query="", cookie="", kind="http"):
    """The first message that a stand-in for the server sends back."""
    sent = []

    async def served(scope, receive, send):
        await send({"status": "served"})

    async def send(message):
        sent.append(message)

    headers = [(b"host", b"localhost:8501"), (b"cookie", cookie.encode())]
    scope = {"type": kind, "path": path, "query_string": query.encode(), "headers": headers}
    with pytest.raises(StopIteration):
        SecretOnly(served, lock)(scope, None, send).send(None)
    return sent[0]


@pytest.mark.parametrize("path", ["/", "/bins", "/media/rows.csv", "/_stcore/stream"])
def test_a_closed_lock_lets_in_its_secret_alone(path):
    lock, kind = Lock(), "websocket" if "stream" in path else "http"
    assert asked(lock, path, kind=kind) == {"status": "served"}
    lock.close()
    for query, cookie in (("", ""), ("token=", ""), ("token=%C3%A9", ""), ("", "calibcore-8501=x")):
        refusal = asked(lock, path, query, cookie, kind)
        assert refusal.get("status") == 403 or refusal["type"] == "websocket.close"
    assert asked(lock, path, "", f"calibcore-8501={lock.secret}", kind) == {"status": "served"}


def test_the_secret_leaves_the_address_and_a_ticket_works_once_and_briefly(monkeypatch):
    lock = Lock()
    lock.close()
    ticket = lock.ticket()
    for token in (lock.secret, lock.secret, ticket):
        headers = dict(asked(lock, "/bins", f"where=a&token={token}&where=b")["headers"])
        assert headers[b"location"] == b"/bins?where=a&where=b"
        assert headers[b"set-cookie"].startswith(f"calibcore-8501={lock.secret}; HttpOnly".encode())
    assert asked(lock, "/", f"token={ticket}")["status"] == 403
    monkeypatch.setattr(server, "_TICKET_SECONDS", 0)
    assert asked(lock, "/", f"token={lock.ticket()}")["status"] == 403


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["--port", str(port), "--no-browser"]) == 2
    assert str(port) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], "numpy"), (["evaluate", "sample_data/doctor_visits.csv"], "plotly")],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    script = (
        "import atexit, sys; from calibcore.cli import main\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main(sys.argv[1:])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    assert "argparse" in done.stderr.split()
    assert not {"streamlit", unwanted} & set(done.stderr.split())
