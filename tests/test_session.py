"""One state behind every page: its history, its saved copy and its links."""

import base64
import io
import json
import random
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import vae
from tests.lab_tools import SEVEN, Visitor, any_value
from vae.lab import dispatch, saving, views
from vae.lab.drawing import Drawing, Picture
from vae.lab.history import MAX_UNDO, History
from vae.lab.lessons.learn import LESSONS
from vae.lab.pad import take_photo

RELEASED_LINK = (Path(__file__).parent / "fixtures/format-2/link.txt").read_text().strip()
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["z", "moves"]), inner)
    ),
    max_leaves=8,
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


CONTROLS = {
    "explore": {"grid": True, "plane": False, "class": "4", "code": {"z": [1] * 12}},
    "interpolate": {"t": 0.3, "to": "A sample", "path": "Spherical", "another-to": None},
    "sample": {"label": "7", "temperature": 0.5, "count": 8, "seed": 9},
}


@pytest.mark.parametrize("page", CONTROLS)
@pytest.mark.parametrize("model", ["mnist", "mnist-conditional"])
def test_a_link_restores_exactly_the_images_of_its_page(page, model):
    visitor, other = Visitor(model).do("stroke", SEVEN).open(page), Visitor(page=page)
    for name, value in CONTROLS[page].items():
        visitor.do(name, value)
    other.do("follow", visitor.value("link"))
    assert other.see()["frames"] == visitor.see()["frames"] and not other.session.notices


def test_a_link_says_that_it_replaced_the_drawing_and_undo_brings_that_back():
    visitor = Visitor().do("stroke", SEVEN).open("interpolate")
    own = visitor.drawing
    visitor.do("follow", Visitor(page="interpolate").value("link"))
    assert "Undo" in visitor.see()["notices"][0] and visitor.drawing != own
    assert visitor.see()["controls"]["undo"]["enabled"] and visitor.do("undo").drawing == own


def test_a_link_of_the_last_release_still_opens():
    visitor = Visitor("dense", "interpolate").do("follow", RELEASED_LINK)
    assert (visitor.value("model"), visitor.value("to"), visitor.value("t")) == (
        "planar",
        "Example: 4",
        0.25,
    )
    assert visitor.frame()["fade"] and visitor.drawing.origin == "link"
    assert visitor.open("explore").frame()["z"] == [0.5, -1.25]


@given(st.data())
def test_a_link_that_lost_any_part_gets_a_notice(data):
    start = data.draw(st.integers(5, len(RELEASED_LINK) - 1))
    end = data.draw(st.integers(start + 1, len(RELEASED_LINK)))
    visitor = Visitor("dense").do("follow", RELEASED_LINK[:start] + RELEASED_LINK[end:])
    assert visitor.session.get("model") == "dense" and len(visitor.session.notices) == 1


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
    visitor = Visitor("dense", "explore").do("follow", query)
    assert visitor.session.get("model") == "dense" and len(visitor.session.notices) == 1
    visitor.do("follow", "model=planar&seed=5&z=0.5_-1.25&utm_source=chat")
    assert visitor.frame()["z"] == [0.5, -1.25] and visitor.open("sample").value("seed") == 5


def test_other_weights_under_the_same_name_are_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vae.load("small-beta-1").save("checkpoints/mine.safetensors")
    visitor = Visitor("checkpoints/mine", "explore").do("code", {"z": [1, 1]})
    link = visitor.value("link")
    vae.load("planar").save("checkpoints/mine.safetensors")
    other = Visitor().do("follow", link)
    assert "other weights" in other.session.notices[0] and other.value("model") == "planar"
    assert visitor.frame()["z"] != [1, 1] and "new weights" in visitor.session.notices[0]


def as_link(content):
    packed = base64.urlsafe_b64encode(zlib.compress(json.dumps(content).encode()))
    return f"link={packed.decode().rstrip('=')}0"


def unpacked(link):
    return json.loads(zlib.decompress(base64.urlsafe_b64decode(f"{link[5:-1]}==")))


def peak_memory(action):
    tracemalloc.start()
    action()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("bomb", ["strokes", "steps", "picture"])
def test_a_short_text_that_describes_vast_work_is_refused_before_it_is_built(bomb):
    kept, link = (
        json.loads(saving.saved(Visitor().do("stroke", SEVEN).session)),
        unpacked(RELEASED_LINK),
    )
    drawing, [step], pictures = kept["history"]["now"]["drawing"], link["steps"], {}
    kept["strokes"] = link["pool"] = [[1] * 30_000] * 2
    if bomb == "strokes":
        drawing["strokes"] = step["strokes"] = [0] * 8000
    elif bomb == "steps":
        kept["history"]["past"]["drawing"], link["steps"] = [[1, drawing]] * 2000, [step] * 2000
    else:
        drawing["picture"] = step["picture"] = "a"
        pictures = link["pictures"] = {"a": Picture.of(Image.new("1", (9000, 9000))).text}
    visitor, text, query = Visitor(), json.dumps(kept), as_link(link)
    assert peak_memory(lambda: visitor.do("follow", query)) < 10e6
    assert peak_memory(lambda: saving.restore(visitor.session, text, pictures)) < 10e6
    assert len(visitor.session.notices) == 2 and visitor.drawing is None


def places(content, path=()):
    """Every path into nested JSON, but only the first few of a list."""
    yield path
    keys = (
        content
        if isinstance(content, dict)
        else range(min(2, len(content)))
        if isinstance(content, list)
        else ()
    )
    for key in keys:
        yield from places(content[key], (*path, key))


def replaced(content, path, value):
    if not path:
        return value
    content = content.copy()
    content[path[0]] = replaced(content[path[0]], path[1:], value)
    return content


@pytest.fixture(scope="module")
def busy():
    visitor = (
        Visitor().do("stroke", SEVEN).do("clear").do("undo").open("compare").do("model-3", "dense")
    )
    return (
        visitor.open("sample")
        .do("seed", 4)
        .do("label", "3")
        .open("explore")
        .do("code", {"z": [1, 1]})
    )


def works_everywhere(visitor):
    for page in ("draw", "explore", "interpolate", "sample", "compare"):
        visitor.open(page).do("undo").see()
    return reloaded(visitor).session.notices == []


@given(st.data(), JSON)
def test_stored_work_with_any_value_in_any_place_breaks_no_page(busy, data, value):
    kept, visitor = json.loads(saving.saved(busy.session)), Visitor()
    kept = replaced(kept, data.draw(st.sampled_from(list(places(kept)))), value)
    saving.restore(visitor.session, json.dumps(kept), {})
    assert works_everywhere(visitor)


@given(st.data(), JSON)
def test_a_link_with_any_value_in_any_place_breaks_no_page(busy, data, value):
    content = unpacked(data.draw(st.sampled_from([busy.value("link"), RELEASED_LINK])))
    content = replaced(content, data.draw(st.sampled_from(list(places(content)))), value)
    assert works_everywhere(Visitor().do("follow", as_link(content)))


@pytest.mark.parametrize("place", [*list(dispatch.PAGES)[:5], *LESSONS])
def test_no_gesture_crashes_or_leaves_a_page_that_does(place):
    odd = [
        None,
        -1,
        1e30,
        float("nan"),
        "x" * 9000,
        [],
        [[1]],
        [1, 2, 3],
        {"z": [0, 0], "moves": [[]]},
    ]
    visitor = Visitor().open("learn", place) if place in LESSONS else Visitor(page=place)
    panel, _ = dispatch.declared(visitor.session)
    for name in panel.handlers:
        for value in odd * (panel.controls.get(name, {}).get("kind") != "button"):
            visitor.do(name, value)
    assert len(saving.saved(visitor.session)) < 5000 and views.CRASHED not in str(visitor.see())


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
