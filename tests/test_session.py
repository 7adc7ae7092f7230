"""One state behind every page: its history and its saved copy."""

import base64
import io
import random
import zlib

import numpy as np
import pytest
from PIL import Image

import vae
from tests.lab_tools import SEVEN, Visitor, any_value, reloaded, with_photo
from vae.lab import dispatch
from vae.lab.drawing import Drawing, Picture
from vae.lab.history import MAX_UNDO, History


def reachable_drawings(visitor):
    found = {visitor.open("draw").drawing}
    for move in ("undo", "redo"):
        while dispatch.declared(visitor.session)[0].controls[move]["enabled"]:
            found.add(visitor.do(move).drawing)
    return found


@pytest.mark.parametrize(
    ("seed", "steps"), [(0, 200), pytest.param(1, 2000, marks=pytest.mark.more)]
)
def test_a_random_walk_keeps_controls_true_and_every_drawing_within_reach(seed, steps, seven):
    chance, visitor, drawn, links = random.Random(seed), Visitor("mnist"), set(), ["seed=3"]
    for _ in range(steps):
        data, roll = visitor.see(), chance.random()
        shown = {n: c["value"] for n, c in data["controls"].items() if n in data["input"]}
        assert shown == {name: data["input"][name] for name in shown}
        links += [data["controls"]["link"]["value"]] if "link" in data["controls"] else []
        if roll < 0.15:
            visitor.open(page := chance.choice([p for p in dispatch.PAGES if p != "train"]))
            assert visitor.see()["page"] == page
        elif roll < 0.3:
            visitor.do("stroke", [chance.randrange(1000) for _ in range(6)])
        elif roll < 0.33:
            with_photo(visitor, seven.rotate(chance.randrange(20), fillcolor="white"))
        elif roll < 0.37:
            visitor.do("follow", chance.choice(links))
        elif roll < 0.41:
            visitor = reloaded(visitor)
            assert (visitor.see()["input"], visitor.see()["controls"]) == (
                data["input"],
                data["controls"],
            )
        elif roll < 0.55:
            visitor.do(chance.choice(["undo", "redo"]))
        else:
            name = chance.choice(
                [
                    n
                    for n, c in data["controls"].items()
                    if c.get("kind") and n not in ("gif", "next")
                ]
            )
            visitor.do(name, value := any_value(data["controls"][name], chance))
            assert value is None or visitor.value(name) == value
        kept = list(visitor.session.history.values("drawing"))
        assert len(drawn - set(kept)) <= (len(kept) > MAX_UNDO)  # only a full history forgets
        drawn = set(kept)
    assert len(drawn) > 8 and drawn - {None} <= reachable_drawings(visitor)


def test_undo_and_redo_lose_nothing_of_a_full_history():
    history = History()
    for value in range(2 * MAX_UNDO):
        history.edit({"part": value})
        if value % 3 == 0:
            history.undo(["part"])
    kept = set(history.values("part"))
    for move in (history.undo, history.redo):
        for _ in range(MAX_UNDO):
            move(["part"])
        assert set(history.values("part")) == kept and len(kept) == MAX_UNDO + 1


@pytest.mark.parametrize(("page", "control"), [("sample", "seed"), ("interpolate", "t")])
def test_undo_on_one_page_loses_nothing_of_another_and_redo_takes_it_back(page, control, seven):
    visitor = with_photo(Visitor(), seven)
    photo, default = visitor.drawing, visitor.open(page).value(control)
    drawn = visitor.do(control, 1).open("draw").do("stroke", SEVEN).drawing
    assert visitor.open(page).do("undo").value(control) == default and visitor.drawing == drawn
    assert visitor.open("draw").do("undo").drawing == photo
    assert visitor.do("redo").drawing == drawn and visitor.open(page).do("redo").value(control) == 1


def test_undo_in_a_lesson_takes_back_its_own_control_first():
    visitor = Visitor().open("learn", "repair").do("stroke", SEVEN).do("band").do("undo")
    assert (
        visitor.drawing.strokes
        and visitor.value("rubbed") == []
        and visitor.value("lesson") == "repair"
    )


def test_no_amount_of_sliding_pushes_a_drawing_out():
    visitor = Visitor().do("stroke", SEVEN)
    first = visitor.drawing
    visitor.do("clear").open("sample")
    for seed in range(500):
        visitor.do("seed", seed)
    assert visitor.open("draw").do("undo").drawing == first


def test_a_gesture_counts_once_however_often_it_is_sent():
    session = Visitor().session
    dispatch.receive(session, 3 * [{"stamp": 5, "page": "draw", "name": "stroke", "value": SEVEN}])
    assert len(session.get("drawing").strokes) == 1


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "F"])
def test_a_picture_is_kept_exactly_or_its_loss_is_said(seven, mode):
    visitor = with_photo(Visitor(), seven.convert(mode))
    assert reloaded(visitor).drawing == visitor.drawing
    assert np.array_equal(Picture.of(seven.convert(mode)).image(), seven.convert(mode))
    lost = reloaded(visitor, {})
    assert lost.drawing == Drawing() and "Upload it again" in lost.session.notices[0]
    damaged = reloaded(visitor, {visitor.drawing.picture.key: visitor.drawing.picture.text[:50]})
    assert damaged.drawing is None and "could not be restored" in damaged.session.notices[0]


def test_a_sideways_photo_can_be_turned(seven):
    visitor = with_photo(Visitor("mnist"), seven.rotate(90, expand=True)).do("turn")
    assert visitor.frame()["seen"] == with_photo(Visitor("mnist"), seven).frame()["seen"]


def test_old_pictures_make_room_for_new_ones():
    session, chance = Visitor().session, np.random.default_rng(0)
    for _ in range(6):
        noise = Image.fromarray(chance.integers(0, 256, (500, 500, 3), "u1"))
        session.set({"drawing": Drawing("photo", picture=Picture.of(noise))})
    assert len(session.pictures()) == 2


def test_a_notice_ends_with_the_next_gesture_or_page():
    for after in (lambda v: v.do("clear"), lambda v: v.open("sample")):
        visitor = Visitor().do("follow", "link=x")
        assert visitor.see()["notices"] and not after(visitor).see()["notices"]


def test_the_class_of_a_sample_ends_with_its_code():
    visitor = Visitor("mnist-conditional", "sample").do("explore", 3)
    assert visitor.see()["views"][0]["class"] == "3" and visitor.session.page == "explore"
    visitor.open("draw").do("stroke", SEVEN)
    assert (
        visitor.value("class") == "" and visitor.open("explore").see()["views"][0]["class"] == "7"
    )


def test_sample_says_when_it_sets_the_chosen_class_aside():
    visitor = Visitor("mnist", "sample").do("label", "7")
    assert visitor.value("source") == "fitted" and not visitor.see()["scene"]["aside"]
    for name, value in (("source", "normal"), ("model", "fashion")):
        assert "7, is set aside" in visitor.do(name, value).see()["scene"]["aside"]
        assert visitor.value("label") == ""
    assert visitor.do("model", "mnist").do("source", "fitted").value("label") == "7"


def test_the_picker_has_own_models_first_and_no_lesson_model_unless_it_is_chosen(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    vae.load("small-16").save("checkpoints/mine.safetensors")
    names = dict(Visitor().see()["controls"]["model"]["options"])
    assert list(names)[:2] == ["checkpoints/mine", "mnist"] and len(names) == 10
    assert Visitor("small-16").value("model") == "small-16"


@pytest.mark.parametrize("name", ["mnist", "dense", "mnist-conditional"])
def test_a_student_can_reproduce_the_figures_of_draw_from_its_tables(name):
    visitor = Visitor(name).do("stroke", SEVEN).do("random", True)

    def table(button):
        content = zlib.decompress(base64.b64decode(visitor.do(button).see()["download"]["content"]))
        return np.genfromtxt(io.BytesIO(content), delimiter=",", names=True)

    def loss(p):
        return -(pixels["input"] * np.log(p) + (1 - pixels["input"]) * np.log1p(-p)).sum()

    code, pixels = table("code"), table("pixels")
    on_page = [float(value.split()[0]) for _, value, _ in visitor.see()["scene"]["terms"]]
    reconstruction = np.mean([loss(pixels[f"draw_{k}"]) for k in range(1, 65)])
    assert on_page[:2] == pytest.approx([reconstruction, code["kl_to_own_prior"].sum()], abs=0.06)
    assert on_page[0] + on_page[1] == pytest.approx(on_page[2])
    kl = 0.5 * (code["mean"] ** 2 + code["std"] ** 2 - 1 - np.log(code["std"] ** 2)).sum()
    assert code["kl_to_normal"].sum() == pytest.approx(kl, abs=0.01)
    assert visitor.frame()["z"] == pytest.approx(code["draw_1"], abs=1e-3)
