"""A good model by default, and never a false success."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageFilter

import vae
from benchmarks.harness import ROOT
from vae.analysis.anomaly import anomaly_scores
from vae.pictures.pixels import resize
from vae.training import augment
from vae.training.film import Film
from vae.training.presets import PRESETS
from vae.training.run import Run

QUICKLY = ("--preset=quick", "--steps=120")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch, few_saves):
    monkeypatch.chdir(tmp_path)


def write_folder(name, images):
    Path(name).mkdir(parents=True, exist_ok=True)
    for i, image in enumerate(images, len(list(Path(name).iterdir()))):
        Image.fromarray(np.asarray(image).squeeze()).save(f"{name}/{i}.png")


def gain(model):
    fidelity = model.record["verdict"]["fidelity"]
    return fidelity["model"] - fidelity["mean_picture"]


def test_sixty_dark_digits_on_white_train_well_with_no_flags(command, sample):
    write_folder("own", 255 - resize(sample.train.images[:60], (16, 16)))
    status, output, _ = command("train", "--dataset=own")
    [run] = Path("runs").iterdir()
    model = vae.load(run)
    assert status == 0 and model.record["preset"] == "pictures" and gain(model) > 5
    assert output.startswith("Pictures: ") and "PCA" in output and "The mean picture" in output


@pytest.mark.parametrize("preset", ["quick", "dense", "autoencoder"])
def test_dark_on_white_trains_as_well_as_white_on_dark(sample, preset):
    images = resize(sample.train.images[:1000], (14, 14))
    light, dark = (vae.train(x, preset=preset) for x in (255 - images, images))
    assert gain(light) > max(1, gain(dark) - 0.7)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--lr=50", "--learning-rate"),
        ("--lr=1e-9 --epochs=2", "learned nothing"),
        ("--lr=50 --beta=4", ""),
        ("--lr=1e-9 --beta=2 --preset=pictures --steps=20 --size=12", "learned nothing"),
    ],
)
def test_a_failed_run_says_so_and_leaves_no_model(command, flags, words):
    status, output, errors = command("train", "--dataset=mnist-sample", "--out=run", *flags.split())
    assert status == 2 and words in errors and "Saved" not in output
    assert Run(Path("run")).status() == "failed" and not Path("run/model.safetensors").exists()
    assert command("train", "--resume=run")[2] == errors.splitlines()[-1] + "\n"


def test_noise_is_not_learned():
    with pytest.raises(vae.TrainingFailed, match="PCA finds next to nothing"):
        vae.train(np.random.default_rng(0).random((300, 16, 16)), preset="quick", latents=2)


def test_a_collapse_that_was_asked_for_still_gives_its_model():
    model = vae.train("mnist-sample", beta=1000)
    assert model.record["verdict"]["outcome"] == "collapsed"


def test_shifts_never_mirror_a_picture():
    ramp = torch.arange(64, dtype=torch.uint8).view(1, 1, 8, 8).repeat(200, 1, 1, 1)
    moved = augment.shifted(ramp, 2).int()
    assert moved.diff(dim=2).min() >= 0 and moved.diff(dim=3).min() >= 0
    assert len(moved.unique(dim=0)) == 25


@pytest.mark.parametrize("shape", [(1, 28, 28), (3, 16, 48)])
def test_warps_move_pixels_as_far_as_asked_both_ways(shape):
    torch.manual_seed(0)
    for ramp in torch.meshgrid(torch.arange(shape[1]), torch.arange(shape[2]), indexing="ij"):
        images = (5 * ramp).byte().expand(500, *shape)
        moves = (augment.warped(images, 1.0).float() - images)[..., 4:-4, 4:-4] / 5
        assert abs(moves.mean()) < 0.05 and 0.4 < moves.std() < 0.6


def test_data_in_memory_trains_saves_and_resumes(sample, command):
    part = sample.train[:500]
    data = torch.utils.data.TensorDataset(part.images / 255, part.labels)
    model = vae.train(data, preset="quick", steps=120, size=(20, 20), out=Path("run"))
    model.save("new/mine.safetensors")
    x = model.prepare([part.images[0].numpy(), Image.new("L", (9, 9))])
    assert torch.equal(vae.load("new/mine.safetensors").reconstruct(x), model.reconstruct(x))
    assert len(model.domain.classes) == 10
    for name in ("model.safetensors", "state.safetensors", "verdict.json"):
        Path("run", name).unlink()
    assert command("train", "--resume=run")[0] == 0
    assert torch.equal(vae.load("run").reconstruct(x), model.reconstruct(x))
    with pytest.raises(vae.InputError, match="no option 'epoch'"):
        vae.train(data, epoch=3)


def test_no_trained_picture_is_ever_scored_as_test(command, sample):
    write_folder("own", sample.train.images[:300])
    write_folder("held", sample.test.images[:300])
    command("train", "--dataset=own", *QUICKLY, "--out=run")

    def scored(*flags):
        return json.loads(command("evaluate", "run", "--draws=0", "--json", *flags)[1])

    before = scored()
    write_folder("own", sample.train.images[300:301])
    assert scored()["images"] - before["images"] in (0, 1)
    assert scored()["negative_elbo"] == pytest.approx(before["negative_elbo"], rel=0.05)
    assert scored("--dataset=held")["images"] == 300
    shutil.copytree("own", "copy")
    assert scored("--dataset=copy")["images"] == 301 - len(np.load("run/trained.npy"))


def test_a_rare_class_is_not_described_or_offered(sample):
    labels = ["common"] * 199 + ["lone"]
    data = {"x_train": sample.train.images[:200], "y_train": labels}
    np.savez("own.npz", **data, x_val=sample.test.images[:20], x_test=sample.test.images[20:40])
    model = vae.train("own.npz", preset="quick", steps=120)
    assert model.domain.classes == ("common", "lone") and model.learned_classes == ("common",)
    with pytest.raises(vae.InputError, match="too few"):
        model.sample(1, label="lone")


def test_an_unfinished_state_refuses_what_it_cannot_know(sample):
    vae.train("mnist-sample", epochs=1, out="run")
    state, x = vae.load("run/state.safetensors"), sample.test.images[:4] / 255
    assert torch.equal(state.reconstruct(x), vae.load("run").reconstruct(x))
    for call in (state.unusual, lambda x: state.sample(1, label=3)):
        with pytest.raises(vae.InputError, match="not finished"):
            call(x)


def test_training_on_the_working_folder_ignores_its_own_output(command, sample):
    write_folder(".", sample.train.images[:200])
    first = command("train", "--dataset=.", *QUICKLY)[1]
    command("sample"), command("reconstruct", "0.png")
    assert command("train", "--dataset=.", *QUICKLY)[1].splitlines()[0] == first.splitlines()[0]


def test_a_run_resumes_after_its_project_is_renamed(command, sample):
    write_folder("project/own", sample.train.images[:200])
    command("train", "--dataset=project/own", *QUICKLY, "--out=project/runs/a")
    Path("project/runs/a/model.safetensors").unlink()
    Path("project").rename("moved")
    assert command("train", "--resume=moved/runs/a")[0] == 0


def test_a_full_disk_at_the_first_write_leaves_a_folder_that_can_be_used(
    command, shapes, monkeypatch
):
    def full(*arguments):
        raise OSError("No space left on device")

    flags = ("train", "--dataset", shapes, *QUICKLY, "--out=run")
    with monkeypatch.context() as patch:
        patch.setattr(Run, "write_settings", full)
        assert "No space" in command(*flags)[2]
    assert command(*flags)[0] == 0


def test_commands_that_start_together_each_get_their_own_name(seven):
    seven.save("seven.png")
    start = [sys.executable, "-c", f"import sys; sys.path[0] = {str(ROOT)!r}; import vae.__main__"]
    commands = [["sample", "planar"], ["reconstruct", "seven.png"]] * 2
    processes = [subprocess.Popen(start + arguments) for arguments in commands]
    assert [process.wait() for process in processes] == [0] * 4
    assert len(list(Path().glob("samples*.png"))) == len(list(Path().glob("*/codes.csv"))) == 2
    assert len({Run.new("quick") for _ in range(3)}) == 3


def test_start_from_extends_a_run_or_adapts_a_model_in_a_new_folder(command, sample):
    first = vae.train("mnist-sample", epochs=2, out="first")
    before = Path("first/model.safetensors").read_bytes()
    longer = vae.train(start_from="first", out="second")
    assert longer.record["test"]["negative_elbo"] < first.record["test"]["negative_elbo"] - 3
    assert Path("first/model.safetensors").read_bytes() == before
    write_folder("turned", sample.train.images[:1500].transpose(2, 3))
    x = sample.test.images[:200].transpose(2, 3) / 255
    adapted = vae.train("turned", start_from="small-16")
    errors = [(m.reconstruct(x) - x).square().mean() for m in (adapted, vae.load("small-16"))]
    assert errors[0] < 0.7 * errors[1]


def test_holes_blanks_and_blurs_stand_out_from_a_texture(command):
    random = np.random.default_rng(0)
    weave = np.sin(np.arange(400) / 1.3)[:, None] * np.sin(np.arange(400) / 2.1)
    cloth = (128 + 50 * weave + random.normal(0, 9, weave.shape)).astype("u1")
    patches = [cloth[y : y + 16, x : x + 16] for y, x in random.integers(0, 384, (440, 2))]
    model, good = vae.train(patches[:400], steps=150, out="run"), patches[400:]
    holed = np.array(good)
    holed[:, 5:9, 6:10] = 0
    blurred = [Image.fromarray(patch).filter(ImageFilter.GaussianBlur(1)) for patch in good]
    usual = anomaly_scores(model, model.prepare(good))
    for odd in (list(holed), blurred, [np.full((16, 16), 128, "u1")]):
        assert (anomaly_scores(model, model.prepare(odd))[:, None] > usual).float().mean() > 0.95
    write_folder("mixed", [*good[:5], blurred[0], *good[5:9]])
    assert command("reconstruct", "mixed", "--model=run", "--out=out")[0] == 0
    worst, *_ = csv.DictReader(Path("out/worst-first.csv").read_text().splitlines())
    assert Path(worst["file"]).name == "5.png" and Path("out", worst["sheet"]).exists()


def test_the_prior_of_pictures_fits_held_out_codes_better_than_the_normal(shapes):
    model = vae.train(shapes, steps=100, size=16)
    z = model.encode(model.prepare(sorted(shapes.glob("*/*")))).mean
    assert model.prior.log_prob(z).mean() > model.prior.normal.log_prob(z).mean()
    assert "mixture" in model.record["test"]["prior"]


@pytest.mark.parametrize("objective", ["iwae", "dreg", "tc", "mmd"])
def test_each_objective_trains_and_logs_its_own_term(objective, sample):
    images = resize(sample.train.images[:1000], (14, 14))
    vae.train(images, preset="quick", objective=objective, latents=8, steps=80, out="run")
    term = {"tc": "total_correlation", "mmd": "mmd"}.get(objective, "importance_bound")
    assert {f"train_{term}", f"validation_{term}"} < set(Run(Path("run")).read_metrics()[-1])


def test_a_conditional_model_learns_any_labelled_data(shapes):
    model = vae.train(shapes, conditional=True, size=16, steps=150, latents=4)
    x = model.prepare(sorted(shapes.glob("*/*"))[:3])
    assert model.transfer(x).shape == (3, 2, 3, 16, 16) and model.classify(x).shape == (3, 2)
    assert not torch.equal(*(model.sample(1, 0, label=name) for name in model.domain.classes))
    with pytest.raises(vae.InputError, match="needs a class"):
        model.decode(torch.zeros(1, 4))
    with pytest.raises(vae.InputError, match="labelled"):
        vae.train(torch.rand(30, 8, 8), conditional=True)


def test_a_run_films_its_latent_space_from_the_start_without_spinning():
    vae.train("mnist-sample", epochs=10, out="run")
    film = Film.read(Path("run/latents.npz"))
    assert film.steps[0] == 0 and film.steps[1] < 5 and film.steps[-1] == 410
    assert len(film.steps) <= 24 and Image.open("run/latents.gif").n_frames > 15
    for before, after in zip(film.points[-8:-1], film.points[-7:], strict=True):
        assert torch.cosine_similarity(before.flatten(), after.flatten(), 0) > 0.8


def test_a_sweep_makes_a_run_for_each_value_and_one_figure(command):
    status, output, _ = command("train", "--dataset=mnist-sample", "--beta", 0.5, 4, "--name=betas")
    low, high = (vae.load(f"runs/betas/beta-{beta}").record["test"] for beta in (0.5, 4))
    assert status == 0 and low["kl"] > high["kl"] and "Compared 2 of 2" in output
    assert Image.open("runs/betas/sweep.png").width > 1000


def test_every_preset_is_offered_a_stable_rate_for_large_pictures(sample):
    x = torch.nn.functional.interpolate(255 - sample.train.images[:10], 64).expand(-1, 3, -1, -1)
    x = x * torch.tensor([1.0, 0.9, 0.8])[:, None, None] / 255
    for preset in (name for name, recipe in PRESETS.items() if recipe.optimizer == "adam"):
        try:
            vae.train(x, preset=preset, steps=30, out=preset)
        except vae.TrainingFailed as error:
            assert "learned nothing" in str(error)
        rows = Run(Path(preset)).read_metrics()
        assert rows[-1]["train_loss"] < rows[0]["train_loss"]
