"""What each lesson claims is true of its models."""

from itertools import pairwise

import pytest
import torch

import vae
from vae.analysis import traits
from vae.app import catalog
from vae.app.views.compare import LESSONS as COMPARISONS
from vae.live import lesson_frames, lessons, playground
from vae.live.lessons.texts import TEXTS
from vae.live.visitor import Visitor

DRAWINGS = [None, [250, 200, 750, 200, 450, 850], [600, 150, 300, 600, 750, 600]]


@pytest.fixture(params=DRAWINGS)
def me(request):
    visitor = Visitor("mnist", catalog.get)
    visitor.receive([{"type": "stroke", "points": request.param, "stamp": 1}])
    return visitor


def frame(me, name, **controls):
    me.set_controls({f"learn/{name}.{key}": value for key, value in controls.items()})
    return lessons.LESSONS[name](me).data(me)["frames"][0]


def test_every_term_has_a_meaning_and_every_model_the_textbook_prior():
    for text in TEXTS.values():
        assert {part for line in text.terms() for _, part in line if part} == set(text.meanings)
    me = Visitor("mnist", catalog.get)
    for lesson in lessons.LESSONS.values():
        panel = lesson(me)
        assert all(catalog.get((panel.input | v)["model"]).textbook_prior for v in panel.views)


def test_z_and_the_gradients_follow_the_formula(me):
    done, noise = frame(me, "pass", noise=[1.5, -0.5]), torch.tensor([1.5, -0.5])
    mean, std, z, slopes = (torch.tensor(done[key]) for key in ("mean", "std", "z", "slopes"))
    torch.testing.assert_close(z, mean + std * noise, atol=1e-3, rtol=0)
    torch.testing.assert_close(
        slopes[1:], torch.stack([slopes[0], noise * slopes[0]]), atol=1e-2, rtol=0
    )
    nudged = frame(me, "pass", noise=[1.51, -0.5])["cost"]
    assert (nudged - done["cost"]) / (0.01 * done["std"][0]) == pytest.approx(
        done["slopes"][0][0], rel=0.1, abs=1
    )


def test_the_costs_trade_off_and_the_encoder_can_be_beaten(me):
    own = frame(me, "costs")["encoder"]
    prior = frame(me, "costs", mean=[0, 0], std=[1, 1])["yours"]
    assert prior["kl"] == 0 and prior["reconstruction"] > own["reconstruction"] + own["kl"]
    moves = [(0.003, 0), (-0.003, 0), (0, 0.003), (0, -0.003)]
    tries = [
        frame(me, "costs", mean=[own["mean"][0] + x, own["mean"][1] + y], std=own["std"])
        for x, y in moves
    ]
    assert min(attempt["yours"]["sum"] for attempt in tries) < own["sum"]


def differences(a, b):
    a, b = (r | r.pop("architecture") for r in (vae.load(n).record["recipe"] for n in (a, b)))
    return {key for key in a | b if a.get(key) != b.get(key)}


def test_rate_falls_and_distortion_rises_with_beta_alone_until_collapse():
    family = [lessons.member(catalog.get(f"small-beta-{beta}")) for beta in lessons.BETAS]
    for low, high in pairwise(family):
        assert differences(low["name"], high["name"]) == {"beta"}
        assert low["rate"] > high["rate"] and low["distortion"] < high["distortion"]
    assert family[-1]["rate"] < 0.05


def test_a_ready_comparison_changes_one_thing():
    changed = [differences(*models) for models, _ in COMPARISONS.values()]
    assert changed == [{"variational"}, {"latents"}, {"beta"}]


def test_the_bound_climbs_from_the_elbo_to_the_likelihood(me):
    curve, exact = frame(me, "bound")["curve"], lessons.bound(me).scene["exact"]
    assert curve == sorted(curve) and curve[0] < exact - 1
    assert curve[-1] == pytest.approx(exact, abs=0.3)


def test_a_digits_style_carries_over_to_the_other_nine(sample, model):
    x, labels = sample.test.images[:500] / 255, sample.test.labels[:500]
    others = torch.arange(10) != labels[:, None]
    images = vae.load("mnist-conditional").transfer(x).flatten(0, 1)
    read = model.classify(images).argmax(1).view(-1, 10)
    assert (read == torch.arange(10))[others].float().mean() >= 0.98
    theirs, own = (
        traits.measure(images).view(-1, 10, 3),
        traits.measure(x)[:, None].expand(-1, 10, 3),
    )
    for trait in (0, 1):
        assert (
            torch.stack([theirs[others][:, trait], own[others][:, trait]]).corrcoef()[0, 1] >= 0.8
        )


def test_a_number_is_written_digit_by_digit():
    digits = torch.eye(10).view(10, 1, 10, 1) * (torch.arange(28) == 14)
    line = lesson_frames.written(digits, [4, None, 2])
    assert line[0].nonzero().tolist() == [[2, 14 + 2 * 19], [4, 14]]


def test_the_denoising_model_repairs(model, digits):
    torch.manual_seed(0)
    mender, banded = vae.load("mnist-denoising"), digits.clone()
    banded[:, :, 11:17] = 0
    for damaged, most in (
        (banded, 0.6),
        ((digits + 0.3 * torch.randn_like(digits)).clamp(0, 1), 0.25),
    ):
        ours, plain = ((m.reconstruct(damaged) - digits).square().mean() for m in (mender, model))
        assert ours <= most * plain


def test_guesses_disagree_about_the_digit_only_when_much_is_gone(model, sample):
    torch.manual_seed(0)
    mender, nines = vae.load("mnist-denoising"), sample.test.images[sample.test.labels == 9] / 255

    def disagreement(x):
        guesses = mender(x, torch.randn(6, len(x), mender.latents)).image
        read = model.classify(guesses.flatten(0, 1)).argmax(1).view(6, -1)
        return (read != read[0]).any(0).float().mean()

    assert disagreement(nines.index_fill(2, torch.arange(5, 12), 0)) > 2 * disagreement(nines)


def test_beta_acts_at_once_in_the_playground_which_writes_nothing(tmp_path, monkeypatch, digits):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    ground, spreads = playground.Playground(), []
    for beta in (1, 0, 50):
        ground.train(400, beta, 5e-3)
        spreads.append(float(ground.model.encode(digits).mean.detach().std()))
    assert spreads[1] > 1.5 * spreads[0] and spreads[2] < 0.3 * spreads[0]
    assert ground.frame()["steps"] == 1200 and not list(tmp_path.iterdir())


def test_only_a_ticket_trains_and_few_playgrounds_are_kept():
    me = Visitor("mnist", catalog.get)
    first, *_, last = [playground.open_playground(None) for _ in range(playground.MOST_OPEN + 1)]
    assert "closed" in lessons.play(me, first).data(me)["frames"][0]["error"]
    assert lessons.play(me, last).data(me)["frames"][0]["steps"] == 0
