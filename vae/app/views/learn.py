"""Learn: the ideas of a VAE lecture, each as one thing to touch."""

import streamlit as st

from vae.app import access
from vae.app.component import live
from vae.app.views import widgets
from vae.live import lessons, playground
from vae.live.lessons.texts import TEXTS
from vae.live.visitor import Visitor


def show(me: Visitor) -> None:
    def choose(name: str) -> None:
        st.query_params["lesson"] = name

    name = st.query_params.get("lesson") or me.control("lesson.open", "pass", list(TEXTS))
    if name not in TEXTS:
        me.notices.append(f"There is no lesson called {name:.40}, so this is the first.")
        name = "pass"
    if st.query_params.get("lesson") != name:
        choose(name)  # so the address is always this lesson's link
    if name != me.control("lesson.open", "pass"):
        me.set_controls({"lesson.open": name})
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.title("Learn", anchor=False, width="content")
        st.pills(
            "Lesson",
            list(TEXTS),
            required=True,
            format_func=lambda name: TEXTS[name].title,
            label_visibility="collapsed",
            width="stretch",
            **widgets.bound("lesson-pills", name, choose),
        )
    if name in lessons.LESSONS:
        return live(me, lessons.LESSONS[name](me))
    if access.may_train():
        st.session_state.ticket = playground.open_playground(st.session_state.get("ticket"))
    live(me, lessons.play(me, st.session_state.get("ticket")))
