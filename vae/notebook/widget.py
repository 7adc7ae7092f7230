"""Draw, Explore and Interpolate as one anywidget. web/host.js is the other half."""

from pathlib import Path
from typing import Any

import anywidget
import torch
import traitlets

from vae.errors import InputError, require_choice
from vae.live import frames
from vae.live.sources import WEB, host_script, modules, read
from vae.live.subject import Subject
from vae.live.visitor import Visitor
from vae.live.wire import Json
from vae.notebook.pages import PAGES, Tool, class_menu

HOST = Path(__file__).parent / "web"


def sources() -> dict[str, str]:
    """Every web module, by its path, and the style: there is no server to fetch them from."""
    # A page's layout follows the width of its cell, not of the window.
    style = read(WEB / "style.css").replace("@media (max-width", "@container (max-width")
    return modules() | {"style": style + read(HOST / "host.css")}


class Reader(Visitor):
    """A visitor who turns the pages and presses their tools by gesture too."""

    def __init__(self, subject: Subject, page: str) -> None:
        super().__init__(subject.name, lambda name: subject)
        self.page = page

    def tools(self) -> list[Tool]:
        subject = self.subject()
        return PAGES[self.page].tools(self, subject) + class_menu(self, subject)

    def apply(self, gesture: Json) -> None:
        if gesture["type"] == "page" and gesture["page"] in PAGES:
            self.page = gesture["page"]
        elif gesture["type"] == "tool":
            tools = {tool.name: tool for tool in self.tools()}
            tools[gesture["name"]].use(gesture.get("value"))
        else:
            super().apply(gesture)


class Lab(anywidget.AnyWidget):
    _esm = host_script(HOST / "host.js")
    sources = traitlets.Dict().tag(sync=True)
    data = traitlets.Dict().tag(sync=True)

    def __init__(self, subject: Subject, page: str = "draw") -> None:
        require_choice("page", page := str(page).lower(), PAGES)
        self.me = Reader(subject, page)
        super().__init__(sources=sources(), data=self.page_data())
        self.on_msg(self.answer)

    def __repr__(self) -> str:
        """Shown where widgets are not, as in a saved notebook."""
        return f"A live view of {self.me.work.model}. Run this cell in a notebook to see it."

    @torch.inference_mode()
    def page_data(self) -> Json:
        me, subject = self.me, self.me.subject()
        around = {
            "pages": list(PAGES),
            "about": f"{subject.name} · {subject.about}",
            "tools": [tool.scene() for tool in me.tools()],
        }
        return PAGES[me.page].panel(me, subject).data(me) | around

    def answer(self, widget: Any, message: Json, buffers: Any) -> None:
        """A finished gesture changes the page. Any other message is a moving hand's."""
        if "gesture" not in message:
            requests = [message["input"] | view for view in message["views"]]
            self.send({"id": message["id"], "frames": frames.answer(requests, self.me.find)})
            return
        self.me.receive([message["gesture"]])
        try:
            self.data = self.page_data()
        except InputError as error:  # a kernel would only log it
            self.send({"problem": str(error)})
