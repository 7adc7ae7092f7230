import csv
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

import vae
from benchmarks.harness import ROOT
from vae import evaluation
from vae.models.posterior import Posterior
from vae.training import calibration, loop
from vae.training.presets import PRESETS

TRAIN = [sys.executable, ROOT / "scripts" / "train.py"]


@pytest.fixture(scope="module")
def tiny(sample, tmp_path_factory):
    path, part = tmp_path_factory.mktemp("data") / "tiny.npz", sample.train[:400]
    np.savez(path, images=part.images.numpy(), labels=part.labels.numpy())
    return ("train", "--dataset", path, "--device=cpu", "--preset=quick")


def test_default_run_learns_and_writes_everything(command, tmp_path):
    status, output, _ = command("train", "--dataset=mnist-sample")
    [run] = (tmp_path / "runs").iterdir()
    assert status == 0 and "nats per image" in output and "collapsed" not in output
    assert vae.load(run).record["test"]["negative_elbo"] < 135  # the mean image scores about 200
    rows = list(csv.DictReader((run / "metrics.csv").read_text().splitlines()))
    assert float(rows[-1]["validation_negative_elbo"]) < float(rows[0]["validation_negative_elbo"])
    pictures = {path.stem for path in run.glob("**/*.png")}
    assert {"loss", "comparison", "samples", "samples-prior", "epoch-003"} <= pictures
    assert (run / "reconstructions.gif").exists()


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_trains_on_a_colour_folder_and_leaks_no_path(command, shapes, preset):
    flags = ("--preset", preset, "--dataset", shapes, "--size=18x26", "--latents=2", "--steps=150")
    assert command("train", *flags, "--out=run")[0] == 0
    assert vae.load("run").sample(2, label="=discs").shape == (2, 3, 18, 26)
    assert Path("run/plane.png").exists()
    assert shapes.name.encode() not in Path("run/model.safetensors").read_bytes()


@pytest.mark.parametrize("preset", ["quick", "best", "pictures"])
def test_after_a_full_disk_resuming_ends_bit_identical(command, tiny, preset, monkeypatch):
    flags = (*tiny, "--preset", preset, "--epochs=2", "--kl-warmup=50", "--batch-size=8")
    flags += ("--importance-epochs=1",)
    assert command(*flags, "--out=whole")[0] == 0
    replace = Path.replace

    def full_at_second_state(draft, target):
        if target.name == "state.safetensors" and target.exists():
            raise OSError("No space left on device")
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full_at_second_state)
        status, _, errors = command(*flags, "--out=parts")
    assert status == 2 and "No space" in errors and "--resume parts" in errors
    assert command("train", "--resume=parts")[0] == 0
    for name in ("model.safetensors", "latents.gif"):
        assert Path("parts", name).read_bytes() == Path("whole", name).read_bytes()


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_after_ctrl_c_and_a_kill_resuming_ends_bit_identical(tiny, tmp_path):
    flags, run = [*tiny[1:], "--epochs=30"], tmp_path / "parts"
    subprocess.run([*TRAIN, *flags, "--out", tmp_path / "whole"], check=True, capture_output=True)
    for arguments, epoch, stop in (
        ([*flags, "--out", run], 3, signal.SIGINT),
        (["--resume", run], 12, signal.SIGKILL),
    ):
        process = subprocess.Popen([*TRAIN, *arguments], stderr=subprocess.PIPE, text=True)
        while (
            process.poll() is None and not (run / f"reconstructions/epoch-{epoch:03}.png").exists()
        ):
            time.sleep(0.002)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode != 0
    subprocess.run([*TRAIN, "--resume", run], check=True, capture_output=True)
    models = [(folder / "model.safetensors").read_bytes() for folder in (run, tmp_path / "whole")]
    assert models[0] == models[1]


def test_divergence_stops_with_advice_and_keeps_the_last_good_state(command, tiny, monkeypatch):
    monkeypatch.setattr(
        loop, "learning_rate", lambda recipe, step, steps: 1e-3 if step < steps / 2 else 1e30
    )
    status, _, errors = command(*tiny, "--epochs=2", "--out=run")
    assert status == 2 and "diverged by epoch 2" in errors and "--learning-rate" in errors
    assert vae.load("run/state.safetensors").sample(1, source="prior").isfinite().all()


def test_collapse_is_said_in_plain_words(command, tiny):
    assert "posterior has collapsed" in command(*tiny, "--beta=1000", "--epochs=20")[1]


def test_a_run_is_never_overwritten_or_resumed_on_other_data(command, sample):
    np.save("own.npy", sample.train.images[:200].numpy())
    flags = ("train", "--dataset=own.npy", "--preset=quick", "--steps=100", "--out=run")
    assert command(*flags)[0] == 0
    assert "already exists" in command(*flags)[2]
    assert "already finished" in command("train", "--resume=run")[2]
    Path("run/model.safetensors").unlink()
    np.save("own.npy", sample.train.images[1:201].numpy())
    assert "changed" in command("train", "--resume=run")[2]


@pytest.mark.parametrize(
    "flags",
    [
        "--epochs=0",
        "--latents=9999",
        "--beta=nan",
        "--learning-rate=-1",
        "--size=65",
        "--size=big",
        "--preset=fast",
        "--dataset=nowhere",
        "--dataset=",
        "--resume=nowhere",
        "--resume=run --epochs=3",
        "--preset=autoencoder --beta=2",
        "--importance-epochs=1 --beta=2",
        "--likelihood=squared-error",
        "--objective=tc --draws=3",
        "--objective=iwae --free-bits=1",
        "--objective=dreg --beta=2",
        "--objective=dreg --kl-warmup=1",
        "--warp=-1",
        "--epochs=2 --steps=5",
        "--start-from=mnist --latents=3",
        "--start-from=nowhere",
        "--beta 1 nan",
        "--name=a --out=b",
    ],
)
def test_a_bad_flag_fails_in_one_line_before_any_work(command, flags, tmp_path):
    status, output, errors = command("train", *flags.split())
    assert (status, output, errors.count("\n")) == (2, "", 1) and not list(tmp_path.iterdir())


@torch.no_grad()
def test_standardising_latents_changes_no_figure(sample):
    model, images = vae.load("mnist"), sample.test.images[:50]
    before = evaluation.evaluate(model, images)
    mean, log_var = model.encode(images / 255)
    calibration.standardise(model, model.prior, Posterior(3 * mean + 1, log_var))
    after = evaluation.evaluate(model, images)
    assert not torch.allclose(model.encode(images / 255)[0], mean, atol=0.1)
    for term in ("reconstruction", "kl"):
        assert after[term] == pytest.approx(before[term], abs=0.01)
