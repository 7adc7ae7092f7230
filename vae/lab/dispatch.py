"""All that a host calls: a page's data, finished gestures, and the frames of a moving hand."""

from collections.abc import Callable
from typing import Any

import torch

from vae.errors import InputError
from vae.lab import links, views
from vae.lab.lessons import learn
from vae.lab.pages import compare, draw, explore, interpolate, sample, train
from vae.lab.panel import Panel, Scene
from vae.lab.session import Session
from vae.lab.wire import Json

PAGES: dict[str, Callable[[Panel], Scene]] = {
    "draw": draw.page,
    "explore": explore.page,
    "interpolate": interpolate.page,
    "sample": sample.page,
    "compare": compare.page,
    "train": train.page,
    "learn": learn.page,
}
VIEWS = {
    view.name: view
    for view in (draw.VIEW, explore.VIEW, interpolate.VIEW, sample.VIEW, compare.VIEW, *learn.VIEWS)
}
MOST_GESTURES = 500  # at once; they pile up only while the server is away


def declared(session: Session) -> tuple[Panel, Scene]:
    panel = Panel(session)
    scene = PAGES[session.page](panel)
    panel.undo_and_redo()
    return panel, scene


@torch.inference_mode()
def page_data(session: Session) -> Json:
    """For web/main.js. It has the frames for the input as it is, which need no socket."""
    panel, scene = declared(session)
    requests = [(panel.input | view, session.catalog) for view in panel.views]
    shown = ("name", "folder", "heading", "controls", "input", "views")
    return {name: getattr(panel, name) for name in shown} | {
        "scene": scene(),
        "frames": views.answer(requests, VIEWS),
        **{name: getattr(session, name) for name in ("page", "stamp", "notices", "download")},
    }


@torch.inference_mode()
def receive(session: Session, gestures: Any, stay: bool = False) -> None:
    """Applies each {stamp, page, name, value} once, however often it is sent.

    With `stay`, none leads to another page: they are older than the address that is being opened.
    """
    page = session.page
    for gesture in gestures[:MOST_GESTURES] if isinstance(gestures, list) else ():
        stamp = gesture.get("stamp") if isinstance(gesture, dict) else None
        if isinstance(stamp, int) and session.stamp < stamp <= 2**53:
            session.stamp = stamp
            try:
                apply(
                    session,
                    str(gesture.get("page")),
                    str(gesture.get("name")),
                    gesture.get("value"),
                )
            except Exception as error:
                session.notify(views.failure(error)["error"])
            if stay:
                session.page = page


def apply(session: Session, page: str, name: str, value: Any) -> None:
    if name == "follow":
        return links.follow(session, value)
    if page not in PAGES:
        raise InputError(f"There is no page called {page:.40}.")
    if name != "refresh":
        session.notices, session.download = [], None
    if name == "open":
        return session.go_to(page)
    # The visitor may have left the page since, but what they did there still counts.
    showing, session.page = session.page, page
    try:
        if handler := declared(session)[0].handlers.get(name):
            handler(value)
    finally:
        if session.page == page:  # the gesture did not lead elsewhere
            session.page = showing
