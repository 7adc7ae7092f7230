"""A visitor to the lab, without a browser or a host."""

import io

from vae.lab import dispatch, saving, views
from vae.lab.catalog import Catalog
from vae.lab.pad import take_photo
from vae.lab.session import Session

SEVEN = [250, 200, 750, 200, 450, 850]


class Visitor:
    def __init__(self, model="planar", page="draw", catalog=None):
        self.session = Session(catalog or Catalog())
        self.session.history.now["model"] = model
        self.session.page = page

    def do(self, name, value=None, page=None):
        gesture = {"stamp": self.session.stamp + 1, "page": page or self.session.page}
        dispatch.receive(self.session, [gesture | {"name": name, "value": value}])
        assert views.CRASHED not in self.session.notices
        return self

    def open(self, page, lesson=None):
        self.do("open", page=page)
        return self.do("lesson", lesson) if lesson else self

    def see(self):
        data = dispatch.page_data(self.session)
        assert all(frame.get("error") != views.CRASHED for frame in data["frames"])
        return data

    def frame(self):
        return self.see()["frames"][0]

    def value(self, name):
        return self.see()["controls"][name]["value"]

    @property
    def drawing(self):
        return self.session.get("drawing")


def any_value(control, random):
    """One that this declared control offers."""
    if "options" in control:
        return random.choice(control["options"])[0]
    if "range" in control:
        low, high = control["range"]
        return (
            random.randint(low, min(high, 200))
            if isinstance(low, int)
            else random.uniform(low, high)
        )
    return {"switch": random.random() < 0.5, "text": str(random.randrange(99))}.get(
        control.get("kind")
    )


def with_photo(visitor, image):
    image.save(file := io.BytesIO(), "TIFF")
    take_photo(visitor.session, "photo.tif", file)
    return visitor


def reloaded(visitor, pictures=None):
    again, session = Visitor(page=visitor.session.page), visitor.session
    kept = {picture.key: picture.text for picture in session.pictures()}
    saving.restore(again.session, saving.saved(session), kept if pictures is None else pictures)
    return again
