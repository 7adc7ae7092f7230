"""What each lesson works out while the hand moves. Every view takes one request."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from vae.analysis import reader
from vae.conditional import Conditional
from vae.errors import InputError, require_range
from vae.live.inputs import fixed_noise, read_drawing
from vae.live.subject import Subject
from vae.live.wire import Json, numbers, pack, rounded
from vae.models.objectives import importance_bound, log_weights
from vae.models.posterior import Posterior
from vae.pictures.damage import noisy

DRAW_COUNTS = (1, 2, 10, 20, 100, 200, 1000)  # each divides the next
RESTORATIONS = 6
LONGEST_NUMBER = 14


def on_plane(subject: Subject, q: Posterior) -> Json:
    if not subject.map or not subject.map.exact:
        raise InputError("This lesson needs a model of two latents.")
    outline = subject.map.ellipse(q.mean[0], q.std[0])
    return {"mean": rounded(q.mean[0]), "std": rounded(q.std[0]), "ellipse": rounded(outline)}


def placed(subject: Subject, request: Json) -> Json:
    """The drawing's posterior on the plane, and the image of its mean."""
    q = subject.model.posterior(read_drawing(subject, request)[None])
    return on_plane(subject, q) | {"image": pack(subject.model.decode(q.mean))[0]}


def one_pass(subject: Subject, request: Json) -> Json:
    """The pass with the visitor's noise, and the gradients that autograd finds through it."""
    model, x = subject.model, read_drawing(subject, request)[None]
    q, noise = model.posterior(x), numbers(request["noise"], 2)
    frame = on_plane(subject, q)
    with torch.inference_mode(False), torch.enable_grad():
        mean, std = q.mean.clone().requires_grad_(), q.std.clone().requires_grad_()
        step = model(x.clone(), noise.clone(), Posterior(mean, 2 * std.log()))
        slopes = torch.autograd.grad(step.reconstruction, [step.z, mean, std])
    return frame | {
        "z": rounded(step.z[0].detach()),
        "image": pack(step.image.detach())[0],
        "cost": float(step.reconstruction.detach()),
        "slopes": rounded(torch.cat(slopes)),
    }


def two_costs(subject: Subject, request: Json) -> Json:
    """Both costs for the encoder's posterior, and for the visitor's changes to it."""
    model, x = subject.model, read_drawing(subject, request)[None]
    encoder = model.posterior(x)
    mean, std = (
        own if request.get(name) is None else numbers(request[name], 2)[None]
        for name, own in (("mean", encoder.mean), ("std", encoder.std))
    )
    yours = Posterior(mean, 2 * std.clamp(1e-4, 10).log())
    frame = {"encoder": on_plane(subject, encoder), "yours": on_plane(subject, yours)}
    for name, q in (("encoder", encoder), ("yours", yours)):
        step = model(x, fixed_noise(2)[1:, None], q)
        reconstruction, kl = float(step.reconstruction.mean()), float(step.kl)
        frame[name] |= {"reconstruction": reconstruction, "kl": kl, "sum": reconstruction + kl}
    return frame | {"images": pack(step.image[:4, 0])}


def bound(subject: Subject, request: Json) -> Json:
    """The bound for each number of draws, averaged over as many groups as 1,000 draws make."""
    model, x = subject.model, read_drawing(subject, request)[None].round()
    q = model.posterior(x)
    frame = on_plane(subject, q)
    require_range("The step", index := request["step"], 0, len(DRAW_COUNTS) - 1)
    step = model(x, fixed_noise(2, DRAW_COUNTS[-1])[1:, None], q)
    log_w, count = log_weights(model, step)[:, 0], DRAW_COUNTS[index]
    curve = [-importance_bound(log_w.view(-1, k).T).mean() for k in DRAW_COUNTS]
    relative = (log_w[:count] - log_w[:count].max()).exp()
    return frame | {
        "seen": pack(x)[0],
        "curve": rounded(torch.stack(curve)),
        "draws": rounded(torch.column_stack([step.z[:count, 0], relative]), 3),
    }


def exact_log_likelihood(subject: Subject, x: Tensor) -> float:
    """log of the integral of p(x|z) p(z): on a coarse grid, then finely in its best cells."""

    def log_joint(z: Tensor) -> Tensor:
        return subject.model.prior.log_prob(z) - subject.model.likelihood.cost(
            subject.model.logits(z), x
        )

    def grid(cell: float, side: int) -> Tensor:
        return torch.cartesian_prod(*[cell * (torch.arange(side) - (side - 1) / 2)] * 2)

    coarse = grid(0.15, 64)
    fine = coarse[log_joint(coarse).topk(100).indices, None] + grid(0.03, 5)
    return float(log_joint(fine.flatten(0, 1)).logsumexp(0)) + 2 * math.log(0.03)


def style(subject: Subject, request: Json) -> Json:
    """The drawing's style as every digit, and a number written with them."""
    model, x = subject.model, read_drawing(subject, request)[None]
    if not isinstance(model, Conditional) or model.domain.kind != "digits":
        raise InputError("This lesson needs a conditional model of digits.")
    digits = model.transfer(x)[0]
    text = [int(c) if c in "0123456789" else None for c in request["text"][:LONGEST_NUMBER]]
    return {"images": pack(digits), "written": pack(written(digits, text)[None])[0]}


def written(digits: Tensor, text: list[int | None]) -> Tensor:
    """The digits in a row, each overlapping the empty margin of the last. None leaves a space."""
    channels, height, width = digits.shape[1:]
    stride = round(0.68 * width)
    line = torch.zeros(channels, height, width + stride * max(0, len(text) - 1))
    for i, digit in enumerate(text):
        if digit is not None:
            line[..., i * stride : i * stride + width].clamp_(min=digits[digit])
    return line


def repair(subject: Subject, request: Json) -> Json:
    """The damaged drawing, and the images of several draws from its posterior."""
    model, x = subject.model, read_drawing(subject, request)[None]
    rubbed = numbers(request["rubbed"][:2000], len(request["rubbed"][:2000])).view(-1, 2)  # x, y
    middles = [(torch.arange(side) + 0.5) / side for side in x.shape[2:]]
    distance = torch.cdist(torch.cartesian_prod(*middles).flip(1), rubbed)
    gap = (distance < 0.11).any(1).view(x.shape[2:])
    level = numbers(request["noise"]).clamp(0, 1)
    seen = noisy(x.masked_fill(gap, 0), level, fixed_noise(x.numel(), 1)[1].view_as(x))
    step = model(x, fixed_noise(model.latents)[1 : 1 + RESTORATIONS, None], model.posterior(seen))
    images = step.image[:, 0]
    read = reader.read(images)[0].argmax(1).tolist()
    return {"seen": pack(seen)[0], "images": pack(images), "read": read}


VIEWS: dict[str, Callable[[Subject, Json], Json]] = {
    view.__name__: view for view in (placed, one_pass, two_costs, bound, style, repair)
}
