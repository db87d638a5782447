"""The entry script. The server imports it once, for `app`, then runs it for each change."""

import streamlit as st

from dashboard import server

app = st.App(__file__, routes=server.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)

if __name__ == "__main__":
    from dashboard.frame import draw

    draw()
