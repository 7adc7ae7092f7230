"""network= and objective=, as keywords and as flags."""

import json
import re
from pathlib import Path

import pytest
import torch
from torch import nn

import vae
from benchmarks.harness import ROOT
from tests import students
from vae.data.datasets import load_dataset
from vae.models.networks import NETWORKS
from vae.training import trainer

EXAMPLE = re.findall(r"```python\n(.*?)```", (ROOT / "docs/own-models.md").read_text(), re.DOTALL)[
    0
]
CODE = ("--network", "mine.py:build", "--objective", "mine.py:loss")
SHORT = ("--dataset", "mnist-sample", "--epochs", 2, "--latents", 8)


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    """The two functions of the docs, in a file that notes each time it is run."""
    monkeypatch.chdir(tmp_path)
    source = EXAMPLE[: EXAMPLE.index("vae.train")]
    Path("mine.py").write_text(f"{source}\nopen('ran', 'a').write('x')\n")
    functions = {}
    exec(source, functions)
    return functions


def test_the_example_in_the_docs_is_short_and_trains():
    assert len(EXAMPLE.splitlines()) < 30
    exec(EXAMPLE, names := {})
    assert names["model"].record["test"]["absolute_error"] > 0
    assert {"loss.png", "samples.png", "reconstructions.gif"} <= {
        p.name for p in Path("my-run").iterdir()
    }
    with pytest.raises(vae.InputError, match=r"your own code.*network=build"):
        vae.load("my-run")
    with pytest.raises(vae.InputError, match="do not fit"):
        vae.load("my-run", network=named("build", lambda latents: students.Planar(latents)))
    assert not any(name.startswith("own:") for name in NETWORKS)


def named(name, function):
    function.__name__ = name
    return function


def test_a_stopped_run_resumes_exactly_but_only_with_its_code_named(command, monkeypatch, tmp_path):
    assert command("train", *SHORT, *CODE, "--out", "whole")[0] == 0
    with monkeypatch.context() as patch:
        patch.setattr(trainer, "line", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        status, _, errors = command("train", *SHORT, *CODE, "--out", "cut")
    assert status == 130 and "--network FILE.py:build --objective FILE.py:loss" in errors
    assert Path("ran").read_text() == "xx"  # once a command
    status, _, errors = command("train", "--resume", "cut")
    assert status == 2 and "--network FILE.py:build" in errors
    assert Path("ran").read_text() == "xx"
    assert "--objective FILE.py:loss" in command("train", "--resume", "cut", *CODE[:2])[2]
    assert "not 'loss'" in command("train", "--resume", "cut", "--network", "mine.py:loss")[2]
    assert command("train", "--resume", "cut", *CODE)[0] == 0
    saved = Path("cut/model.safetensors").read_bytes()
    assert saved == Path("whole/model.safetensors").read_bytes()
    assert b"mine.py" not in saved and str(tmp_path).encode() not in saved
    for use in (["sample", "cut"], ["evaluate", "cut", "--draws", 0]):
        assert "your own code" in command(*use)[2]
        assert command(*use, *CODE[:2])[0] == 0
    assert command("train", "--start-from", "cut", "--epochs", 1, *CODE)[0] == 0


@pytest.mark.parametrize("name", ["mine.py:build", "own:mine.py:build"])
def test_a_run_that_names_a_file_does_not_run_it(name, command, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(trainer, "fit", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        command("train", *SHORT, "--out", "run")
    honest = Path("run/run.json").read_text()
    for part, key in (("architecture", "network"), (None, "objective")):
        settings = json.loads(honest)
        settings["recipe"].get(part, settings["recipe"])[key] = name
        Path("run/run.json").write_text(json.dumps(settings))
        assert command("train", "--resume", "run")[0] == 2
    assert not Path("ran").exists()


def test_a_class_with_flat_input_and_a_sigmoid_trains_as_it_is(digits):
    model = vae.train("mnist-sample", network=students.Dense, latents=64, epochs=2, out="run")
    [net] = model.encoder.networks
    theirs = net.decode(net.encode(digits.flatten(1))[0]).view_as(digits)
    assert torch.allclose(vae.load("run", students.Dense).reconstruct(digits), theirs, atol=1e-5)


def test_batch_norm_survives_a_last_batch_of_one_and_classes_reach_the_decoder(shapes):
    def build(shape, latents, classes):
        encoder = nn.Sequential(
            nn.Linear(3 * 64, 32), nn.BatchNorm1d(32), nn.Linear(32, 2 * latents)
        )
        return encoder, nn.Sequential(nn.Linear(latents + classes, 3 * 64), nn.Tanh())

    batch = len(load_dataset(shapes).train) - 1
    flags = {"size": 8, "batch_size": batch, "epochs": 100, "lr": 0.03, "conditional": True}
    model = vae.train(shapes, network=build, **flags)
    assert model.transfer(model.sample(3)).shape == (3, 2, 3, 8, 8)


def test_an_own_loss_is_what_an_autoencoder_minimises():
    def plain(out, target):
        return (out.image - target).square().mean()

    def tight(step, x):
        return plain(step, x) + 0.01 * step.z.square().mean()

    flags = {"autoencoder": True, "epochs": 1, "preset": "small", "latents": 8}
    loose, small = (vae.train("mnist-sample", objective=f, **flags) for f in (plain, tight))
    assert small.summary.variance.sum() < loose.summary.variance.sum() / 2


@pytest.mark.parametrize(
    ("flag", "source", "message"),
    [
        ("--network", "def f(:", "SyntaxError"),
        ("--network", "g = 1", "no function or class called f"),
        ("--network", "def f(shape):\n    return 1 / 0", "ZeroDivisionError.*line 2"),
        ("--network", "from tests.students import Dense as f", "--latents 64"),
        ("--network", "from tests.students import Autoencoder as f", "--autoencoder"),
        ("--objective", "def f(step):\n    return step.loss", "AttributeError.*line 2"),
        ("--objective", "def f(step): return step.kl.detach()", "no gradient"),
        ("--objective", "def f(step): return 3.0", "must return a tensor"),
        ("--objective", "def f(a, b, c, d): pass", "may ask for step, x"),
    ],
)
def test_a_slip_in_the_code_is_one_line_and_costs_no_folder(flag, source, message, command):
    Path("slip.py").write_text(source)
    status, _, errors = command("train", *SHORT, flag, "slip.py:f", "--out", "run")
    assert status == 2 and re.search(message, errors) and errors.count("\n") == 1
    assert not Path("run/run.json").exists()


def test_code_that_is_badly_named_is_refused(command):
    assert "no file gone.py" in command("train", "--network", "gone.py:f")[2]
    assert "FILE.py:NAME" in command("train", "--network", "mine.py")[2]
    assert "one of elbo" in command("train", "--objective", "elbow")[2]
    assert "network 'dense'" in command("train", "--start-from", "dense", *CODE[:2])[2]


def test_a_collapse_under_an_own_loss_is_saved_to_be_looked_at():
    def averaged(step):
        return step.reconstruction / 784 + step.kl

    verdict = vae.train("mnist-sample", objective=averaged, out="run").record["verdict"]
    assert verdict["outcome"] == "collapsed" and "averaged over pixels" in verdict["remarks"][0]
    assert vae.load("run").sample(9, seed=0, source="prior").std(0).max() < 0.1


def test_an_own_loss_decodes_as_the_classes_of_its_batch():
    def again(step, model):
        assert torch.equal(model.decode(step.z), step.image)
        return step.reconstruction + step.kl

    assert vae.train("mnist-sample", objective=again, conditional=True, epochs=1).decoder_classes
