"""The frame around every page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from vae.app import catalog, keeper
from vae.app.component import send_modules
from vae.app.keeper import Guest
from vae.app.views import compare, draw, explore, interpolate, learn, sample, train
from vae.app.views.widgets import plain
from vae.errors import InputError
from vae.live import saving

WEB = Path(__file__).parent / "web"
PAGES: dict[str, Callable[[Guest], None]] = {
    "Draw": draw.show,
    "Explore": explore.show,
    "Interpolate": interpolate.show,
    "Sample": sample.show,
    "Compare": compare.show,
    "Train": train.show,
    "Learn": learn.show,
}


def show() -> None:
    st.set_page_config("VAE Lab", str(WEB / "icon.svg"), layout="wide")
    st.logo(str(WEB / "logo.svg"), size="large")
    st.html(WEB / "page.css")
    me = keeper.current()
    pages = {
        title: st.Page(
            partial(run_view, view), title=title, url_path=title.lower(), default=title == "Draw"
        )
        for title, view in PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="hidden")
    # Links of our own stay in view on a phone, where Streamlit's menu would cover the page.
    with st.container(horizontal=True, gap=None, key="pages"):
        for title, other in pages.items():
            st.container(
                width="content", key=f"{'open' if other == page else 'to'}-{title}"
            ).page_link(other)
    with (unseen := st.container(key="unseen")):
        send_modules()
    if me:
        arrive(me)
        if destination := me.destination:
            me.destination = None
            st.switch_page(pages[destination])
        try:
            page.run()
        except InputError as error:
            st.error(plain(str(error)))
        while me.notices:  # over the page, so that nothing moves under the pen
            st.toast(plain(me.notices.pop(0)), icon=":material/warning:", duration="infinite")
    with unseen:
        keeper.mount(me)


def run_view(view: Callable[[Guest], None]) -> None:
    view(st.session_state.visitor)


def arrive(me: Guest) -> None:
    """Follows a link once, and says so if the visitor's model has gone."""
    query = {key: value for key, value in st.query_params.items() if key != "lesson"}
    saving.follow(me, query)
    for key in query:  # or a reload would put the link back over newer work
        del st.query_params[key]
    if me.work.model not in me.models():
        me.notices.append(f"The model {me.work.model:.80} has gone, so this is {catalog.DEFAULT}.")
        me.history[-1] = replace(me.work, model=catalog.DEFAULT)
