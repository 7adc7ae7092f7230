"""vae.wrap, on models written as other people write them."""

import copy
import warnings
from collections import namedtuple
from functools import partial
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.distributions import Bernoulli, Independent, Normal
from torch.utils.data import DataLoader, TensorDataset

import vae
from tests import students
from tests.students import Planar, cross_entropy, fit, squared_error, with_logits
from vae.evaluation import evaluate
from vae.hosts.notebook.widget import Lab
from vae.lab.loaded import LoadedModel


@pytest.fixture(scope="module")
def x(sample):
    return sample.train.images / 255


@pytest.fixture(scope="module")
def few(sample):
    return sample.train.images[:400], sample.train.labels[:400]


def small():
    torch.manual_seed(0)
    return Planar(8, 96)


@pytest.fixture(scope="module")
def net(x):
    return fit(small(), x, with_logits, 500).requires_grad_(False)


def wrap(*arguments, **keywords):
    """The model, and its warnings as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = vae.wrap(*arguments, **keywords)
    return model, " ".join(str(warning.message) for warning in caught)


def assert_is(model, net, x):
    mu, logvar = net.encode(x[:9])
    torch.testing.assert_close(tuple(model.encode(x[:9])), (mu, logvar), atol=2e-3, rtol=0)
    expected = net.decode(mu).sigmoid().view(-1, 1, 28, 28)
    torch.testing.assert_close(model.reconstruct(x[:9]), expected, atol=1e-3, rtol=0)
    torch.testing.assert_close(model.reconstruct(x[:1]), expected[:1], atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("recipe", "cost", "shape", "latents"),
    [
        (students.Dense, cross_entropy, (784,), 64),
        (students.Planar, with_logits, (784,), 2),
        (students.Conv, cross_entropy, (1, 32, 32), 16),
        (students.Autoencoder, squared_error, (784,), 9),
    ],
)
def test_the_classic_recipes_get_the_whole_interface(recipe, cost, shape, latents, x, sample):
    torch.manual_seed(0)
    pictures = F.interpolate(x, 32, mode="bilinear") if recipe is students.Conv else x
    net = fit(recipe(), pictures.view(-1, *shape), cost, 250, rate=2e-3)
    model, said = wrap(net.encode, net.decode, "mnist-sample")
    assert not said and model.latents == latents
    assert model.latent_kind.has_kl == (recipe is not students.Autoencoder)
    code = net.encode(pictures[:5].view(-1, *shape))
    theirs = net.decode(code[0] if model.latent_kind.has_kl else code).view_as(pictures[:5])
    theirs = theirs.sigmoid() if cost is with_logits else theirs
    assert torch.allclose(model.reconstruct(pictures[:5]), theirs, atol=1e-5)
    assert model.sample(6, label=7).shape == model.interpolate(*pictures[:2, None], 6).shape
    assert (
        model.classify(pictures[:3]).shape == (3, 10) and model.unusual(pictures[:3]).max() <= 100
    )
    assert evaluate(model, (pictures[:20] * 255).byte(), draws=10)["active_latents"] >= 1
    assert len(Lab(LoadedModel("mine", model), "explore").data["scene"]["latents"]) == latents


@pytest.mark.parametrize("kind", ["VAE", "AE"])
def test_a_model_from_pythae(kind, x, few):
    from pythae import models

    torch.manual_seed(0)
    config = getattr(models, f"{kind}Config")(input_dim=(1, 28, 28), latent_dim=8)
    net = getattr(models, kind)(config)
    optimizer = torch.optim.Adam(net.parameters(), 2e-3, fused=True)
    for batch in x.repeat(2, 1, 1, 1).split(64):
        optimizer.zero_grad()
        net({"data": batch}).loss.backward()
        optimizer.step()
    model, said = wrap(net.encoder, net.decoder, few)
    assert not said and model.latent_kind.has_kl == (kind == "VAE")
    theirs = net.decoder(net.encoder(x[:5]).embedding).reconstruction
    assert torch.allclose(model.reconstruct(x[:5]), theirs, atol=1e-5)


Named = namedtuple("Named", "sigma mu")
ENCODERS = {
    "side by side": lambda mu, logvar: torch.cat([mu, logvar], 1),
    "spread first": lambda mu, logvar: [logvar, mu],
    "z first": lambda mu, logvar: (students.draw(mu, logvar), mu, logvar),
    "z is the mean": lambda mu, logvar: (mu, mu, logvar, logvar.sum()),
    "only z": students.draw,
    "only a sample": lambda mu, logvar: mu + (logvar / 2).exp() * Normal(0, 1).sample(mu.shape),
    "rsample": lambda mu, logvar: Normal(mu, (logvar / 2).exp()).rsample(),
    "a distribution": lambda mu, logvar: Independent(Normal(mu, (logvar / 2).exp()), 1),
    "a dict": lambda mu, logvar: {"z": students.draw(mu, logvar), "logvar": logvar, "mean": mu},
    "named": lambda mu, logvar: Named((logvar / 2).exp(), mu),
    "an object": lambda mu, logvar: SimpleNamespace(mean=mu, log_std=logvar / 2),
    "a grid": lambda mu, logvar: (mu.view(-1, 2, 2, 2), logvar.view(-1, 2, 2, 2)),
    "squeezed": lambda mu, logvar: (mu.squeeze(), logvar.squeeze()),
}
DECODERS = {
    "probabilities": lambda logits: logits.sigmoid().view(-1, 28, 28),
    "tanh": lambda logits: (logits / 2).tanh(),
    "a distribution": lambda logits: Bernoulli(logits=logits),
    "a tuple": lambda logits: (logits[:, :3], logits.view(-1, 1, 28, 28)),
}


@pytest.mark.parametrize("style", ENCODERS)
def test_what_an_encoder_returns_is_worked_out(style, net, x, few):
    model, said = wrap(
        lambda x: ENCODERS[style](*net.encode(x)), lambda z: net.decode(z.flatten(1)), few
    )
    assert not said
    assert_is(model, net, x)


@pytest.mark.parametrize("style", DECODERS)
def test_what_a_decoder_returns_is_worked_out(style, net, x, few):
    model, said = wrap(net.encode, lambda z: DECODERS[style](net.decode(z)), few)
    assert not said
    assert_is(model, net, x)


def test_a_whole_forward_pass_in_doubles_serves_as_the_encoder(net, x, few):
    double = copy.deepcopy(net).double()

    @torch.no_grad()
    def forward(x):
        mu, logvar = double.encode(x)
        return double.decode(students.draw(mu, logvar)), mu, logvar

    assert_is(wrap(forward, double.decode, few)[0], net, x)


@pytest.mark.parametrize(
    ("spread", "convert"),
    [("std", lambda v: (v / 2).exp()), ("variance", torch.exp), ("log_std", lambda v: v / 2)],
)
def test_a_wrong_spread_is_noticed_and_has_a_keyword(spread, convert, net, x, few):
    def encode(x):
        mu, logvar = net.encode(x)
        return mu, convert(logvar)

    assert f"spread='{spread}'" in wrap(encode, net.decode, few)[1]
    model, said = wrap(encode, net.decode, few, spread=spread)
    assert not said
    assert_is(model, net, x)
    if spread != "log_std":  # logarithms can be negative
        assert "spread='log_var'" in wrap(net.encode, net.decode, few, spread=spread)[1]


@pytest.mark.parametrize(
    ("keyword", "mean", "std"),
    [({"inputs": (-1, 1)}, 0.5, 0.5), ({"normalize": ((0.1307,), (0.3081,))}, 0.1307, 0.3081)],
)
def test_scaled_inputs_are_noticed_or_seen_in_the_data(keyword, mean, std, net, x, few):
    def encode(x):
        return net.encode(x * std + mean)

    assert f"{next(iter(keyword))}=" in wrap(encode, net.decode, few)[1]
    loader = DataLoader(TensorDataset((few[0] / 255 - mean) / std, few[1]), 32)
    for model, said in (wrap(encode, net.decode, few, **keyword), wrap(encode, net.decode, loader)):
        assert not said and len(model.domain.classes) == 10
        assert_is(model, net, x)
    assert "inputs=(0, 1)" in wrap(net.encode, net.decode, loader)[1]
    assert_is(wrap(net.encode, net.decode, loader, inputs=(0, 1))[0], net, x)


def squashed(times):
    net = small()
    net.decode.extend([nn.Sigmoid()] * times)
    return net


def averaged(output, x):
    return F.binary_cross_entropy_with_logits(output, x)


@pytest.mark.parametrize(
    ("words", "sigmoids", "training"),
    [
        ("posterior has collapsed", 0, {"cost": averaged}),
        ("sigmoid is applied twice", 2, {"cost": cross_entropy}),
        ("applied twice", 1, {"cost": with_logits}),
        ("spread is never used", 0, {"cost": with_logits, "draw": lambda mu, logvar: mu}),
        ("never used", 0, {"cost": with_logits, "draw": lambda mu, logvar: mu, "beta": 0}),
        ("Is the KL in the loss", 0, {"cost": with_logits, "beta": 0}),
        ("Is the network trained", 0, {"cost": with_logits, "steps": 0}),
    ],
)
def test_homework_mistakes_are_named(words, sigmoids, training, x, few):
    net = fit(squashed(sigmoids), x, **training)
    model, said = wrap(net.encode, net.decode, few)
    assert words in said and words in repr(model)


@pytest.mark.parametrize(
    ("sigmoids", "cost", "beta"),
    [(0, with_logits, 4), (0, with_logits, 0.3), (1, squared_error, 1), (0, squared_error, 1)],
)
def test_other_sound_losses_bring_no_warning(sigmoids, cost, beta, x, few):
    net = fit(squashed(sigmoids), x, cost, 400, beta)
    model, said = wrap(net.encode, net.decode, few)
    assert not said and model.record["verdict"]["fidelity"]["model"] > 12.5


def test_calling_probabilities_logits_is_a_sigmoid_twice(net, few):
    said = wrap(net.encode, lambda z: net.decode(z).sigmoid(), few, outputs="logits")[1]
    assert "sigmoid twice" in said


class Fussy(Planar):
    """BatchNorm, dropout, and a tensor kept from the last pass, which deepcopy refuses."""

    def __init__(self):
        super().__init__(4, 32)
        self.hidden = nn.Sequential(nn.Linear(784, 32), nn.BatchNorm1d(32), nn.Dropout(0.2))

    def encode(self, x):
        mu, logvar = super().encode(F.dropout(x, 0.1, self.training))
        self.kl = mu.square().sum()
        return mu, logvar


WAYS = {
    "method": lambda net: net.encode,
    "lambda": lambda net: lambda x: net.encode(x),
    "partial": lambda net: partial(Fussy.encode, net),
    "global": lambda net: eval("lambda x: nets['a'].encode(x)", {"nets": {"a": net}}),
    "holder": lambda net: lambda x, trainer=SimpleNamespace(net=net): trainer.net.encode(x),  # noqa: B008
}


@pytest.mark.parametrize("way", WAYS)
def test_their_network_is_never_changed_and_may_train_on(way, x, few):
    torch.manual_seed(0)
    net = fit(Fussy(), x, with_logits, 60)
    weights, kl, seed = copy.deepcopy(net.state_dict()), net.kl, torch.get_rng_state()
    model, _ = wrap(WAYS[way](net), net.decode, few)
    before = model.reconstruct(x[:4])
    assert torch.equal(seed, torch.get_rng_state()) and net.kl is kl
    assert all(module.training for module in net.modules())
    assert all(weight.requires_grad for weight in net.parameters())
    torch.testing.assert_close(net.state_dict(), weights, atol=0, rtol=0)
    with torch.no_grad():
        assert_is(model, net.eval(), x)
    fit(net.train(), x, with_logits, 5)
    assert torch.equal(model.reconstruct(x[:4]), before)


def test_a_training_network_out_of_reach_is_not_run(few):
    net = Fussy()
    deep = SimpleNamespace(er=SimpleNamespace(net=net))
    with pytest.raises(vae.InputError, match=r"\.eval\(\)"):
        vae.wrap(lambda x: deep.er.net.encode(x), net.decode, few)
    assert net.hidden[1].num_batches_tracked == 0


def test_colour_pictures_in_a_folder_take_the_networks_size(shapes):
    encoder = nn.Sequential(nn.Conv2d(3, 4, 4, 4), nn.Flatten(), nn.Linear(144, 6))
    decoder = nn.Sequential(nn.ConvTranspose2d(3, 3, 24), nn.Tanh())
    model, _ = wrap(encoder, decoder, shapes)
    assert model.sample(2).shape == (2, 3, 24, 24) and model.latent_kind.has_kl
    assert LoadedModel("mine", model).examples.real


def test_what_cannot_work_is_refused_in_words(net, few, tmp_path):
    for message, arguments, keywords in [
        ("two functions", (net.state_dict(), net.decode, few), {}),
        ("encoder takes neither.*line", (lambda x: x.nonsense, net.decode, few), {}),
        ("decoder does not take", (net.encode, nn.Linear(5, 784), few), {}),
        (r"decoder gives \(5, 10\)", (net.encode, nn.Linear(8, 10), few), {}),
        ("order right", (net.decode, net.encode, few), {}),
        ("NaN", (net.encode, lambda z: net.decode(z) * torch.nan, few), {}),
        ("spread must be", (net.encode, net.decode, few), {"spread": "sigma"}),
        ("black, white", (net.encode, net.decode, few), {"inputs": (1, 1)}),
        ("Data is a name", (net.encode, net.decode, None), {}),
    ]:
        with pytest.raises(vae.InputError, match=message):
            vae.wrap(*arguments, **keywords)
    with pytest.raises(vae.InputError, match="your own code"):
        vae.wrap(net.encode, net.decode, few).save(tmp_path / "mine.safetensors")
