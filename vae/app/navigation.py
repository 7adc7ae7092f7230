"""The frame around every page."""

from pathlib import Path

import streamlit as st

from vae.app import visitor
from vae.app.views import compare, draw, explore, interpolate, sample, train
from vae.app.views.widgets import plain
from vae.errors import InputError

WEB = Path(__file__).parent / "web"
PAGES = {
    "Draw": draw.show,
    "Explore": explore.show,
    "Interpolate": interpolate.show,
    "Sample": sample.show,
    "Compare": compare.show,
    "Train": train.show,
}


def show() -> None:
    st.set_page_config("VAE Lab", str(WEB / "icon.svg"), layout="wide")
    st.logo(str(WEB / "logo.svg"), size="large")
    st.html(WEB / "page.css")
    pages = {
        title: st.Page(view, title=title, url_path=title.lower(), default=title == "Draw")
        for title, view in PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="top")
    with st.container():  # a fixed slot for notices, so the page below never shifts and remounts
        visitor.current()
    if destination := st.session_state.pop("go_to", None):
        st.switch_page(pages[destination])
    try:
        page.run()
    except InputError as error:
        st.error(plain(str(error)))
