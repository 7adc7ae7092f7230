"""Networks and objectives that the package has never seen."""

import copy
import csv
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch import nn

import vae
from vae.config import Architecture, Domain
from vae.evaluation import evaluate
from vae.interface import Model
from vae.models.networks import NETWORKS
from vae.models.objectives import OBJECTIVES, elbo
from vae.training import optimizer
from vae.training.presets import PRESETS


class Encoder(nn.Module):
    """As a student writes it: a view, two heads, BatchNorm, dropout, a frozen and a spare part."""

    def __init__(self, latents):
        super().__init__()
        self.frozen = nn.Conv2d(1, 4, 3, 2, 1).requires_grad_(False)
        self.conv, self.norm, self.drop = (
            nn.Conv2d(4, 32, 4, 2, 1),
            nn.BatchNorm2d(32),
            nn.Dropout(0.1),
        )
        self.spare = nn.Linear(64, 64)
        self.mean, self.log_var = nn.Linear(32 * 49, latents), nn.Linear(32 * 49, latents)

    def forward(self, x):
        x = self.norm(self.conv(self.frozen(x))).relu()
        x = self.drop(x.view(len(x), -1))
        return self.mean(x), self.log_var(x) - 3


class Decoder(nn.Module):
    def __init__(self, latents):
        super().__init__()
        self.hidden, self.out = nn.Linear(latents, 64), nn.Linear(64, 784)

    def forward(self, z):
        return self.out(self.hidden(z).relu())


@pytest.fixture
def own_network(monkeypatch):
    def build(spec, shape, outputs):
        return Encoder(spec.latents), Decoder(spec.latents)

    monkeypatch.setitem(NETWORKS, "own", build)


@pytest.mark.parametrize("like", ["quick", "best"])
def test_any_module_trains_and_loads(own_network, like, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    spec = Architecture("own", (), 8, prior=PRESETS[like].architecture.prior)
    monkeypatch.setitem(PRESETS, "own", replace(PRESETS[like], architecture=spec))
    model = vae.train("mnist-sample", preset="own", epochs=2, batch_size=100, out="run")
    torch.manual_seed(0)
    assert torch.equal(model.encoder.frozen.weight, Encoder(8).frozen.weight)
    assert model.encoder.norm.num_batches_tracked == 2 * 81  # validation moved no statistics
    assert torch.equal(vae.load("run").sample(4, seed=0), model.sample(4, seed=0))
    monkeypatch.delitem(NETWORKS, "own")
    with pytest.raises(vae.InputError, match="'own' is not built in"):
        vae.load("run")


def test_evaluation_turns_dropout_off_and_leaves_the_mode_and_seed_alone(own_network, sample):
    model, images = Model(Architecture("own", (), 8), Domain((1, 28, 28))), sample.test.images[:50]
    state = torch.get_rng_state()
    figures = evaluate(model, images)
    assert model.training and torch.equal(state, torch.get_rng_state())
    assert figures == evaluate(model.eval(), images)


def test_a_new_term_reaches_the_log_the_table_and_the_record(monkeypatch, tmp_path, capsys):
    def tidy(model, step, tuning):
        loss, terms = elbo(model, step, tuning)
        return loss + step.z.abs().mean(), terms | {"code_size": step.z.abs().mean(1)}

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(OBJECTIVES, "tidy", tidy)
    model = vae.train("mnist-sample", objective="tidy", epochs=1, out="run")
    [row] = csv.DictReader(Path("run/metrics.csv").read_text().splitlines())
    assert 0 < float(row["train_code_size"]) < 3 and 0 < float(row["validation_code_size"]) < 3
    assert "Code size" in capsys.readouterr().out and model.record["test"]["code_size"] > 0


@pytest.mark.parametrize("preset", ["quick", "autoencoder", "best"])
def test_the_optimiser_takes_the_steps_of_torchs_own(preset, monkeypatch):
    monkeypatch.setattr(optimizer, "has_bfloat16", lambda device: True)  # as torch's Muon does
    torch.manual_seed(0)
    recipe, x = PRESETS[preset].override(learning_rate=1e-3), torch.rand(16, 1, 8, 8)
    model = Model(replace(recipe.architecture, network="dense", widths=(48, 40)), Domain((1, 8, 8)))
    twin, ours = copy.deepcopy(model), optimizer.Optimizer(model, recipe)
    matrices = optimizer.hidden_matrices(twin) if ours.matrices else []
    others = [p for p in twin.parameters() if p not in set(matrices)]
    shared = {"lr": 1e-3, "weight_decay": recipe.weight_decay}
    betas = (0.9, 0.999 if recipe.schedule == "constant" else 0.99)
    theirs = [(torch.optim.AdamW if matrices else torch.optim.Adam)(others, betas=betas, **shared)]
    if matrices:
        theirs.append(torch.optim.Muon(matrices, adjust_lr_fn="match_rms_adamw", **shared))
    before = nn.utils.parameters_to_vector(model.parameters()).detach()
    for noise in torch.randn(3, 16, model.latents):
        steps = model(x, noise=noise), twin(x, noise=noise)
        ours.zero_grad(), twin.zero_grad()
        sum(step.reconstruction + step.kl for step in steps).mean().backward()
        for each in (ours, *theirs):
            each.step()
    a, b = (nn.utils.parameters_to_vector(m.parameters()) - before for m in (model, twin))
    assert (a - b).norm() < 0.01 * b.norm()
