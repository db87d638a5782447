"""The entry script. The server imports it once, for `app`, then runs it for each change."""

import gc
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.formparsers import MultiPartParser

from dashboard import server


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # Starlette would write any upload over 1 MB to a temporary file. Streamlit limits the size.
    MultiPartParser.spool_max_size = sys.maxsize
    threading.Thread(target=_in_the_background, daemon=True).start()
    yield


def _in_the_background() -> None:
    """The engine is imported while the browser is still loading its own scripts."""
    gc.disable()
    from dashboard import frame, store  # noqa: F401

    # Spare the garbage collector those objects for good.
    gc.freeze()
    gc.enable()
    store.STORE.keep_tidy()


app = st.App(__file__, routes=server.ROUTES, middleware=server.MIDDLEWARE, lifespan=lifespan)

if __name__ == "__main__":
    from dashboard.frame import draw

    draw()
