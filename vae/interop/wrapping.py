"""`vae.wrap`: anyone's trained encoder and decoder as a model of ours."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import torch
from torch import Tensor, nn

from vae.config import MAX_LATENTS, Architecture
from vae.data.datasets import Dataset
from vae.devices import seeded
from vae.errors import InputError, require_choice
from vae.interface import Model
from vae.interop import conventions, mistakes, trial
from vae.interop.adapters import TO_LOG_VAR, UNIT, Decoder, Encoder, Scale
from vae.interop.copying import Copier, guarding_originals
from vae.interop.source import Source, require_channels
from vae.models.latents import LATENT_KINDS
from vae.models.likelihoods import FINEST, LIKELIHOODS, Gaussian
from vae.pictures.pixels import to_pixels
from vae.storage.records import Outcome, Verdict, terms
from vae.training import verdict
from vae.training.automatic import is_ink
from vae.training.finish import finish
from vae.training.settings import as_size

JUDGED, FITTED = 256, 6000  # pictures, at most
OUTPUTS = ("logits", "probabilities", "inputs")


class Wrapped(Model):
    def save(self, path: str | PathLike[str]) -> NoReturn:
        raise InputError(
            "A wrapped model is your own code, which a checkpoint never holds. Save your network "
            "as you usually do and wrap it again, or write ONNX files with vae.export."
        )


def wrap(
    encode: Callable[[Tensor], Any],
    decode: Callable[[Tensor], Any],
    data: Any,
    *,
    spread: str | None = None,
    inputs: Scale | None = None,
    normalize: tuple[Any, Any] | None = None,
    outputs: str | None = None,
    likelihood: Any = None,
    size: Any = None,
    name: str = "mine",
    data_dir: str | PathLike[str] = "data",
) -> Model:
    if not (callable(encode) and callable(decode)):
        raise InputError("wrap takes two functions or modules, then data: (encode, decode, data).")
    require_choice("spread", spread or "log_var", TO_LOG_VAR)
    require_choice("outputs", outputs or "logits", OUTPUTS)
    require_choice("likelihood", likelihood or "bernoulli", LIKELIHOODS)
    with seeded(0), torch.no_grad():
        source = Source(data, Path(data_dir), stated_scale(inputs, normalize))
        encoder, decoder = copies(encode, decode)
        with guarding_originals():
            trial.connect(encoder, decoder, source.shapes(size and as_size(size)))
        dataset = source.shaped(decoder.shape)
        x = to_pixels(dataset.train.images[torch.randperm(len(dataset.train))[:JUDGED]])
        encoder.scale = source.scale or UNIT
        settle(encoder, decoder, x, spread, outputs)
        model = assemble(encoder, decoder, dataset, x, likelihood)
        model.name = str(name)
        test, fidelity = finish(model, replace(dataset, train=dataset.train[:FITTED]))
        result = verdict.outcome(fidelity, terms(test).get("kl"))
        # Our own runs must do better than this, but theirs may simply be young.
        young = result == "learned nothing" and fidelity["model"] > fidelity["mean_picture"]
        remarks = diagnose(model, encoder, decoder, x, "learned" if young else result)
        model.record["verdict"] = Verdict(
            outcome=result, summary=reading(encoder, decoder), remarks=remarks, fidelity=fidelity
        )
    for remark in remarks:
        warnings.warn(remark, stacklevel=3)
    return model


def stated_scale(inputs: Any, normalize: Any) -> Scale | None:
    if inputs is None and normalize is None:
        return None
    try:
        [given] = [pair for pair in (inputs, normalize) if pair is not None]
        first, second = (torch.as_tensor(part).double().flatten().tolist() for part in given)
        black, white = (
            (first, second) if normalize is None else conventions.normalized(first, second)
        )
        width = torch.tensor(white) - torch.tensor(black)
        if width.isfinite().all() and width.all():
            return black, white
    except (TypeError, ValueError, RuntimeError):
        pass
    raise InputError("Give inputs=(black, white), such as (-1, 1), or else normalize=(mean, std).")


def copies(encode: Any, decode: Any) -> tuple[Encoder, Decoder]:
    copier = Copier()
    encode, decode = copier(encode), copier(decode)
    modules = nn.ModuleList(dict.fromkeys(copier.modules))
    inner = {child for module in modules for child in module.children()}
    networks = [module for module in modules if module not in inner]
    return Encoder(encode, networks).eval(), Decoder(decode, networks).eval()


def settle(
    encoder: Encoder, decoder: Decoder, x: Tensor, spread: str | None, outputs: str | None
) -> None:
    """The conventions that the user stated, or else the ones that can be seen."""
    require_channels(encoder.scale, x.shape[1])
    conventions.put_mean_first(encoder, decoder, x)
    encoder.spread = trial.named_spread(encoder.spread_at) or "log_var"
    if spread and encoder.spread_at != trial.DRAWN:
        encoder.spread = spread
    output = conventions.raw_reconstruction(encoder, decoder, x)
    if not (output.isfinite().all() and encoder(x).isfinite().all()):
        raise InputError(
            "The network gives NaN or infinity, so its training diverged. Train it again with a "
            "lower learning rate, and look for the logarithm of zero in its loss."
        )
    stated = dict(zip(OUTPUTS, (None, UNIT, encoder.scale), strict=True))
    decoder.scale = (
        stated[outputs] if outputs else conventions.output_scale(output, x, encoder.scale)
    )


def assemble(
    encoder: Encoder, decoder: Decoder, data: Dataset, x: Tensor, likelihood: Any
) -> Model:
    latents = math.prod(decoder.takes)
    if latents > MAX_LATENTS:
        raise InputError(
            f"The encoder's code has {latents:,} numbers, and the most is {MAX_LATENTS}. "
            "Is the order right? It is wrap(encode, decode, data)."
        )
    if not (has_kl := LATENT_KINDS[encoder.latent_kind].has_kl):
        likelihood = likelihood or "squared-error"
    likelihood = likelihood or ("bernoulli" if is_ink(x) or data.by_position else "gaussian")
    if has_kl and not LIKELIHOODS[likelihood].in_nats:
        raise InputError("A VAE's likelihood must be in nats. For the squared error: 'gaussian'.")
    spec = Architecture(
        "wrapped", (), latents, latent_kind=encoder.latent_kind, likelihood=likelihood
    )
    model = Wrapped(spec, data.domain, networks=(encoder, decoder)).eval()
    if isinstance(model.likelihood, Gaussian):
        model.likelihood.variance = (model(x).image - x).square().mean().clamp(FINEST)
    return model


def diagnose(
    model: Model, encoder: Encoder, decoder: Decoder, x: Tensor, outcome: Outcome
) -> list[str]:
    """One fault brings on the signs of others, so only the first of a chain is named."""
    q = model.encode(x)
    output = decoder.raw(q.mean)
    if said := (
        conventions.wrong_outputs(encoder, decoder, x)
        or conventions.wrong_inputs(encoder, decoder, x)
        or (conventions.is_squashed(output) and mistakes.sigmoid_twice(x, output))
        or mistakes.FAILURES.get(outcome)
    ):
        return [said]
    spread = conventions.wrong_spread(model, encoder, x)
    return [said for said in (spread or mistakes.unused_spread(q), mistakes.missing_kl(q)) if said]


def reading(encoder: Encoder, decoder: Decoder) -> str:
    """The conventions in words, so that a wrong one can be seen."""

    def span(scale: Scale) -> str:
        black, white = (float(torch.tensor(end).mean()) for end in scale)
        return f"from {black + 0:.3g} to {white:.3g}"

    code = f"a mean and a {encoder.spread}" if encoder.spread_at else "an exact code"
    picture = f"pixels {span(decoder.scale)}" if decoder.scale else "logits"
    taken = "x".join(map(str, encoder.takes))
    return f"Read as: {taken} pixels {span(encoder.scale)} in, then {code}, then {picture} out."
