"""The frame around every page: the links, and the components that carry the lab."""

from pathlib import Path

import streamlit as st

from vae.hosts.streamlit import persistence
from vae.hosts.streamlit.persistence import component
from vae.lab import dispatch, sources
from vae.lab.pad import take_photo
from vae.lab.session import Session

WEB = Path(__file__).parent / "web"


def show() -> None:
    st.set_page_config("VAE Lab", str(WEB / "icon.svg"), layout="wide")
    st.logo(str(WEB / "logo.svg"), size="large")
    st.html(WEB / "page.css")
    pages = {
        name: st.Page(lambda: None, title=name.capitalize(), url_path=name, default=name == "draw")
        for name in dispatch.PAGES
    }
    name = st.navigation(list(pages.values()), position="hidden").title.lower()
    # Links of our own stay in view on a phone, where Streamlit's menu would cover the page.
    with st.container(horizontal=True, gap=None, key="pages"):
        for other, page in pages.items():
            key = f"{'open' if other == name else 'to'}-{other}"
            st.container(width="content", key=key).page_link(page)
    with (unseen := st.container(key="unseen")):
        # They never change, so Streamlit sends them to a browser once.
        component()(key="modules", data={"role": "modules", "sources": sources.modules()})

    session, before = persistence.current(), st.session_state.get("page")
    st.session_state.page = name
    if session:
        if name != before:  # by a link, or by Back
            session.go_to(name)
        elif session.page != name:  # by a gesture, such as a click on a sample
            st.switch_page(pages[session.page])
        limit = {"role": "live", "megabytes": st.get_option("server.maxUploadSize")}
        component(styled=True)(key="live", data=dispatch.page_data(session) | limit)
        # host.js hands it the files, since Streamlit's own route passes every proxy.
        unseen.file_uploader("A picture", key="upload", on_change=take_upload, args=(session,))
    with unseen:
        persistence.mount(session)


def take_upload(session: Session) -> None:
    if file := st.session_state.upload:
        take_photo(session, file.name, file)
        file.truncate(0)  # Streamlit would copy all its bytes when it shows the widget
