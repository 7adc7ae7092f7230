"""What shapes cannot tell, judged from a trained model's reconstructions of real pictures."""

import torch
from torch import Tensor

from vae.analysis.fidelity import psnr
from vae.interface import Model
from vae.interop.adapters import (
    DRAWN,
    HALVES,
    TO_LOG_VAR,
    UNIT,
    Decoder,
    Encoder,
    Scale,
    as_logits,
)
from vae.interop.trial import named_spread
from vae.models.latents import Posterior

SIGNED: Scale = (-1.0, 1.0)
CLEARLY = 1.0  # dB by which another convention must win, before it is believed


def is_squashed(output: Tensor) -> bool:
    return bool(output.min() >= 0 and output.max() <= 1)


def output_scale(output: Tensor, x: Tensor, inputs: Scale) -> Scale | None:
    """How the decoder's output is best read as x: None for logits."""
    if is_squashed(output):
        return UNIT
    choices = [None, UNIT, inputs, SIGNED]
    return max(choices, key=lambda scale: psnr(x, as_logits(output, scale).sigmoid()))


def raw_reconstruction(encoder: Encoder, decoder: Decoder, x: Tensor) -> Tensor:
    return decoder.raw(encoder.mean_and_spread(x)[0])


def score_with(encoder: Encoder, decoder: Decoder, x: Tensor, **changes: object) -> float:
    """The best PSNR of any reading of the output, were the encoder's conventions different."""
    before = {name: getattr(encoder, name) for name in changes}
    vars(encoder).update(changes)
    try:
        output = raw_reconstruction(encoder, decoder, x)
        score = psnr(x, as_logits(output, output_scale(output, x, encoder.scale)).sigmoid())
    except (ValueError, RuntimeError, AssertionError):  # their code may refuse such values
        return -torch.inf
    finally:
        vars(encoder).update(before)
    return score if output.isfinite().all() else -torch.inf


def put_mean_first(encoder: Encoder, decoder: Decoder, x: Tensor) -> None:
    """Of two unnamed tensors, the mean is the one that decodes to the picture."""
    if encoder.spread_at not in (None, DRAWN, HALVES) and not named_spread(encoder.spread_at):
        swapped = {"mean_at": encoder.spread_at, "spread_at": encoder.mean_at}
        if score_with(encoder, decoder, x, **swapped) > score_with(encoder, decoder, x) + CLEARLY:
            vars(encoder).update(swapped)


def wrong_inputs(encoder: Encoder, decoder: Decoder, x: Tensor) -> str | None:
    mean, std = (
        [round(value, 4) for value in values.tolist()]
        for values in (x.mean((0, 2, 3)), x.std((0, 2, 3)).clamp(min=1e-3))
    )
    scales = {
        "inputs=(0, 1)": UNIT,
        "inputs=(-1, 1)": SIGNED,
        "inputs=(0, 255)": (0.0, 255.0),
        f"normalize=({mean}, {std}), or the numbers that it was trained with": normalized(
            mean, std
        ),
    }
    scores = {words: score_with(encoder, decoder, x, scale=scales[words]) for words in scales}
    best, now = max(scores, key=scores.__getitem__), score_with(encoder, decoder, x)
    if scores[best] < max(now, psnr(x, x.mean(0))) + CLEARLY:
        return None
    return (
        f"The network seems to expect pixels on another scale: it reconstructs at {now:.1f} dB "
        f"on this one, and at {scores[best]:.1f} dB on that. Pass {best}."
    )


def normalized(mean: object, std: object) -> Scale:
    """Black and white after torchvision's Normalize."""
    centre, spread = torch.tensor(mean), torch.tensor(std)
    return (-centre / spread).tolist(), ((1 - centre) / spread).tolist()


def wrong_outputs(encoder: Encoder, decoder: Decoder, x: Tensor) -> str | None:
    output = raw_reconstruction(encoder, decoder, x)
    now = psnr(x, as_logits(output, decoder.scale).sigmoid())
    if decoder.scale is None and is_squashed(output):
        return (
            "The decoder's outputs all lie between 0 and 1, so it already ends in a sigmoid, and "
            "outputs='logits' applies a sigmoid twice. Leave that keyword out."
        )
    if score_with(encoder, decoder, x) > now + CLEARLY:
        return "The reconstructions are much better without the keyword `outputs`. Leave it out."
    return None


def wrong_spread(model: Model, encoder: Encoder, x: Tensor) -> str | None:
    mean, spread = encoder.mean_and_spread(x)
    if spread is None or encoder.spread_at == DRAWN:
        return None
    mean, spread = mean.reshape(len(x), -1), spread.reshape(len(x), -1)
    noise = torch.randn_like(mean)

    def loss(kind: str) -> float:
        step = model(x, noise=noise, q=Posterior(mean, TO_LOG_VAR[kind](spread).clamp(-20, 10)))
        return float((step.reconstruction + step.kl).mean())

    def misfit(kind: str) -> float:
        """At any beta, training brings the mean of z^2 near the prior's, which is 1."""
        return float(((mean.square() + TO_LOG_VAR[kind](spread).exp()).mean(0) - 1).abs().mean())

    now, is_log = encoder.spread, encoder.spread.startswith("log")
    if is_log and spread.min() >= 0:
        return (
            "The encoder's spread is never negative, so it is hardly a logarithm. Pass "
            "spread='std' if it is a standard deviation, or spread='variance'."
        )
    if not is_log and spread.min() < 0:
        return (
            f"The encoder's spread can be negative, so it is not a {now}. Pass spread='log_var', "
            "or spread='log_std'."
        )
    other = {"log_var": "log_std", "log_std": "log_var", "std": "variance", "variance": "std"}[now]
    if loss(other) < loss(now) - 0.03 * abs(loss(now)) and misfit(other) < misfit(now):
        return (
            f"The encoder's spread may be a {other}, not a {now}: read so, the negative ELBO falls "
            f"from {loss(now):.1f} to {loss(other):.1f} nats. If it is, pass spread='{other}'."
        )
    return None
