"""`calibcore` with no command: the dashboard."""

import argparse
import socket
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from calibcore.cli.options import EVERY_GROUP, add_settings, study_from

_USUAL_PORTS = range(8501, 8601)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="address to listen on (default: %(default)s, this machine only)",
    )
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def parse(words: Sequence[str], commands: Iterable[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="calibcore", usage="%(prog)s [FILE...] [options]", description="Open the dashboard."
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="predictions; - is standard input")
    add_options(parser)
    add_settings(parser, *EVERY_GROUP)
    args = parser.parse_intermixed_args(words)
    for name in args.files[:1]:
        if not Path(name).exists() and (meant := get_close_matches(name, list(commands), 1)):
            parser.error(f"there is no file {name!r}. Did you mean `calibcore {meant[0]} ...`?")
    return args


def run(args: argparse.Namespace) -> int:
    port = _free_port(args.host, _USUAL_PORTS if args.port is None else [args.port])

    study = study_from(args).loaded() if args.files or args.analysis else None

    from dashboard.launcher import launch

    launch(args.host, port, study, open_browser=not args.no_browser)
    return 0


def _free_port(host: str, ports: range | list[int]) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            with socket.create_server((host, port), family=family) as probe:
                return probe.getsockname()[1]
        except (OSError, OverflowError) as error:
            cause = error
    raise OSError(f"Cannot listen on {host}, port {port}: {cause}")
