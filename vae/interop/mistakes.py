"""The usual mistakes in a first VAE, each told from what the trained model does."""

from torch import Tensor

from vae.models.latents import Posterior
from vae.training.verdict import COLLAPSE, TOO_MUCH_KL

FAILURES = {
    "collapsed": f"The posterior has collapsed: {COLLAPSE} {TOO_MUCH_KL}",
    "learned nothing": (
        "The reconstructions are no better than the mean picture. Is the network trained, on "
        "pictures like these, and were its weights loaded?"
    ),
}
TWICE = (0.4999, 0.7311)  # sigmoid(0) and sigmoid(1)


def sigmoid_twice(x: Tensor, output: Tensor) -> str | None:
    """For a decoder that ends in a sigmoid."""
    if x.min() > 0.4:
        return None
    # An untrained decoder also stays near a half, but on both sides of it.
    if output.min() >= TWICE[0] and output.max() <= TWICE[1]:
        return (
            "A sigmoid is applied twice: every pixel of the output lies between 0.5 and 0.73, so "
            "black is out of reach. Keep one sigmoid, and train again."
        )
    # A loss that adds its own sigmoid wants black below 0 wherever ink is less likely than not.
    ink = x > 0.5
    if ink.any() and (output[ink] < 0.01).float().mean() > 0.15 and output.mean() < 0.8 * x.mean():
        return (
            "A sigmoid seems to be applied twice: the decoder ends in one, and its pictures lose "
            "much of their ink altogether, as when the loss adds another. With a sigmoid in the "
            "decoder, use binary_cross_entropy, not binary_cross_entropy_with_logits."
        )
    return None


def unused_spread(q: Posterior) -> str | None:
    """Drawing z pushes the spread of a useful latent well below the prior's."""
    if q.log_var is None:
        return None
    use = q.mean.var(0) / q.mean.var(0).sum()
    if (use * q.log_var.mean(0)).sum() < -0.4:
        return None
    return (
        "The encoder's spread is never used: the means carry the picture, yet the spread has "
        "stayed as wide as the prior's. The decoder was probably trained on the mean. Give it "
        "z = mean + std * noise."
    )


def missing_kl(q: Posterior) -> str | None:
    if q.log_var is None or (size := float(q.mean.square().mean().sqrt())) < 3:
        return None
    return (
        f"The codes lie far from N(0, I), at about {size:.0f} a latent, so samples of the prior "
        "will be poor. Is the KL in the loss, with the right sign and enough weight?"
    )
