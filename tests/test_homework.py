"""The homework notebook in a real kernel, and what its checks say to the usual slips."""

import inspect

import nbformat
import pytest
import torch
from nbclient import NotebookClient
from torch import nn

from benchmarks.harness import ROOT
from vae import homework


def reparameterise(mean, log_var):
    return mean + (log_var / 2).exp() * torch.randn_like(mean)


def kl(mean, log_var):
    return 0.5 * (mean**2 + log_var.exp() - 1 - log_var).sum(1)


def build(latents):
    encoder = nn.Sequential(
        nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 2 * latents)
    )
    return encoder, nn.Sequential(nn.Linear(latents, 256), nn.ReLU(), nn.Linear(256, 784))


def run_notebook(folder, answers=()):
    """Everything that it prints, and the kinds of all that it displays."""
    notebook = nbformat.read(ROOT / "notebooks" / "homework.ipynb", 4)
    cells = {cell.id: cell for cell in notebook.cells}
    for answer in answers:
        cells[answer.__name__].source = inspect.getsource(answer)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    texts = (out.get("text") or out["data"].get("text/plain", "") for out in outputs)
    return "\n".join(texts), [kind for out in outputs for kind in out.get("data", {})]


def test_the_solved_notebook_trains_and_shows_the_students_model(tmp_path):
    text, kinds = run_notebook(tmp_path, [reparameterise, kl, build])
    assert text.count("Correct.") == 6 and "The model learned" in text and "Warning" not in text
    weights = sum(weight.numel() for part in build(8) for weight in part.parameters())
    assert f"VAE for 28×28 grey pictures, {weights:,} parameters" in text
    assert "A live view of mine" in text and kinds.count("image/png") == 3
    assert kinds.count("application/vnd.jupyter.widget-view+json") == 2  # the bar and the lab


def test_the_blank_notebook_runs_and_says_what_is_left(tmp_path):
    text, _ = run_notebook(tmp_path)
    assert text.count("Not written yet") == 6 and "not yours" in text


def layers(*last, between=nn.ReLU, head=()):
    return lambda latents: (
        nn.Sequential(*build(latents)[0], *head),
        nn.Sequential(nn.Linear(latents, 9), between(), nn.Linear(9, 784), *last),
    )


SLIPS = [
    ("reparameterise", "by the variance", lambda m, v: m + v.exp() * torch.randn_like(m)),
    ("reparameterise", "log_var itself", lambda m, v: m + v * torch.randn_like(m)),
    ("reparameterise", "uniform", lambda m, v: m + (v / 2).exp() * torch.rand_like(m)),
    ("reparameterise", "same noise", lambda m, v: m + (v / 2).exp() * torch.randn(3)),
    ("reparameterise", "share", lambda m, v: m + (v / 2).exp() * torch.randn(len(m), 1)),
    ("reparameterise", "fresh noise", lambda m, v: m),
    ("reparameterise", "centred", lambda m, v: (m + torch.randn_like(m)) * (v / 2).exp()),
    ("reparameterise", "no gradient", lambda m, v: torch.normal(m, (v / 2).exp())),
    ("reparameterise", "Return a tensor", lambda m, v: None),
    ("kl", "sign", lambda m, v: -kl(m, v)),
    ("kl", "a half", lambda m, v: 2 * kl(m, v)),
    ("kl", "one a picture", lambda m, v: kl(m, v).sum()),
    ("kl", "average", lambda m, v: kl(m, v) / m.shape[1]),
    ("kl", "constant", lambda m, v: kl(m, v) + 1.5),
    ("kl", "mean's term", lambda m, v: kl(m.abs().sqrt(), v)),
    ("kl", "variance's terms", lambda m, v: kl(m, 2 * v)),
    ("kl", "AttributeError", lambda m, v: m.nonsense),
    ("network", "applied twice", layers(nn.Sigmoid())),
    ("network", "decoder is linear", layers(between=nn.Identity)),
    ("network", "mean is never negative", layers(head=[nn.ReLU()])),
    ("network", "has 20 latents", lambda latents: build(20)),
    ("network", "two modules", lambda latents: build(latents)[0]),
]


@pytest.mark.parametrize(("task", "hint", "work"), SLIPS, ids=[hint for _, hint, _ in SLIPS])
def test_each_slip_gets_its_own_hint(task, hint, work, capsys):
    assert not getattr(homework, f"check_{task}")(work)
    assert hint in capsys.readouterr().out
