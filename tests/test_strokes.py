import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from vae import InputError


def drawings(number, fewest=0):
    stroke = st.lists(st.tuples(number, number), min_size=fewest, max_size=12)
    return st.lists(stroke, min_size=fewest, max_size=4)


@given(drawings(st.floats()))
def test_any_numbers_give_a_framed_image_or_a_refusal(model, strokes):
    values = [value for stroke in strokes for point in stroke for value in point]
    if not values or not all(map(math.isfinite, values)):
        with pytest.raises(InputError, match=r"empty|finite"):
            model.prepare_strokes(strokes)
    else:
        x = model.prepare_strokes(strokes)
        assert x.shape == (1, 1, 28, 28) and x.min() == 0 and 0.5 < x.max() <= 1


@given(drawings(st.integers(0, 500), 1), st.floats(1e-3, 1e6), st.floats(-1e4, 1e4))
def test_size_and_position_do_not_matter(model, strokes, scale, shift):
    moved = [[(x * scale + shift, y * scale - shift) for x, y in stroke] for stroke in strokes]
    assert (model.prepare_strokes(moved) - model.prepare_strokes(strokes)).abs().mean() < 0.01


@pytest.mark.parametrize(
    "endless", [[itertools.repeat((1, 2))], itertools.repeat([(1, 2)]), itertools.repeat([])]
)
def test_endless_strokes_are_refused(model, endless):
    with pytest.raises(InputError, match="too long"):
        model.prepare_strokes(endless)


@pytest.mark.parametrize("strokes", [None, "seven", [(1, 2), (3, 4)], [[(1, 2, 3)]], [[("a", 2)]]])
def test_malformed_strokes_get_an_example(model, strokes):
    with pytest.raises(InputError, match=r"\(x, y\) pairs"):
        model.prepare_strokes(strokes)


@given(arrays("u1", st.tuples(st.integers(1, 60), st.integers(1, 60))))
def test_any_small_picture_gives_an_image_or_is_called_blank(model, pixels):
    try:
        x = model.prepare(Image.fromarray(pixels))
    except InputError as error:
        assert "blank" in str(error)
    else:
        assert 0 <= x.min() < x.max() <= 1
