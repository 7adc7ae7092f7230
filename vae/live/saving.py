"""A visitor's work as text: whole, for their browser to keep, and one page of it, for a link."""

import base64
import json
import zlib
from dataclasses import replace

from vae import sheets
from vae.config import MAX_SEED
from vae.errors import InputError, require_range
from vae.live.visitor import Visitor
from vae.live.work import LOST, MALFORMED, MAX_UNDO, Code, Drawing, Picture, Work, pack, unpack

LONGEST_LINK = 500_000  # bytes, once unpacked
LINKED = ("explore", "interpolate", "sample")
DAMAGED = "That link is damaged, so it was not followed. Ask for it again, whole."


def saved(me: Visitor) -> str:
    about = {"stamp": me.stamp, "present": len(me.history)}
    return json.dumps(pack(me.history + me.set_aside()) | about, separators=(",", ":"))


def restore(me: Visitor, text: str, pictures: dict[str, str]) -> None:
    try:
        packed = json.loads(text)
        steps = unpack(packed, pictures, most=3 * (MAX_UNDO + 1))
        (*older, newest), aside = steps[: packed["present"]], steps[packed["present"] :]
        me.stamp, me.undone = int(packed["stamp"]), list(zip(aside[::2], aside[1::2], strict=True))
    except MALFORMED:
        me.notices.append("Your earlier work could not be restored, so the lab starts afresh.")
        return
    me.history = [*(work for work in older if work.drawing.title != LOST), newest]
    if newest.drawing.title == LOST:
        me.notices.append("Your picture was too large for the browser to keep. Upload it again.")


def link(me: Visitor, page: str, with_drawing: bool = True) -> str:
    """The query of a link to what `page` shows. zlib's checksum gives any damage away."""
    subject, drawing = me.find(me.work.model), Drawing()
    if with_drawing and me.work.drawing != drawing:
        # Only as the model sees it: that is all these pages use, and a photo would not fit.
        x = me.readable_input(subject)
        picture = None if x is None else Picture.of(sheets.grid(x))
        drawing = Drawing(None if picture else (), picture, False, "The link's drawing")
    work = replace(
        me.work,
        drawing=drawing,
        codes={subject.name: me.code(subject)} if with_drawing else {},
        controls=Work("").controls_with(me.work, page),
    )
    pictures = {drawing.picture.key: drawing.picture.text} if drawing.picture else {}
    content = pack([work]) | {"weights": subject.weights, "pictures": pictures, "page": page}
    packed = zlib.compress(json.dumps(content, separators=(",", ":")).encode(), 9)
    # It ends in a digit, since chat programs take a last - or _ for punctuation.
    return f"link={base64.urlsafe_b64encode(packed).decode().rstrip('=')}0"


def follow(me: Visitor, query: dict[str, str]) -> None:
    """Takes all of a link or, with a notice, none of it. Other parameters are not ours."""
    try:
        if "link" in query:
            follow_packed(me, query["link"])
        elif any(word in key for key in query for word in ("link", "model", "seed", "z")):
            follow_plain(me, query)
    except InputError as error:
        me.notices.append(f"That link was not followed. {error}")
    except (*MALFORMED, zlib.error):
        me.notices.append(DAMAGED)


def follow_packed(me: Visitor, text: str) -> None:
    unzip = zlib.decompressobj()
    content = json.loads(unzip.decompress(base64.urlsafe_b64decode(f"{text[:-1]}=="), LONGEST_LINK))
    if not unzip.eof or unzip.unused_data or text[-1] != "0":
        raise ValueError
    [work], page = unpack(content, content["pictures"], most=1), content["page"]
    if page not in LINKED:
        raise ValueError
    if me.find(work.model).weights != content["weights"]:
        raise InputError(
            f"It was made with other weights than {work.model} has here, so it would show other "
            "images."
        )
    made = {"drawing": work.drawing, "codes": work.codes} if work.codes else {}
    me.change(model=work.model, controls=me.work.controls_with(work, page), **made)


def follow_plain(me: Visitor, query: dict[str, str]) -> None:
    """?model=NAME&seed=N&z=A_B_C, any part of it. It has no checksum, so it is read strictly."""
    if any(key not in ("model", "seed", "z") and not key.isidentifier() for key in query):
        raise ValueError  # as in "amp;seed"
    if any(mark in query.get("model", "") for mark in ("&seed", "&z=")):
        raise ValueError
    subject, codes = me.find(query.get("model", me.work.model)), me.work.codes
    controls = {"sample.seed": int(query["seed"])} if "seed" in query else {}
    require_range("Its seed", controls.get("sample.seed", 0), 0, MAX_SEED)
    if "z" in query:
        parts, reach = query["z"].split("_"), 50 * float(subject.model.summary.bounds.abs().max())
        z = tuple(map(float, parts))
        # Without its decimal point, a number is far too large or starts with a zero.
        zero_first = any(p.lstrip("-")[:1] == "0" and p.lstrip("-")[1:2].isdigit() for p in parts)
        if len(z) != subject.model.latents or zero_first or not all(abs(v) < reach for v in z):
            raise ValueError
        codes = codes | {subject.name: Code(subject.weights, z, z)}
    me.change(model=subject.name, codes=codes, controls=me.work.controls | controls)
