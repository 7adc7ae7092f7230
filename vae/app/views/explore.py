"""Explore: sliders and a map that move one latent code."""

import random
from functools import lru_cache

import streamlit as st
import torch

from vae import sheets
from vae.analysis.traits import NAMES
from vae.app import frames, wire
from vae.app.catalog import Entry
from vae.app.component import live
from vae.app.views import widgets
from vae.app.wire import Json
from vae.config import MAX_SEED

PREVIEWS = 9


def show() -> None:
    me, entry = widgets.heading_with_model(
        "Explore", "Every point in latent space is a picture. Drag on the map, or move a slider."
    )
    model, code, drawing = entry.model, me.code(entry), me.drawing(entry)
    posterior = None if drawing is None else model.encode(drawing)
    view = {"view": "decode", "model": me.model}

    def keep(state: Json) -> None:
        me.controls["grid"] = bool(state.get("grid"))
        code.z = frames.answer([state | view])[0].get("z", code.z)

    def start_from(where: str) -> None:
        number = random.randrange(MAX_SEED)
        if where == "Random draw":
            me.explore(entry, model.sample_codes(1, number)[0])
        elif where == "Example":
            me.explore(entry, model.encode(entry.example(number))[0][0])
        elif posterior:
            me.explore(entry, posterior[0][0])

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Start from")
        for where in ("Drawing", "Example", "Random draw"):
            missing = where == "Drawing" and not posterior
            st.button(where, on_click=start_from, args=(where,), disabled=missing)
        st.button("Reset", icon=":material/undo:", on_click=setattr, args=(code, "z", code.start))

    show_grid = me.controls.get("grid", False)
    scene = sliders(entry, tuple(code.start)) | {"map": map_scene(entry)}
    scene["traits"] = NAMES if entry.traits else []
    scene["notes"] = notes(entry)
    if entry.map:
        scene["grid"] = plane(entry) if show_grid else None
        if posterior:
            mean, log_var = posterior
            scene["drawing"] = wire.rounded(mean[0] @ entry.map.projection)
            if log_var is not None:
                scene["ellipse"] = wire.rounded(entry.map.ellipse(mean[0], log_var[0]))
    live("explore", scene, [view], {"z": code.z, "moves": [], "grid": show_grid}, keep)
    with st.container(horizontal=True):
        widgets.download_code(value=code.z)
        widgets.share_link(me, entry)


@lru_cache(maxsize=128)
def sliders(entry: Entry, start: tuple[float, ...]) -> Json:
    """Each latent's range, and one picture with a row of previews for each active latent."""
    summary, z = entry.model.summary, torch.tensor(start)
    active, order = summary.active(), summary.ranking()
    # An inactive latent's data is a sliver, so it gets the prior's range. The start always fits.
    low = torch.where(active, summary.bounds[0], -3).minimum(z)
    high = torch.where(active, summary.bounds[1], 3).maximum(z)
    shown = order[active[order]]
    codes = z.repeat(len(shown), PREVIEWS, 1)
    steps = (torch.arange(PREVIEWS) + 0.5) / PREVIEWS
    codes[torch.arange(len(shown)), :, shown] = torch.lerp(
        low[shown, None], high[shown, None], steps
    )
    strips = sheets.grid(entry.model.decode(codes.flatten(0, 1)), PREVIEWS) if len(shown) else None
    variational = entry.model.architecture.variational
    latents = [
        {
            "index": i,
            "range": [round(float(low[i]) - 0.005, 2), round(float(high[i]) + 0.005, 2)],
            "active": bool(active[i]),
            "note": f"{summary.information[i]:.1f} nats" if variational else "",
        }
        for i in order.tolist()
    ]
    shape = entry.model.domain.shape
    ratio = PREVIEWS * shape[2] / shape[1]
    return {"latents": latents, "strips": strips and wire.data_url(strips), "stripRatio": ratio}


@lru_cache(maxsize=16)
def map_scene(entry: Entry) -> Json | None:
    if not entry.map:
        return None
    points, labels, (low, high) = entry.map.points, entry.examples.labels, entry.map.bounds
    classes = [
        {"name": name, "index": i, "place": wire.rounded(points[labels == i].median(0).values)}
        for i, name in enumerate(entry.model.domain.classes[:20])
        if (labels == i).any()
    ]
    thousandths = ((points - low) / (high - low) * 1000).round().int()
    return {
        "title": "Latent plane" if entry.map.exact else "Map (a projection)",
        "bounds": wire.rounded(entry.map.bounds),
        # Text, because Streamlit is slow to walk a list of thousands of numbers.
        "dots": " ".join(map(str, torch.column_stack([thousandths, labels]).flatten().tolist())),
        "classes": classes,
    }


@lru_cache(maxsize=16)
def plane(entry: Entry) -> str | None:
    if not entry.map:
        return None
    return wire.data_url(sheets.grid(entry.model.decode(entry.map.grid())))


def notes(entry: Entry) -> dict[str, str]:
    model, examples = entry.model, entry.examples
    dots = "real examples" if examples.real else "samples (a checkpoint holds no real pictures)"
    where = f"{len(examples.labels):,} {dots}"
    if not entry.map:
        where = "A map needs at least two latents."
    elif entry.map.exact:
        where += ", each at its exact code."
    else:
        where += f", flattened from {model.latents} latents; nearby ones fill in the rest."
    traits = "Directions fitted to what these measure on real digits."
    if not entry.traits:
        reason = "need five active latents" if model.domain.kind == "digits" else "are for digits"
        traits = f"Slant, Thickness and Width {reason}."
    measure = "information" if model.architecture.variational else "spread"
    return {"map": where, "traits": traits, "latents": f"Latents, by {measure}"}
