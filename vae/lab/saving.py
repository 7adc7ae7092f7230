"""A session as text, for its browser tab to keep. What returns is measured before it is built."""

import json
from functools import cache
from typing import Any

from vae.errors import require_choice, require_range
from vae.lab import wire
from vae.lab.drawing import MAX_POINTS, ORIGINS, Drawing, Picture, Stroke
from vae.lab.history import MAX_UNDO, History
from vae.lab.session import Session

LONGEST = 6_000_000  # characters; more than a browser keeps
MAX_PARTS = 1000


def saved(session: Session) -> str:
    """A stroke is written once however many drawings hold it, and a picture by its key alone."""
    pool: dict[Stroke, int] = {}

    def as_json(drawing: Drawing) -> dict[str, Any]:
        strokes = [pool.setdefault(stroke, len(pool)) for stroke in drawing.strokes]
        return vars(drawing) | {
            "strokes": strokes,
            "picture": drawing.picture and drawing.picture.key,
        }

    history = json.dumps(vars(session.history), default=as_json, separators=(",", ":"))
    strokes = json.dumps(list(pool), separators=(",", ":"))
    return f'{{"stamp":{session.stamp},"history":{history},"strokes":{strokes}}}'


def restore(session: Session, text: Any, pictures: Any) -> None:
    try:
        require_range("Its length", len(text), 0, LONGEST)
        kept = json.loads(text)
        require_range("Its stamp", kept["stamp"], 0, 2**53)
        session.history, lost = read_history(kept, pictures)
        session.stamp = kept["stamp"]
    except wire.MALFORMED:
        session.notify("Your earlier work could not be restored, so the lab starts afresh.")
        return
    if lost:
        session.notify("Your picture was too large for the browser to keep. Upload it again.")


def read_history(kept: Any, pictures: Any) -> tuple[History, bool]:
    """The history, and whether the picture on its canvas is missing from `pictures`."""
    require_range("The pictures' length", sum(map(len, pictures.values())), 0, 3 * LONGEST)
    stroke = cache(lambda index: read_stroke(kept["strokes"][index]))
    picture = cache(lambda key: read_picture(pictures[key]))

    def is_lost(part: str, value: Any) -> bool:
        return part == "drawing" and bool(value) and value["picture"] not in (None, *pictures)

    def read(part: str, value: Any) -> Any:
        if part != "drawing" or value is None:
            return value  # the control that shows it checks it
        require_choice("The origin", value["origin"], ORIGINS)
        require_range("The turns", value["turns"], 0, 3)
        # A short text can refer to one long stroke many times.
        length = sum(len(stroke(index)) for index in value["strokes"])
        require_range("The points", length, 0, 2 * MAX_POINTS)
        photo = None if value["picture"] is None else picture(value["picture"])
        strokes = tuple(map(stroke, value["strokes"]))
        return Drawing(value["origin"], strokes, photo, bool(value["clean"]), value["turns"])

    history, fields = History(), kept["history"]
    require_range("The edits", fields["edits"], 0, 2**53)
    require_range(
        "The parts", len({*fields["now"], *fields["past"], *fields["future"]}), 0, MAX_PARTS
    )
    lost = is_lost("drawing", fields["now"].get("drawing"))
    history.edits = fields["edits"]
    history.now = {p: Drawing() if is_lost(p, v) else read(p, v) for p, v in fields["now"].items()}
    for name, stacks in (("past", history.past), ("future", history.future)):
        for part, stack in fields[name].items():
            entries = wire.listed(stack, MAX_UNDO)
            stacks[part] = [(int(n), read(part, v)) for n, v in entries if not is_lost(part, v)]
    return history, lost


def read_stroke(points: Any) -> Stroke:
    values = wire.numbers(wire.listed(points, 2 * MAX_POINTS), -1, 2)
    require_range("The points of a stroke", len(values), 1, MAX_POINTS)
    return tuple(values.int().flatten().tolist())


def read_picture(text: Any) -> Picture:
    """A damaged one fails now, and not on every page from now on."""
    picture = Picture(str(text))
    picture.image()
    return picture
