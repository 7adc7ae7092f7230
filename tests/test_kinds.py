"""Every command, documented method and page on every kind of model, and every preset with each."""

import csv
import json
import math
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import onnxruntime
import pytest
import torch
from PIL import Image
from torch import nn

import vae
from tests.lab_tools import SEVEN, Visitor, any_value
from vae import sheets
from vae.analysis.anomaly import anomaly_scores, percentile
from vae.evaluation import evaluate
from vae.exporting import Decoder, Encoder
from vae.hosts import show
from vae.hosts.notebook.widget import Lab
from vae.lab.catalog import Catalog
from vae.models.latents import LATENT_KINDS, LatentKind, Posterior
from vae.training.presets import PRESETS

# The flags of each kind. A new one joins every test here by one line.
KINDS = {
    "gaussian": {"kind": "gaussian"},
    "autoencoder": {"autoencoder": True},
    "conditional": {"conditional": True},
    "conditional autoencoder": {"autoencoder": True, "conditional": True},
    "from outside the package": {"kind": "logistic"},
}
# These take any kind, so they need not meet every preset.
VARIANTS = {
    "learned prior": {"preset": "best", "conditional": True},
    "fitted prior": {"preset": "pictures"},
    "denoising": {"corrupt": 0.2, "objective": "iwae"},
    "own network": {"network": f"{__file__}:build", "conditional": True},
    "one latent": {"latents": 1},
}
CLASSES = ("bar", "dot", "post")


class Logistic(LatentKind):
    """A kind of latent that the package has never heard of."""

    title, outputs, formula, has_kl = "logistic VAE", ("mean", "log_var"), "drawn by its CDF", True

    def posterior(self, output):
        return Posterior(*output.clamp(-20, 20).chunk(2, -1))

    def sample(self, q, noise):
        return q.mean + scale(q) * torch.special.ndtr(noise).logit(1e-6)

    def log_prob(self, q, z):
        u = (z - q.mean) / scale(q)
        return -u - 2 * nn.functional.softplus(-u) - scale(q).log()


def scale(q):
    return q.std * math.sqrt(3) / math.pi


def build(shape, latents, classes):
    pixels = math.prod(shape)
    encoder = nn.Sequential(
        nn.Flatten(), nn.Linear(pixels, 32), nn.SiLU(), nn.Linear(32, 2 * latents)
    )
    return encoder, nn.Sequential(
        nn.Linear(latents + classes, 32), nn.SiLU(), nn.Linear(32, pixels)
    )


@pytest.fixture(scope="module", autouse=True)
def logistic(few_saves):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(LATENT_KINDS, "logistic", Logistic)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Colour pictures of 8x12, in three named classes."""
    root, chance = tmp_path_factory.mktemp("figures"), random.Random(0)
    for name, (width, height) in zip(CLASSES, ((9, 3), (4, 4), (3, 7)), strict=True):
        (root / name).mkdir()
        for i in range(60):
            image, left, top = (
                Image.new("RGB", (12, 8)),
                chance.choice([0, 12 - width]),
                chance.choice([0, 8 - height]),
            )
            image.paste(
                (255, chance.randrange(200, 256), chance.choice([0, 255])),
                (left, top, left + width, top + height),
            )
            image.save(root / name / f"{i}.png")
    return root


@dataclass
class Trained:
    run: Path
    code: list[str]  # the flag that names its network, if that is its own
    model: nn.Module


@pytest.fixture(scope="module", params=[*KINDS, *VARIANTS])
def trained(request, folder, tmp_path_factory):
    flags = {"preset": "quick", "latents": 4, "steps": 80, "batch_size": 32} | (KINDS | VARIANTS)[
        request.param
    ]
    vae.train(folder, out=(run := tmp_path_factory.mktemp("kind") / "run"), **flags)
    network = flags.get("network")
    return Trained(run, ["--network", network] * bool(network), vae.load(run, network))


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_short_run_of_every_preset_learns_with_each_kind(preset, kind, folder, tmp_path):
    flags = {
        "steps": 50 if PRESETS[preset].optimizer == "muon" else 150,
        "batch_size": 16,
        "latents": 4,
    }
    model = vae.train(
        folder, preset=preset, size=(8, 12), out=tmp_path / "run", **flags | KINDS[kind]
    )
    assert model.record["verdict"]["outcome"] == "learned"
    samples = [path.read_bytes() for path in tmp_path.glob("run/samples*.png")]
    assert len(set(samples)) == len(samples) == len(model.sources)
    assert folder.name.encode() not in (tmp_path / "run/model.safetensors").read_bytes()


def test_every_command(trained, folder, command):
    def succeeds(*arguments):
        status, output, errors = command(*arguments, *trained.code)
        assert status == 0, errors
        return output

    model, run = trained.model, trained.run
    figures = json.loads(succeeds("evaluate", run, "--draws=8", "--json"))
    assert figures["active_latents"] > 0 and ("nll" in figures) == model.latent_kind.has_kl

    succeeds("reconstruct", folder / "dot", "--model", run, "--out=out")
    rows = list(csv.DictReader(Path("out/codes.csv").read_text().splitlines()))
    x = model.prepare([row["file"] for row in rows])
    assert [float(row["z1"]) for row in rows] == pytest.approx(
        model.encode(x).mean[:, 0].tolist(), abs=1e-3
    )
    assert (
        Image.open("out/sheet-001.png").tobytes()
        == sheets.pairs(x, model.reconstruct(x), 5).tobytes()
    )

    for source in ("fitted", "prior", "normal"):
        succeeds("sample", run, "--count=4", "--source", source)
    succeeds("sample", run, "--count=4", "--label=post", "--out=post.png")
    assert (
        Image.open("post.png").tobytes()
        == sheets.grid(model.sample(4, 0, "post"), None, 3, 1).tobytes()
    )

    succeeds("export", run, "--out=onnx")
    decoder, z = (
        onnxruntime.InferenceSession("onnx/decoder.onnx"),
        model.encode(x).mean.contiguous(),
    )
    inputs = {"codes": z.numpy(), "classes": torch.ones(len(z)).long().numpy()}
    [images] = decoder.run(
        None, {wanted.name: inputs[wanted.name] for wanted in decoder.get_inputs()}
    )
    torch.testing.assert_close(torch.from_numpy(images), model.decode(z, "dot"), atol=1e-3, rtol=0)

    succeeds("train", "--start-from", run, "--steps=10", "--out=further")
    Path(shutil.copytree(run, "again"), "model.safetensors").unlink()
    succeeds("train", "--resume=again")
    assert Path("again/model.safetensors").read_bytes() == (run / "model.safetensors").read_bytes()


def test_every_documented_method(trained, folder, tmp_path):
    model, shape = trained.model, (3, 8, 12)
    x = model.prepare([folder / name / f"{i}.png" for name in CLASSES for i in range(2)])
    other = model.prepare_strokes([[(0, 0), (1, 9)]])
    mean, log_var = model.encode(x)
    step, told = model(x), model.given("dot")
    assert torch.equal(step.mean, mean) and (log_var is None) == (step.log_var is None)
    assert step.image.shape == x.shape and step.z.shape == mean.shape == (6, model.latents)
    assert torch.equal(told.reconstruct(x), model.decode(mean, "dot"))
    assert torch.equal(told.decode(mean), model.decode(mean, torch.ones(6).long()))
    for spherical in (False, True):
        ends = model.interpolate(x[:1], other, 5, spherical, label="dot")[::4]
        torch.testing.assert_close(
            ends, told.reconstruct(torch.cat([x[:1], other])), atol=1e-3, rtol=0
        )
    assert model.interpolate(x[:1], other).shape == (10, *shape)
    for values in (step.reconstruction, step.kl, model.prior.log_prob(mean), model.unusual(x)):
        assert values.shape == (6,) and values.isfinite().all()
    assert torch.equal(percentile(model, anomaly_scores(model, x)), model.unusual(x))
    assert model.classify(x).shape == model.mixture.log_joint(mean).shape == (6, 3)
    assert sorted(model.summary.ranking().tolist()) == list(range(model.latents))
    for source in ("fitted", "prior", "normal"):
        assert model.sample(3, seed=0, source=source, temperature=0.8).shape == (3, *shape)
    assert torch.equal(model.sample(3, seed=0, label=2), model.sample(3, seed=0, label="post"))
    if model.decoder_classes:
        torch.testing.assert_close(model.transfer(x)[:, 1], told.reconstruct(x))
        with pytest.raises(vae.InputError, match="needs a class"):
            model.decode(mean)
    else:
        with pytest.raises(vae.InputError, match="conditional"):
            model.transfer(x)

    assert model.reconstruct(x[:0]).shape == model(x[:0]).image.shape == (0, *shape)
    assert model.classify(x[:0]).shape == (0, 3) and model.unusual(x[:0]).shape == (0,)
    assert evaluate(model, (255 * x).byte(), draws=4)["images"] == 6 and "8" in repr(model)
    for part in (Encoder(model), Decoder(model)):
        torch.testing.assert_close(
            part.exported().module()(*part.example(5)), part(*part.example(5))
        )
    model.save(tmp_path / "copy.safetensors")
    assert torch.equal(
        vae.load(tmp_path / "copy.safetensors", *trained.code[1:]).reconstruct(x),
        model.reconstruct(x),
    )


@pytest.mark.parametrize("page", ["draw", "explore", "interpolate", "sample", "compare"])
def test_every_control_of_every_page(trained, page):
    [loaded], chance = show.loaded_models([trained.model]), random.Random(0)
    visitor = (
        Visitor(loaded.name, catalog=Catalog(in_memory=(loaded,))).do("stroke", SEVEN).open(page)
    )
    for name, control in visitor.see()["controls"].items():
        if not name.startswith(("model", "ready", "clear")):
            data = visitor.do(name, any_value(control, chance)).see()
            assert not data["notices"] and not any("error" in frame for frame in data["frames"]), (
                name
            )
    if page in ("draw", "explore", "interpolate"):
        assert "image" in Lab(loaded, page).data["frames"][0]
