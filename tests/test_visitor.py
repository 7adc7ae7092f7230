"""One owner of the work: its history, its saved copy and its links."""

import base64
import json
import tracemalloc
import zlib
from urllib.parse import parse_qsl

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import vae
from vae.app import catalog
from vae.live import saving, work
from vae.live.panels import draw, explore, interpolate, sample
from vae.live.visitor import Visitor
from vae.live.work import Drawing, Picture

STROKE = {"type": "stroke", "points": [250, 200, 750, 200, 450, 850]}
GESTURES = [
    STROKE,
    {"type": "stroke", "points": [5, 5]},
    {"type": "clear"},
    {"type": "undo", "page": "draw"},
    {"type": "undo", "page": "sample"},
    {"type": "controls", "values": {"sample.seed": 4}},
    {"type": "code", "model": "planar", "z": [0, 1], "moves": [{"control": 0, "value": 2}]},
    {"type": "code", "model": "nowhere"},
    {"type": "stroke", "points": "x"},
    {"type": "stroke", "points": [1, 2, 3]},
    {"type": "redo", "page": "draw"},
]


def visitor(*gestures, model="planar"):
    me = Visitor(model, catalog.get)
    me.receive([gesture | {"stamp": i} for i, gesture in enumerate(gestures, 1)])
    return me


@given(st.lists(st.sampled_from(GESTURES), max_size=12))
def test_any_history_is_restored_whole_and_no_gesture_counts_twice(gestures):
    me, again = visitor(*gestures), visitor()
    saving.restore(again, saving.saved(me), {})
    again.receive([gesture | {"stamp": i} for i, gesture in enumerate(gestures, 1)])
    assert (again.history, again.undone) == (me.history, me.undone) and not again.notices


def test_undo_takes_back_only_what_its_page_shows():
    me = visitor(STROKE, STROKE, GESTURES[5], GESTURES[6], GESTURES[3])
    assert len(me.work.drawing.strokes) == 1 and me.work.controls == {"sample.seed": 4}
    me = visitor(GESTURES[5], STROKE, GESTURES[4])
    assert len(me.work.drawing.strokes) == 1 and me.work.controls == {}


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "F"])
def test_a_picture_is_kept_exactly_or_its_loss_is_said(seven, mode):
    me, picture = visitor(), Picture.of(seven.convert(mode))
    me.set_drawing(Drawing(picture=picture, title="Your picture"))
    kept, lost = visitor(), visitor()
    saving.restore(kept, saving.saved(me), {picture.key: picture.text})
    assert np.array_equal(kept.work.drawing.picture.image, seven.convert(mode))
    saving.restore(lost, saving.saved(me), {})
    assert lost.work.drawing.strokes == () and "Upload it again" in lost.notices[0]


def test_a_damaged_copy_is_said_and_not_kept(seven):
    me, again, picture = visitor(), visitor(), Picture.of(seven)
    me.set_drawing(Drawing(picture=picture))
    saving.restore(again, saving.saved(me), {picture.key: picture.text[:50]})
    assert again.work.drawing == Drawing() and "could not be restored" in again.notices[0]


def test_old_pictures_make_room_for_new_ones():
    me, random = visitor(), np.random.default_rng(0)
    for _ in range(6):
        noise = Image.fromarray(random.integers(0, 256, (500, 500, 3), "u1"))
        me.set_drawing(Drawing(picture=Picture.of(noise)))
    assert len(me.pictures()) == 2


def shown(me, page):
    panel = {"explore": explore, "interpolate": interpolate, "sample": sample}[page].panel
    data = panel(me, me.subject()).data(me)
    scene = {key: value for key, value in data["scene"].items() if key != "ends"}
    return data["frames"], json.dumps(scene).replace("the link's", "your")


CONTROLS = {
    "explore": {"explore.grid": True, "model.class": "4"},
    "interpolate": {
        "interpolate.t": 0.3,
        "interpolate.to": "A sample",
        "interpolate.path": "Spherical",
    },
    "sample": {"sample.label": "7", "sample.temperature": 0.5, "sample.count": 8, "sample.seed": 9},
}


@pytest.mark.parametrize("page", CONTROLS)
@pytest.mark.parametrize("model", ["mnist", "mnist-conditional"])
def test_a_link_restores_exactly_the_images_of_its_page(page, model):
    me, other = visitor(STROKE, model=model), visitor({"type": "clear"})
    me.set_controls(CONTROLS[page])
    me.set_code(me.subject(), torch.ones(me.subject().model.latents))
    saving.follow(other, dict(parse_qsl(saving.link(me, page, page != "sample"))))
    assert shown(other, page) == shown(me, page) and not other.notices


@given(st.data())
def test_a_link_that_lost_any_part_gets_a_notice(data):
    link, other = saving.link(visitor(STROKE), "explore"), visitor(model="dense")
    start = data.draw(st.integers(5, len(link) - 1))
    end = data.draw(st.integers(start + 1, len(link)))
    saving.follow(other, dict(parse_qsl(link[:start] + link[end:], keep_blank_values=True)))
    assert other.work.model == "dense" and len(other.notices) == 1


@pytest.mark.parametrize(
    "query",
    [
        "model=planar&amp;seed=5&amp;z=0.5_-1.25",
        "model=planar%26seed%3D5%26z%3D0.5_-1.25",
        "model%3Dplanar%26seed%3D5%26z%3D0.5_-1.25",
        "model=planar&seed=5&z=05_-1.25",
        "model=planar&seed=5&z=0.5_-12534",
        "model=planar&seed=5&z=0.5",
        "model=gone",
    ],
)
def test_a_plain_link_opens_and_a_mangled_one_does_not(query):
    me = visitor(model="dense")
    saving.follow(me, dict(parse_qsl(query, keep_blank_values=True)))
    assert me.work.model == "dense" and len(me.notices) == 1
    saving.follow(me, dict(parse_qsl("model=planar&seed=5&z=0.5_-1.25&utm_source=chat")))
    assert me.code(me.subject()).z == (0.5, -1.25) and me.work.controls == {"sample.seed": 5}


def test_other_weights_under_the_same_name_are_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vae.load("small-beta-1").save("checkpoints/mine.safetensors")
    me, other = visitor(model="checkpoints/mine"), visitor()
    me.set_code(me.subject(), torch.ones(2))
    link = saving.link(me, "explore")
    vae.load("planar").save("checkpoints/mine.safetensors")
    saving.follow(other, dict(parse_qsl(link)))
    assert "other weights" in other.notices[0] and other.work.model == "planar"
    assert me.code(me.subject()).z != (1, 1) and "new weights" in me.notices[0]


@pytest.mark.parametrize("name", ["mnist", "dense", "mnist-conditional"])
def test_a_student_can_reproduce_the_figures_of_draw_from_its_tables(name):
    me = visitor(STROKE, model=name)
    me.set_controls({"draw.random": True})
    subject = me.subject()
    data, x = draw.panel(me, subject).data(me), me.model_input(subject)
    code, pixels = (
        dict(zip(table[0], np.array(table[1:]).T, strict=True))
        for table in (draw.code_table(subject.model, x), draw.pixel_table(subject.model, x))
    )

    def cost(p):
        return -(pixels["input"] * np.log(p) + (1 - pixels["input"]) * np.log1p(-p)).sum()

    kl = 0.5 * (code["mean"] ** 2 + code["std"] ** 2 - 1 - np.log(code["std"] ** 2)).sum()
    elbo = (
        np.mean([cost(pixels[f"draw_{k}"]) for k in range(1, 65)]) + code["kl_to_own_prior"].sum()
    )
    figures = [value for _, value, _ in data["frames"][0]["readings"][1:]] + [
        data["scene"]["bound"][0]
    ]
    on_page = [float(figure.split()[0]) for figure in figures]
    assert on_page == pytest.approx([cost(pixels["draw_1"]), kl, elbo], abs=0.06)
    assert data["frames"][0]["z"] == pytest.approx(code["draw_1"], abs=1e-3)
    assert ("learned prior" in data["scene"]["bound"][1]) == (name == "mnist")


def test_doubt_names_the_runner_up():
    from vae.live.readings import likeness

    chances = [0, 0.4, 0, 0, 0, 0, 0, 0.6, 0, 0]
    assert likeness(catalog.get("mnist"), chances, 50)[1] == "Not sure: 7, or maybe 1"


def test_undo_on_one_page_loses_nothing_of_another_and_redo_takes_it_back(seven):
    me, photo = visitor(), Drawing(picture=Picture.of(seven))
    me.set_drawing(photo)
    me.set_controls({"sample.seed": 4})
    me.apply(STROKE)
    drawn = me.work
    me.undo("sample")
    me.undo("draw")
    assert me.work.drawing == photo and me.work.controls == {}
    me.redo("sample")
    me.redo("draw")
    assert me.work == drawn


def test_undo_in_a_lesson_takes_back_its_own_control_first():
    me = visitor(STROKE, {"type": "controls", "values": {"learn/repair.noise": 0.5}})
    me.undo("learn/repair")
    assert me.work.drawing.strokes and me.work.controls == {}


@pytest.mark.parametrize("bomb", ["strokes", "steps", "picture"])
def test_a_short_text_that_describes_vast_work_is_refused_before_it_is_built(bomb):
    me = visitor(STROKE)
    content = work.pack([me.work]) | {"weights": me.subject().weights, "page": "explore"}
    [step], pictures = content["steps"], {}
    content["pool"] = [[1] * 30_000]
    if bomb == "strokes":
        step["strokes"] = [0] * 8000
    elif bomb == "steps":
        content["steps"] *= 2000
    else:
        step["picture"], pictures = "a", {"a": Picture.of(Image.new("1", (9000, 9000))).text}
    text = json.dumps(content | {"pictures": pictures, "stamp": 0, "present": 1})
    link = base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")
    other = visitor()
    tracemalloc.start()
    saving.follow(other, {"link": f"{link}0"})
    saving.restore(other, text, pictures)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(other.notices) == 2 and other.history == visitor().history and peak < 10e6
