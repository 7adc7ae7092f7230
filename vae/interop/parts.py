"""A user's network builder or loss, as an entry of NETWORKS or OBJECTIVES."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from vae.config import Architecture, Shape
from vae.errors import InputError
from vae.interface import Model
from vae.interop import trial
from vae.interop.adapters import UNIT, Decoder, Encoder
from vae.interop.conventions import SIGNED, is_squashed
from vae.models.latents import LATENT_KINDS
from vae.models.model import VAE, Pass
from vae.models.networks import NETWORKS, Networks
from vae.models.objectives import OBJECTIVES, Objective, Terms, Tuning, pass_terms
from vae.storage.records import Figures

RESERVED = {"loss", *Figures.__annotations__}  # columns that a term may not take over


def call(function: Callable[..., Any], what: str, **offered: Any) -> Any:
    """Gives each argument what has its name. If a name is not ours, they go in order."""
    parameters = inspect.signature(getattr(function, "forward", function)).parameters
    if isinstance(function, type):
        parameters = inspect.signature(function).parameters
    single = [p for p in parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    required = [p.name for p in single if p.default is p.empty]
    try:
        if set(required) <= set(offered):
            return function(**{name: offered[name] for name in parameters if name in offered})
        if len(required) <= 2:
            return function(*list(offered.values())[: len(required)])
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Your {what} failed: {trial.explained(error)}") from error
    raise InputError(f"Your {what} may ask for {', '.join(offered)}, not {', '.join(required)}.")


def as_network(build: Callable[..., Any]) -> Callable[[Architecture, Shape, int], Networks]:
    def networks(spec: Architecture, shape: Shape, outputs: int) -> Networks:
        latents = outputs // len(LATENT_KINDS[spec.latent_kind].outputs)
        classes = spec.latents - latents  # a conditional model's decoder takes them too
        encoder, decoder = halves(
            call(build, "network", shape=shape, latents=latents, classes=classes)
        )
        trial.connect(encoder.eval(), decoder.eval(), [shape], classes)
        encoder.spread = trial.named_spread(encoder.spread_at) or "log_var"
        require_fit(encoder, math.prod(decoder.takes) - classes, latents, spec.latent_kind)
        with torch.no_grad():  # wild codes show whether the decoder ends in a sigmoid or a tanh
            output = decoder.raw(1e4 * torch.randn(16, spec.latents))
        if is_squashed(output):
            decoder.scale = UNIT
        elif 0.999 < output.abs().max() <= 1:
            decoder.scale = SIGNED
        return encoder.train(), decoder.train()

    return networks


def halves(built: Any) -> tuple[Encoder, Decoder]:
    """From a pair of modules, or one module that has both."""
    is_pair = isinstance(built, tuple | list) and len(built) == 2
    if is_pair and all(isinstance(part, nn.Module) for part in built):
        return Encoder(built[0], built[:1]), Decoder(built[1], built[1:])
    encode, decode = (
        getattr(built, verb, getattr(built, f"{verb}r", None)) for verb in ("encode", "decode")
    )
    if not (isinstance(built, nn.Module) and callable(encode) and callable(decode)):
        raise InputError(
            "Your network's function must return two modules, (encoder, decoder), or one module "
            f"with encode and decode, not a {type(built).__name__}."
        )
    return Encoder(encode, [built]), Decoder(decode, [])


def require_fit(encoder: Encoder, found: int, latents: int, latent_kind: str) -> None:
    gives, needs = (LATENT_KINDS[kind].outputs for kind in (encoder.latent_kind, latent_kind))
    if gives != needs:
        raise InputError(
            f"Your encoder gives {' and '.join(gives)}, but this model needs "
            f"{' and '.join(needs)}. With --autoencoder, it needs only the mean."
        )
    if found != latents:
        raise InputError(
            f"Your network has {found} latents, but was asked for {latents}. Use its argument "
            f"`latents`, or pass --latents {found}."
        )


def as_objective(function: Callable[..., Any]) -> Objective:
    def objective(model: VAE, step: Pass, tuning: Tuning) -> tuple[Tensor, Terms]:
        told = model.given(step.label) if isinstance(model, Model) else model
        result = call(function, "objective", step=step, x=tuning.x, model=told, tuning=tuning)
        loss, terms = result if isinstance(result, tuple) and len(result) == 2 else (result, {})
        if not isinstance(loss, Tensor) or not isinstance(terms, Mapping):
            raise InputError(
                "Your objective must return a tensor, or a tensor and a dict of terms to log."
            )
        if step.reconstruction.requires_grad and not loss.requires_grad:
            raise InputError("Your objective's loss has no gradient. Is it detached, or constant?")
        if taken := RESERVED & set(terms):
            raise InputError(f"A term cannot be called {min(taken)!r}. Choose another name.")
        named = {str(name): torch.as_tensor(term).float() for name, term in terms.items()}
        return loss.mean(), pass_terms(model, step) | named

    return objective


TABLES: dict[str, tuple[dict[str, Any], Callable[..., Any]]] = {
    "network": (NETWORKS, as_network),
    "objective": (OBJECTIVES, as_objective),
}
