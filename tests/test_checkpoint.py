import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch

import vae
from vae.storage import checkpoint
from vae.training.film import Film

FIXTURES = Path(__file__).parent / "fixtures" / "format-1"


@pytest.mark.parametrize("name", checkpoint.bundled())
def test_round_trip_keeps_everything(name, tmp_path):
    original = vae.load(name)
    original.save(tmp_path / "copy.safetensors")
    copy = vae.load(tmp_path / "copy.safetensors")
    assert (copy.domain, copy.record) == (original.domain, original.record)
    assert torch.equal(copy.sample(4, seed=0), original.sample(4, seed=0))


def test_bundled_models_stay_small():
    assert sum(path.stat().st_size for path in checkpoint.bundled().values()) < 45e6


def edited(path, **changes):
    metadata, tensors = checkpoint.read_safetensors(path)
    header = json.loads(metadata["vae_lab"]) | changes
    return safetensors.torch.save(tensors, {"vae_lab": json.dumps(header)})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: b"", "cut short"),
        (lambda path: path.read_bytes()[:100], "cut short"),
        (lambda path: path.read_bytes()[:-1], "cut short"),
        (lambda path: b"PK\x03\x04 a pickled model", "not a safetensors file"),
        (lambda path: safetensors.torch.save({"w": torch.ones(1)}), "not a VAE Lab checkpoint"),
        (lambda path: edited(path, format=99), "newer format 99"),
        (
            lambda path: edited(path, domain={"shape": [1, 8, 8], "classes": [""] * 30_000}),
            "classes",
        ),
        (lambda path: edited(path, record={"test": {"images": "![](x)"}}), "damaged"),
        (lambda path: edited(path, domain={"shape": [3, 8, 8]}), "damaged"),
    ],
)
def test_a_bad_file_is_named_for_what_it_is(damage, message, tmp_path):
    (tmp_path / "bad.safetensors").write_bytes(damage(FIXTURES / "best.safetensors"))
    with pytest.raises(ValueError, match=message):
        vae.load(tmp_path / "bad.safetensors")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_header_that_claims_a_huge_network_builds_nothing(tmp_path):
    huge = {"network": "residual", "widths": [4096] * 3, "latents": 256}
    content = edited(
        FIXTURES / "conv.safetensors", architecture=huge, domain={"shape": [3, 64, 64]}
    )
    (tmp_path / "huge.safetensors").write_bytes(content)
    script = (
        "import resource, sys, vae.interface\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))\n"
        "try: vae.load(sys.argv[1])\n"
        "except vae.InputError as error: print(error.__cause__)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "huge.safetensors"], text=True
    )
    assert "more weights than the file holds" in output


def test_a_failed_write_leaves_the_old_file_and_no_litter(model, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    (path := tmp_path / "model.safetensors").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.parametrize("name", ["best", "conv"])
def test_format_1_checkpoints_give_what_they_gave_when_saved(name):
    model, expected = vae.load(FIXTURES / f"{name}.safetensors"), FIXTURES / "outputs.json"
    x = torch.linspace(0, 1, 64).view(1, 1, 8, 8)
    mean = model.encode(x)[0]
    parts = [model.decode(mean), model.prior.log_prob(mean), model.mixture.log_joint(mean)]
    outputs = torch.cat([part.flatten() for part in parts]).tolist()
    assert outputs == pytest.approx(json.loads(expected.read_text())[name], rel=1e-3, abs=1e-3)


def test_a_format_1_run_resumes(command, tmp_path):
    shutil.copytree(FIXTURES / "run", tmp_path / "run")
    status, output, _ = command("train", "--resume", "run")
    assert status == 0 and "Epoch 1/2" not in output and "Epoch 2/2" in output
    assert vae.load("run").record["test"]["negative_elbo"] < 25


@pytest.mark.parametrize("name", ["2/pictures", "2/conditional", "3/pictures", "3/autoencoder"])
def test_later_checkpoints_give_what_they_gave_when_saved(name):
    number, name = name.split("/")
    folder = FIXTURES.with_name(f"format-{number}")
    model, x = vae.load(folder / f"{name}.safetensors"), torch.linspace(0, 1, 64).view(1, 1, 8, 8)
    mean = model.encode(x).mean
    parts = [model.reconstruct(x), model.prior.log_prob(mean), model.mixture.log_prob(mean)]
    outputs = torch.cat([part.flatten() for part in parts]).tolist()
    expected = json.loads((folder / "outputs.json").read_text())[name]
    assert outputs == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("number", [2, 3])
def test_a_later_run_resumes_with_its_film(number, command, tmp_path):
    shutil.copytree(FIXTURES.with_name(f"format-{number}") / "run", tmp_path / "run")
    status, output, _ = command("train", "--resume", "run")
    assert status == 0 and "Step 150/300" not in output and "Step 180/300" in output
    assert Film.read(tmp_path / "run/latents.npz").steps[:2] == [0, 1]
