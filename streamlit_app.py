"""Opens VAE Lab: `streamlit run streamlit_app.py`."""

import streamlit as st

from vae.hosts.streamlit import server

# `streamlit run` looks for this very assignment in the file it is given.
app = st.App(
    server.page, routes=server.routes(), middleware=server.MIDDLEWARE, lifespan=server.lifespan
)
