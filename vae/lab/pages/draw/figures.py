"""Draw's figures: the terms of the loss, what they mean, and the tables to check them with."""

import torch
from torch import Tensor

from vae.interface import Model
from vae.lab.views import DRAWS, fixed_noise
from vae.models.model import Pass
from vae.models.priors import NormalPrior

Table = list[list[object]]


def every_draw(model: Model, x: Tensor, label: str | None) -> Pass:
    """The mean, then each of the draws that the page can show."""
    noise = fixed_noise(model.latents)[: 1 + DRAWS * model.latent_kind.has_kl, None]
    return model(x, label, noise=noise)


def kl_by_latent(model: Model, step: Pass) -> Tensor:
    return model.latent_kind.kl(step.q, model.prior, step.z[1:]).flatten(0, -2).mean(0)


def terms(model: Model, x: Tensor | None, label: str | None) -> list[tuple[str, str, str]]:
    """A name, a value and a few words for each. They take many draws, so follow the lifted pen."""
    words = {"Reconstruction loss": "How far the painted picture is from yours. Lower is better."}
    if model.latent_kind.has_kl:
        words["KL"] = "What the code costs: the information in it. A nat is 1.44 bits."
        words["Total"] = "What training makes small, called the negative ELBO. This is an estimate."
    values = ["–"] * len(words)
    if x is not None:
        step = every_draw(model, x, label)
        figures = [float(step.reconstruction[-DRAWS:].mean())]
        if model.latent_kind.has_kl:
            figures = [round(figures[0], 1), round(float(kl_by_latent(model, step).sum()), 1)]
            figures.append(sum(figures))  # of what is shown, so that it adds up
        values = list(map(model.likelihood.in_words, figures))
    return [(name, value, words[name]) for name, value in zip(words, values, strict=True)]


def explanations(model: Model) -> list[tuple[str, str]]:
    said = {
        "Reconstruction loss": "This compares the input x with a decoded image p, both in “Pixels "
        f"as CSV”. It is {model.likelihood.formula()}"
    }
    if model.latent_kind.has_kl:
        said["Draws"] = (
            "The encoder does not give one code but a cloud of likely ones, the posterior. The "
            "picture on the right comes from its mean. Training decodes random draws from it, so "
            f"the reconstruction loss is averaged over {DRAWS} of those, as “Random draws” shows "
            "them."
        )
        said["KL"] = (
            "The Kullback–Leibler divergence says how far the posterior lies from the prior: the "
            "codes that the model expects before it sees a picture. Here that is "
            f"{model.prior.title}. It is the sum of kl_to_own_prior in “Code as CSV”."
        )
        said["Total"] = (
            "ELBO stands for evidence lower bound. For black and white pixels, the negative ELBO "
            "is an upper bound on −log p(x), the model's surprise at your "
            f"picture{' once it is told the class' * bool(model.decoder_classes)}. All three are "
            "in nats, a unit of information: one nat is 1.44 bits."
        )
    said["Looks like"] = (
        "This is not the VAE's opinion. A small classifier reads the input; it learned from MNIST "
        "and from real pen strokes."
        if model.domain.kind == "digits"
        else "This is the class whose training pictures the code fits best."
    )
    said["Unusual"] = (
        "This measures how rare the code is and how much the reconstruction misses, and ranks "
        "that among pictures that the model did not train on."
    )
    return list(said.items())


def code_table(model: Model, x: Tensor, label: str | None) -> Table:
    """A row for each latent."""
    step = every_draw(model, x, label)
    columns = {"latent": torch.arange(1, 1 + model.latents), "mean": step.mean[0]}
    if model.latent_kind.has_kl:
        normal = model.latent_kind.kl(step.q, NormalPrior(model.latents), step.z[1:])
        columns |= {"std": step.q.std[0], "kl_to_normal": normal.flatten(0, -2).mean(0)}
        columns["kl_to_own_prior"] = kl_by_latent(model, step)
    return table(columns, step.z[1:, 0])


def pixel_table(model: Model, x: Tensor, label: str | None) -> Table:
    """A row for each pixel. In doubles, so that no probability is rounded to exactly 1."""
    step = every_draw(model, x, label)
    images = model.logits(step.z, step.label).double().sigmoid().flatten(1)
    columns = {"pixel": torch.arange(1, 1 + x.numel()), "input": x.flatten(), "at_mean": images[0]}
    return table(columns, images[1:])


def table(columns: dict[str, Tensor], draws: Tensor) -> Table:
    columns = columns | {f"draw_{k}": values for k, values in enumerate(draws, 1)}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [list(columns), *map(list, rows)]
