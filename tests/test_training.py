import csv
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import vae
from benchmarks.harness import ROOT
from vae import evaluation
from vae.interface import Model
from vae.models.latents import Posterior
from vae.training import finish, loop, settings, trainer, verdict
from vae.training.presets import PRESETS
from vae.training.run import Run

TRAIN = [sys.executable, ROOT / "scripts" / "train.py"]


@pytest.fixture(scope="module")
def tiny(sample, tmp_path_factory):
    path, part = tmp_path_factory.mktemp("data") / "tiny.npz", sample.train[:400]
    np.savez(path, images=part.images[..., 2::2, 2::2].numpy(), labels=part.labels.numpy())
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


def test_two_latents_on_a_colour_folder_get_a_plane_and_leak_no_path(command, shapes):
    flags = ("--preset=quick", "--dataset", shapes, "--size=18x26", "--latents=2", "--steps=150")
    assert command("train", *flags, "--out=run")[0] == 0
    assert vae.load("run").sample(2, label="=discs").shape == (2, 3, 18, 26)
    assert Path("run/plane.png").exists()
    assert shapes.name.encode() not in Path("run/model.safetensors").read_bytes()


@pytest.mark.parametrize("preset", ["quick", "best", "pictures"])
def test_after_a_full_disk_resuming_ends_bit_identical(command, tiny, preset, monkeypatch):
    flags = (*tiny, "--preset", preset, "--epochs=2", "--kl-warmup=50", "--batch-size=16")
    flags += ("--importance-epochs=1",)
    assert command(*flags, "--out=whole")[0] == 0
    rename = Path.replace

    def full_at_second_state(draft, target):
        if target.name == "state.safetensors" and target.exists():
            raise OSError("No space left on device")
        return rename(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full_at_second_state)
        status, _, errors = command(*flags, "--out=parts")
    assert status == 2 and "No space" in errors and "--resume parts" in errors
    assert command("train", "--resume=parts")[0] == 0
    for name in ("model.safetensors", "latents.gif"):
        assert Path("parts", name).read_bytes() == Path("whole", name).read_bytes()


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_after_ctrl_c_and_a_kill_resuming_ends_bit_identical(tiny, tmp_path):
    flags, run = [*tiny[1:], "--epochs=24"], tmp_path / "parts"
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
        "--kind=round",
        "--kind=gaussian --autoencoder",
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


@pytest.mark.parametrize("conditional", [False, True])
@torch.no_grad()
def test_standardising_latents_changes_no_figure(sample, conditional):
    model, images = vae.load("mnist"), sample.test.images[:50]
    if conditional:
        model = Model(replace(model.architecture, conditional=True), model.domain).eval()
    before = evaluation.evaluate(model, images)
    mean, log_var = model.encode(images / 255)
    finish.standardise(model, model.prior, Posterior(3 * mean + 1, log_var))
    after = evaluation.evaluate(model, images)
    assert not torch.allclose(model.encode(images / 255)[0], mean, atol=0.1)
    for term in ("reconstruction", "kl"):
        assert after[term] == pytest.approx(before[term], abs=0.01)


@pytest.mark.parametrize(
    "flags",
    [
        "--preset=best --steps=40 --batch-size=64",
        "--preset=conv --epochs=1",
        "--preset=dense --epochs=1",
    ],
)
def test_a_short_run_on_a_named_set_learns(command, flags, monkeypatch):
    monkeypatch.setattr(finish, "ENOUGH", 1500)
    monkeypatch.setattr(finish, "TESTED", 500)
    assert "The model learned" in command("train", "--dataset=mnist-sample", *flags.split())[1]


def settled(data, **flags):
    return settings.settle(settings.plan(flags), data)


def test_a_long_run_and_the_default_one_follow_their_presets(sample):
    for preset in ("quick", "best", "conv"):
        assert settled(sample, preset=preset) == replace(PRESETS[preset], automatic=())


def test_start_from_keeps_the_loss_but_not_the_length_or_the_augmentation(sample):
    recipe = settled(sample, start_from="mnist")
    assert (recipe.steps, recipe.warp, recipe.importance_epochs, recipe.binarize) == (
        1000,
        0,
        0,
        "dynamic",
    )
    assert settled(sample, start_from="mnist-beta").beta == 4
    assert settled(sample, start_from="mnist", epochs=99).steps is None


def test_a_conditional_model_on_other_classes_costs_no_folder(command, shapes):
    status, _, errors = command(
        "train", "--start-from=mnist-conditional", "--dataset", shapes, "--out=run"
    )
    assert status == 2 and "classes" in errors and not Path("run").exists()


def test_a_sweep_that_is_stopped_in_its_first_run_resumes_whole(command, tiny, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(trainer, "line", lambda *_: signal.raise_signal(signal.SIGINT))
        status, _, errors = command(
            *tiny, "--steps=60", "--beta", 1.0000001, 1.0000002, "--out=betas"
        )
    assert status == 130 and errors.endswith("vae train --resume betas\n")
    assert "--resume it" in command(*tiny, "--out=betas")[2]
    assert "Compared 2 of 2" in command("train", "--resume=betas")[1]
    assert vae.load("betas/beta-1.0000002").record["recipe"]["beta"] == 1.0000002


@pytest.mark.parametrize("last", ["run.json", "state.safetensors"])
def test_a_kill_in_any_write_leaves_a_folder_that_can_be_used_and_no_litter(command, tiny, last):
    flags = [*map(str, tiny), "--steps=60", "--out=run"]
    script = (
        "import os, pathlib, vae.cli; rename = pathlib.Path.replace\n"
        f"pathlib.Path.replace = lambda a, b: os._exit(9) if b.name == {last!r} else rename(a, b)\n"
        f"vae.cli.main({flags})"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9 and list(
        Path("run").glob("*.part")
    )
    if last == "run.json":
        assert "Start it again" in command("train", "--resume=run")[2]
    assert command(*(flags if last == "run.json" else ["train", "--resume=run"]))[0] == 0
    assert not list(Path("run").rglob("*.part"))


def test_a_users_own_files_are_never_taken_for_leftovers(tmp_path):
    (tmp_path / "data.txt").write_text("mine")
    with pytest.raises(vae.InputError, match="already exists"):
        Run.new("quick", tmp_path)


def test_training_from_python_leaves_the_callers_arithmetic_alone(tmp_path):
    script = (
        "import numpy as np, torch, vae; torch.set_num_threads(2)\n"
        "vae.train('mnist-sample', epochs=1, threads=3); tiny = np.full(1 << 20, 1e-39, 'f4')\n"
        "assert (tiny * 2).all() and (torch.from_numpy(tiny) * 2).all()\n"
        "assert torch.get_num_threads() == 2"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_a_tie_with_pca_is_called_level():
    fidelity = {
        "pictures": 99,
        "model": 20.0,
        "mean_picture": 10.0,
        "pca": 20.04,
        "on_training": 20.0,
    }
    assert "level with PCA" in verdict.judge(settings.plan({}), 999, {}, fidelity)["summary"]
