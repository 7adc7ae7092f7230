"""What each lesson and each ready comparison claims holds for nine drawings in ten."""

import gzip
import json
import os
import random
from itertools import pairwise
from pathlib import Path

import pytest
import torch

import vae
from tests.lab_tools import SEVEN, Visitor
from vae.analysis import reader, traits
from vae.lab.catalog import Catalog
from vae.lab.lessons import beta, bound, costs, one_pass, repair, style, why
from vae.lab.lessons.learn import LESSONS
from vae.lab.lessons.playground import training
from vae.lab.map import holding
from vae.lab.pages import compare, draw
from vae.lab.views import fixed_noise
from vae.models.latents import Posterior

PEN_DIGITS = Path(os.environ.get("VAE_TEST_DATA", "data"), "strokes", "pendigits-train.jsonl.gz")
COUNT = 300
get = Catalog().get


@pytest.fixture(scope="module")
def drawings(model, digits):
    """Real pen digits, which are not bundled (see docs/benchmarks.md), or else MNIST's."""
    if not PEN_DIGITS.exists():
        return digits[:COUNT]
    rows = random.Random(0).sample(gzip.decompress(PEN_DIGITS.read_bytes()).splitlines(), COUNT)
    return torch.cat([model.prepare_strokes(json.loads(row)["strokes"]) for row in rows])


def mostly(holds):
    return torch.as_tensor(holds).float().mean() >= 0.9


def error(name, x, seen=None):
    return (get(name).model.reconstruct(x if seen is None else seen) - x).square().mean((1, 2, 3))


def clarity(images):
    probabilities, doubt = reader.read(images)
    return float((probabilities.amax(1) * (-doubt).exp()).mean())


def differences(a, b):
    a, b = (r | r.pop("architecture") for r in (vae.load(n).record["recipe"] for n in (a, b)))
    return {key for key in a | b if a.get(key) != b.get(key)}


def test_every_term_has_a_meaning_and_every_model_the_textbook_prior():
    for name, lesson in LESSONS.items():
        assert {part for line in lesson.words()["formula"] for _, part in line if part} == set(
            lesson.meanings
        )
        data = Visitor().open("learn", name).see()
        assert all(
            get((data["input"] | v)["model"]).model.prior.is_standard_normal for v in data["views"]
        )


def test_the_first_lesson_has_no_formula_and_each_leads_to_the_next():
    visitor = Visitor(page="learn")
    assert not visitor.see()["scene"]["words"]["formula"]
    assert [visitor.do("next").value("lesson") for _ in range(len(LESSONS) - 1)] == list(LESSONS)[
        1:
    ]
    assert visitor.do("next").session.page == "train"


def test_the_vae_is_blurrier_but_only_it_paints_digits_from_random_numbers(drawings):
    assert differences(*why.MODELS) == {"latent_kind"}
    assert mostly(error(why.MODELS[0], drawings) < error(why.MODELS[1], drawings))
    # At 100%, nothing is left of the drawing.
    plain, variational = (
        why.compute(get(n), drawings[:1], torch.tensor(1.0))["tries"] for n in why.MODELS
    )
    assert clarity(plain / 255) < 0.5 < 0.75 < clarity(variational / 255)


def test_z_and_the_gradients_follow_the_formula(drawings):
    loaded, noise = get("small-beta-8"), torch.tensor([1.5, -0.5])
    for x in drawings[:, None]:
        done, still = (one_pass.compute(loaded, x, e) for e in (noise, 0 * noise))
        torch.testing.assert_close(done["z"], done["mean"] + done["std"] * noise)
        of_z, of_mean, of_std = done["slopes"]
        torch.testing.assert_close((of_mean, of_std), (of_z, noise * of_z), atol=1e-2, rtol=0)
        assert torch.equal(still["z"], still["mean"]) and not still["slopes"][2].any()
    nudged = one_pass.compute(loaded, x, noise + torch.tensor([0.01, 0]))["loss"]
    slope = ((nudged - done["loss"]) / (0.01 * done["std"][0])).item()
    assert slope == pytest.approx(of_z[0].item(), rel=0.1, abs=1)


def test_the_terms_trade_off_and_the_encoder_can_be_beaten_close_up(drawings):
    loaded = get("small-beta-1")
    prior, own = costs.compute(loaded, drawings[:1], torch.zeros(1, 2), torch.ones(1, 2))["terms"]
    assert prior[1] == 0 and prior[0] > own.sum()

    q = loaded.model.encode(drawings)
    shift, stretch = (torch.zeros_like(q.mean, requires_grad=True) for _ in range(2))
    optimizer, sums = (
        torch.optim.Adam([{"params": shift}, {"params": stretch, "lr": 0.05}], 0.01),
        [],
    )
    for _ in range(25):
        yours = Posterior(q.mean + shift, q.log_var + stretch)
        step = loaded.model(drawings, noise=fixed_noise(2)[1:17, None], q=yours)
        sums.append(step.reconstruction.mean(0) + step.kl)
        optimizer.zero_grad(), sums[-1].sum().backward(), optimizer.step()
    assert mostly(torch.stack(sums).amin(0) < sums[0] - 0.05) and shift.abs().max() < costs.CLOSE


@pytest.mark.parametrize("name", ["small-beta-1", "small-beta-8"])
def test_no_drawing_falls_off_a_lessons_map(drawings, name):
    for x, mean in zip(drawings, get(name).model.encode(drawings).mean, strict=True):
        low, high = torch.tensor(holding(get(name), x[None])).view(2, 2)
        assert (low < mean).all() and (mean < high).all()


def test_rate_falls_and_distortion_rises_with_beta_alone_until_collapse(drawings):
    for names in pairwise(beta.FAMILY):
        low, high = (beta.member(get(name)) for name in names)
        assert differences(*names) == {"beta"}
        assert low["rate"] > high["rate"] and low["distortion"] < high["distortion"]
    assert high["rate"] < 0.05 and get(names[1]).model.reconstruct(drawings).std(0).max() < 0.02
    sharp, blurred = (get(f"small-beta-{b}").model.reconstruct(drawings) for b in (1, 16))
    assert mostly(sharp.diff().square().sum((1, 2, 3)) > blurred.diff().square().sum((1, 2, 3)))


def test_a_ready_comparison_changes_one_thing_with_the_effect_that_its_caption_names(drawings):
    kinds, latents, betas = (models for models, _ in compare.READY.values())
    assert [differences(*pair) for pair in (kinds, latents, betas)] == [
        {"latent_kind"},
        {"latents"},
        {"beta"},
    ]
    plain, variational = (clarity(get(n).model.sample(COUNT, 0, source="normal")) for n in kinds)
    assert plain < 0.5 < 0.75 < variational
    assert all(
        mostly(error(name, drawings) < error("small-beta-64", drawings) / 2) for name in kinds
    )
    assert mostly(error(latents[1], drawings) < error(latents[0], drawings))
    assert mostly(error(betas[0], drawings) < error(betas[1], drawings))


def test_the_estimates_climb_to_the_likelihood_and_pass_it_only_within_their_error(drawings):
    loaded, climbs, below, close = get("small-beta-8"), [], [], []
    for x in drawings.round()[:, None]:
        done, goal = bound.compute(loaded, x), bound.log_likelihood(loaded.model, x)
        climbs.append((done["curve"].diff() >= -1e-3).all() and done["curve"][0] < goal)
        below.append((done["curve"] - 2 * done["errors"] <= goal).all())
        close.append(goal - done["curve"][-1] < (goal - done["curve"][0]) / 2)
    assert mostly(climbs) and mostly(below) and mostly(close)


def test_a_digits_style_carries_over_to_the_other_nine(drawings, model):
    images = vae.load("mnist-conditional").transfer(drawings).flatten(0, 1)
    right = (model.classify(images).argmax(1).view(-1, 10) == torch.arange(10)).float()
    assert right.mean() >= 0.95 and mostly(right.mean(1) >= 0.9)
    slants = traits.measure(images).view(-1, 10, 3).mean(1)[:, 0], traits.measure(drawings)[:, 0]
    assert torch.stack(slants).corrcoef()[0, 1] >= 0.8


def test_a_number_is_written_glyph_by_glyph_with_its_point():
    digits = torch.eye(10).view(10, 1, 10, 1) * (torch.arange(28) == 14)
    assert style.written(digits, torch.tensor([4, -1, 2]))[0].nonzero().tolist() == [
        [2, 14 + 2 * 19],
        [4, 14],
    ]
    visitor = Visitor().open("learn", "style")
    lines = [visitor.do("text", text).frame()["written"] for text in ("3.14", "3 14", "314")]
    assert lines[0]["shape"] == lines[1]["shape"] != lines[2]["shape"] and lines[0] != lines[1]


@pytest.mark.parametrize("level", [0.0, 0.25])
def test_the_denoising_model_comes_closer_and_its_guesses_differ(drawings, level):
    closer, band = [], torch.tensor(repair.BAND)
    for x in drawings[:, None]:
        ours, plain = (
            repair.compute(get(n), x, band, level)["images"] / 255
            for n in ("mnist-denoising", "dense")
        )
        closer.append((ours - x).square().mean() < (plain - x).square().mean())
        assert ours.std(0).max() > 0.05
    assert mostly(closer)


@pytest.mark.parametrize("name", ["emoji", "fashion"])
def test_a_model_of_other_pictures_names_no_class_for_a_digit(drawings, name):
    model = vae.load(name)
    x = torch.nn.functional.interpolate(drawings, model.domain.shape[1:]).expand(
        -1, *model.domain.shape
    )
    x = 1 - x if model.domain.light_background else x
    assert mostly(model.unusual(x) >= draw.likeness(model)["strange"])


def test_beta_acts_at_once_in_the_playground_which_writes_nothing(tmp_path, monkeypatch, digits):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    ground, stds = training.Playground(), []
    for value in (1, 0, 50):
        ground.train(400, value, 5e-3)
        stds.append(float(ground.model.encode(digits).mean.detach().std()))
    assert stds[1] > 1.5 * stds[0] and stds[2] < 0.3 * stds[0]
    assert ground.steps == 1200 and not list(tmp_path.iterdir())


def test_reset_takes_beta_back_and_a_playground_that_closed_is_said():
    visitor = Visitor().open("learn", "playground").do("beta", 50).do("step")
    assert visitor.frame()["steps"] == 1
    assert visitor.do("reset").value("beta") == 1 and visitor.frame()["steps"] == 0
    for _ in range(training.MOST_OPEN):
        training.open_playground("")
    assert "starts afresh" in visitor.see()["notices"][0]


def test_those_who_may_not_train_get_no_playground():
    visitor = (
        Visitor(catalog=Catalog(trusted=False)).do("stroke", SEVEN).open("learn", "playground")
    )
    assert "ticket" not in visitor.do("step").see()["views"][0] and visitor.frame()["steps"] == 0
