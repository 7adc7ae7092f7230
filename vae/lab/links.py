"""Links: an address that holds all that one page shows."""

import base64
import json
import zlib
from collections.abc import Collection
from typing import Any
from urllib.parse import parse_qsl

import torch

from vae import sheets
from vae.config import MAX_SEED
from vae.errors import InputError, require_range
from vae.lab import wire
from vae.lab.drawing import Drawing, Picture
from vae.lab.saving import read_picture
from vae.lab.session import CODE, Code, Session, as_part, read_code
from vae.lab.wire import Json

LONGEST = 500_000  # bytes, once unpacked
MOST_PARTS = 20
LINKED = ("explore.", "interpolate.", "sample.", "model.")  # the controls that a link may set
DAMAGED = "That link is damaged, so it was not followed. Ask for it again, whole."


def link(session: Session, parts: Collection[str], with_drawing: bool) -> str:
    """The query of a link to these parts. zlib's checksum gives any damage away."""
    loaded = session.model()
    controls = {part: session.get(part) for part in sorted(parts) if part.startswith(LINKED)}
    content: Json = {"model": loaded.name, "weights": loaded.weights, "controls": controls}
    if with_drawing:
        # Only as the model sees it: that is all these pages use, and a photo would not fit.
        x = session.drawing(loaded).if_readable(loaded.model)
        content["picture"] = None if x is None else Picture.of(sheets.grid(x)).text
        content["code"] = as_part(loaded, session.code(loaded))[CODE + loaded.name]
    packed = zlib.compress(json.dumps(content, separators=(",", ":")).encode(), 9)
    # It ends in a digit, since chat programs take a last - or _ for punctuation.
    return f"link={base64.urlsafe_b64encode(packed).decode().rstrip('=')}0"


def follow(session: Session, address: Any) -> None:
    """Takes all of a link's query or, with a notice, none of it. Other parameters are not ours."""
    try:
        require_range("Its length", len(address), 0, LONGEST)
        query, values = dict(parse_qsl(address, True, max_num_fields=50)), {}
        if "lesson" in query:
            values = {"learn.lesson": query.pop("lesson")[:40]}
        if "link" in query:
            values |= read_packed(session, query["link"])
        elif any(word in key for key in query for word in ("link", "model", "seed", "z")):
            values |= read_plain(session, query)
    except InputError as error:
        return session.notify(f"That link was not followed. {error}")
    except (*wire.MALFORMED, zlib.error):
        return session.notify(DAMAGED)
    own = session.get("drawing")
    if "model" in values:
        values["link"] = session.history.edits  # always new, so that Undo finds this edit
    session.set(values)
    if own and session.get("drawing") != own:
        session.notify("This link brought its own drawing. Undo brings yours back.")


def read_packed(session: Session, text: str) -> Json:
    unzip = zlib.decompressobj()
    content = json.loads(unzip.decompress(base64.urlsafe_b64decode(f"{text[:-1]}=="), LONGEST))
    if not unzip.eof or unzip.unused_data or text[-1] != "0":
        raise ValueError
    content = from_history(content) if "steps" in content else content
    loaded, controls = session.catalog.get(str(content["model"])), dict(content["controls"])
    if loaded.weights != content["weights"]:
        raise InputError(
            f"It was made with other weights than {loaded.name} has here, so it would show other "
            "images."
        )
    is_ours = all(part.startswith(LINKED) for part in controls)
    if not is_ours or len(controls) > MOST_PARTS or len(str(controls)) > 5000:
        raise ValueError
    # Of a page that the link names, what it leaves out is at its default.
    pages = tuple({part.partition(".")[0] + "." for part in controls})
    values = {part: None for part in session.history.now if part.startswith(pages)} | controls
    if "code" in content:
        values |= as_part(loaded, read_code(content["code"], loaded))
    if "picture" in content:
        picture = read_picture(content["picture"]) if content["picture"] else None
        values["drawing"] = Drawing("link" if picture else "pen", picture=picture)
    return values | {"model": loaded.name}


def from_history(old: Json) -> Json:
    """Version 0.2 wrote a link as a history of one step. Such links are in people's slides."""
    [step], pool = old["steps"], old["pool"]
    controls = {f"{old['page']}.": None, "model.class": None} | step["controls"]
    content = {"model": step["model"], "weights": old["weights"], "controls": controls}
    for weights, start, z in step["codes"].values():
        content["code"] = [weights, [pool[start], pool[z]], None]
    if step["picture"] or step["strokes"] is not None:
        content["picture"] = old["pictures"].get(step["picture"])
    return content


def read_plain(session: Session, query: dict[str, str]) -> Json:
    """?model=NAME&seed=N&z=A_B_C, any part of it. It has no checksum, so it is read strictly."""
    if any(not key.isidentifier() for key in query):
        raise ValueError  # as in "amp;seed"
    loaded = session.catalog.get(query["model"]) if "model" in query else session.model()
    values: Json = {"model": loaded.name}
    if "seed" in query:
        values["sample.seed"] = int(query["seed"])
        require_range("Its seed", values["sample.seed"], 0, MAX_SEED)
    if "z" in query:
        parts, reach = query["z"].split("_"), 50 * float(loaded.model.summary.bounds.abs().max())
        z = torch.tensor([float(part) for part in parts])
        # Without its decimal point, a number is far too large or starts with a zero.
        zero_first = any(p.lstrip("-")[:1] == "0" and p.lstrip("-")[1:2].isdigit() for p in parts)
        if len(z) != loaded.model.latents or zero_first or not (z.abs() < reach).all():
            raise ValueError
        values |= as_part(loaded, Code(z, z))
    return values
