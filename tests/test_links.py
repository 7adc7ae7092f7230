"""Links, and all else that a visitor can send: whole, damaged or vast."""

import base64
import json
import tracemalloc
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import vae
from tests.lab_tools import SEVEN, Visitor, reloaded
from vae.lab import dispatch, saving, views
from vae.lab.drawing import Picture
from vae.lab.lessons.learn import LESSONS

RELEASED_LINK = (Path(__file__).parent / "fixtures/format-2/link.txt").read_text().strip()
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["z", "moves"]), inner)
    ),
    max_leaves=8,
)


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
