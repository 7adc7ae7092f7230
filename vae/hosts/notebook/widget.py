"""Draw, Explore and Interpolate as one anywidget. web/host.js is the other half."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from vae.errors import require_choice
from vae.lab import dispatch, sources, views
from vae.lab.catalog import OnlyInMemory
from vae.lab.loaded import LoadedModel
from vae.lab.session import Session
from vae.lab.wire import Json

WEB = Path(__file__).parent / "web"
PAGES = ("draw", "explore", "interpolate")


def page_sources() -> dict[str, str]:
    """The web modules of these pages, and the style: there is no server to fetch them from."""
    needed = ("web/", "pad/", "map/", *(f"pages/{page}/" for page in PAGES))
    modules = {path: text for path, text in sources.modules().items() if path.startswith(needed)}
    # A page's layout follows the width of its cell, not of the window.
    style = sources.style().replace("@media (max-width", "@container (max-width")
    return modules | {"style": style + (WEB / "host.css").read_text("utf-8")}


class Lab(anywidget.AnyWidget):
    _esm = sources.host_script(WEB / "host.js")
    modules = traitlets.Dict().tag(sync=True)
    data = traitlets.Dict().tag(sync=True)

    def __init__(self, loaded: LoadedModel, page: str = "draw") -> None:
        require_choice("page", page := str(page).lower(), PAGES)
        self.session, self.loaded = Session(OnlyInMemory(True, (loaded,)), features=()), loaded
        self.session.go_to(page)
        super().__init__(modules=page_sources(), data=self.page_data())
        self.on_msg(self.answer)

    def __repr__(self) -> str:
        """Shown where widgets are not, as in a saved notebook."""
        return f"A live view of {self.loaded.name}. Run this cell in a notebook to see it."

    def page_data(self) -> Json:
        about = f"{self.loaded.name} · {self.loaded.about}"
        return dispatch.page_data(self.session) | {"pages": PAGES, "about": about}

    def answer(self, widget: Any, message: Json, buffers: Any) -> None:
        """A finished gesture changes the page. Any other message is a moving hand's."""
        if "gesture" in message:
            dispatch.receive(self.session, [message["gesture"]])
            self.data = self.page_data()
        else:
            requests = [
                (message["input"] | view, self.session.catalog) for view in message["views"]
            ]
            self.send({"id": message["id"], "frames": views.answer(requests, dispatch.VIEWS)})
