"""vae export, checked in ONNX Runtime against the model's own methods."""

import sys
from pathlib import Path

import onnxruntime
import pytest
import torch

import vae
from benchmarks.harness import ROOT
from tests import students
from vae.config import Architecture, Domain
from vae.exporting import Decoder, Encoder
from vae.interface import Model
from vae.storage import checkpoint


def assert_matches(folder, model):
    def run(name, **inputs):
        session = onnxruntime.InferenceSession(folder / name)
        feed = {wanted.name: inputs[wanted.name].numpy() for wanted in session.get_inputs()}
        return [torch.from_numpy(output) for output in session.run(None, feed)]

    for count in (1, 2, 33):
        x = model.sample(count, seed=1, source="prior").contiguous()
        q, classes = model.encode(x), torch.arange(count) % 3
        expected = [part for part in q if part is not None]
        torch.testing.assert_close(run("encoder.onnx", images=x), expected, atol=1e-3, rtol=0)
        images = run("decoder.onnx", codes=q.mean.contiguous(), classes=classes)
        torch.testing.assert_close(images, [model.given(classes).decode(q.mean)], atol=1e-3, rtol=0)
    for file in folder.iterdir():
        assert not any(str(path).encode() in file.read_bytes() for path in (ROOT, sys.prefix))


def one_of_each_architecture():
    specs = {
        name: checkpoint.read(path).architecture for name, path in checkpoint.bundled().items()
    }
    return {(s.network, s.latent_kind, s.conditional): name for name, s in specs.items()}.values()


@pytest.mark.parametrize("name", one_of_each_architecture())
def test_every_bundled_architecture_matches_torch(name, command):
    status, output, _ = command("export", name, "--out", "out")
    assert status == 0 and "README.txt" in output
    assert_matches(Path("out"), vae.load(name))
    assert "divide bytes by 255" in " ".join(Path("out/README.txt").read_text("utf-8").split())


@pytest.mark.parametrize(
    "spec",
    [
        Architecture("local", (8, 8), 12, likelihood="gaussian", prior="fitted"),
        Architecture("patches", (8, 8), 5, conditional=True),
    ],
    ids=lambda spec: spec.network,
)
def test_other_networks_export_for_onnx_and_for_torch(spec, tmp_path):
    torch.manual_seed(0)
    model = Model(spec, Domain((3, 13, 20), classes=("a", "b", "c"))).eval()
    model.centre.uniform_(), model.offset.normal_(), model.requires_grad_(False)
    assert_matches(vae.export(model, tmp_path), model)
    assert ("2 = 'c'" in (tmp_path / "README.txt").read_text("utf-8")) == spec.conditional
    for part in (Encoder(model), Decoder(model)):
        example = part.example(6)
        torch.testing.assert_close(part.exported().module()(*example), part(*example))


@pytest.mark.filterwarnings("ignore:The reconstructions")
def test_a_wrapped_model_exports_with_its_conventions(sample, tmp_path):
    net = students.Dense()
    model = vae.wrap(lambda x: net.encode(x), net.decode, sample.test.images[:99], inputs=(-1, 1))
    assert_matches(vae.export(model, tmp_path), model)


def test_a_used_folder_and_a_missing_package_are_named(command, monkeypatch):
    Path("out").mkdir(), Path("out/mine.txt").touch()
    assert "already exists" in command("export", "planar", "--out", "out")[2]
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    status, _, errors = command("export", "planar")
    assert status == 2 and "vae-lab[onnx]" in errors and "pip install onnxscript" in errors
    assert not Path("onnx").exists()
