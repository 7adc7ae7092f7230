"""What each lesson says. In a formula, {text@part} is a term that lights up that part."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Text:
    title: str
    idea: str
    formula: tuple[str, ...]  # its lines
    meanings: dict[str, str]  # of each part
    attempt: str
    models: str

    def terms(self) -> list[list[tuple[str, str]]]:
        """Each line as pieces of text, with the part that each lights up, if any."""
        pieces = r"\{(.*?)@(\w+)\}|([^{]+)"
        return [
            [(t or rest, part) for t, part, rest in re.findall(pieces, s)] for s in self.formula
        ]


TEXTS = {
    "pass": Text(
        "The pass",
        "The encoder gives a mean and a spread, not a point. A bare random draw has no derivative, "
        "so a VAE draws the noise first and builds z from it by arithmetic. This is the "
        "reparameterisation trick: with the noise held still, the gradient of the reconstruction "
        "cost passes through z to the mean and the spread. (The KL reaches them directly.)",
        (
            "{z@z} = {μ(x)@mean} + {σ(x)@std} · {ε@noise}",
            "{∂cost/∂μ = ∂cost/∂z@slope}",
            "{∂cost/∂σ = ε · ∂cost/∂z@slope}",
        ),
        {
            "z": "The code that is decoded: the orange point.",
            "mean": "The encoder's mean for your drawing x: the white dot.",
            "std": "Its spread along each latent. The ellipse reaches 2σ.",
            "noise": "Noise from N(0, I). It depends on no weight, so it needs no gradient.",
            "slope": "Gradients of the image's cost, by autograd. The arrow points downhill.",
        },
        "Drag the noise to the middle: z lands on the mean, and ∂cost/∂σ vanishes.",
        "small-beta-8: two latents, trained at beta 8 so that its spread is wide enough to see.",
    ),
    "costs": Text(
        "The two costs",
        "Reconstruction wants a narrow Gaussian, right where the decoder paints your drawing best. "
        "The KL wants the prior: centred, with a spread of 1. Training lowers their sum, the "
        "negative ELBO. One encoder serves every drawing, so it is seldom the best for yours.",
        ("−ELBO = {𝔼[−log p(x | z)]@reconstruction}", "  + {KL(q(z | x) ‖ p(z))@kl}"),
        {
            "reconstruction": "What the decoded images get wrong, averaged over 64 draws of z.",
            "kl": "How far your Gaussian q lies from the prior p, dashed. Both are drawn at 2σ.",
        },
        "Drag the mean and set the spreads. Make the KL zero, then try to beat the encoder's sum.",
        "small-beta-1: two latents, trained on the plain ELBO.",
    ),
    "beta": Text(
        "Beta",
        "Beta is the price of information. At 0 the KL is free: the spreads shrink to nothing and "
        "the codes ignore the prior, as in a plain autoencoder. As beta rises, the codes say less "
        "and the reconstructions blur. When nothing is worth its price, the posterior collapses "
        "into the prior, and every image is the average digit.",
        ("loss = {distortion@distortion} + {β@beta} · {rate@rate}",),
        {
            "distortion": "The reconstruction cost, averaged over the test digits.",
            "beta": "What one nat of rate costs, in nats of distortion.",
            "rate": "The mean KL to the prior. At beta 0, only a floor on σ keeps it finite.",
        },
        "Slide from 0 to 64. Between which two betas do the digits disappear from the samples?",
        "small-beta-0 to small-beta-64: six models from one command, with only beta changed.",
    ),
    "bound": Text(
        "The bound",
        "log p(x) is an integral over every code. Draw K codes from the posterior, weigh each, and "
        "take the log of the mean weight. On average that is the ELBO for one draw, and it climbs "
        "toward log p(x) as K grows. Two latents are few enough to do the integral on a grid, so "
        "here you can see the goal.",
        (
            "{ELBO@elbo} ≤ {𝔼[log((w₁ + … + wₖ) / K)]@estimate}",
            "  ≤ {log p(x)@exact}",
            "{w = p(x | z) p(z) / q(z | x)@weight}",
        ),
        {
            "elbo": "The bound with one draw.",
            "estimate": "Averaged over groups of K in 1,000 draws. By luck it can pass the goal.",
            "exact": "The log-likelihood of your drawing, once its pixels are rounded to 0 or 1.",
            "weight": "Each dot is a draw. The larger the dot, the larger its weight.",
        },
        "Slide K up to 1,000. Then draw something odd: does the gap close as fast?",
        "small-beta-8: its posterior is wider than the true one, which leaves a gap to close.",
    ),
    "style": Text(
        "Style and content",
        "This decoder is told which digit to paint. Spending KL to repeat that would be a waste, "
        "so the code learns to hold what is left: slant, thickness and width. Keep the code, "
        "change the label, and you get other digits in your handwriting.",
        ("{image@image} = decode({z@style}, {y@label})", "{z@style} = μ({x@drawing})"),
        {
            "image": "The mean of p(x | z, y).",
            "style": "The style: one code, read from your drawing and shared by all ten.",
            "label": "The content: a digit from 0 to 9, as ten numbers of which one is 1.",
            "drawing": "Your drawing. The encoder is not told which digit it is.",
        },
        "Draw an upright 1, then a leaning one. Type a number, and save it in your own hand.",
        "mnist-conditional, at beta 3. The pen has one width; a photo from Draw brings its own.",
    ),
    "repair": Text(
        "Repair",
        "In training, this encoder saw damaged digits, but the decoder was scored against whole "
        "ones. Each draw from the posterior is one guess at what was there, and when too much "
        "is gone they can disagree about the digit. An ordinary VAE has never met such damage.",
        ("loss = 𝔼[−log p({x@drawing} | z)] + KL", "{z@guesses} ~ q(z | {x̃@damaged})"),
        {
            "drawing": "The whole picture, which the model is not shown here.",
            "damaged": "The damaged picture: all that the encoder sees.",
            "guesses": "Six draws from one posterior, each decoded.",
        },
        "Draw a 9 and rub out its top. Do the six guesses agree?",
        "mnist-denoising, beside dense, an ordinary VAE with a different network.",
    ),
    "playground": Text(
        "Playground",
        "This model starts from random weights, around the average digit. Each step encodes 128 "
        "digits, decodes them, and moves every weight a little way downhill. It never sees a "
        "label: the colours only show you that digits which look alike come to lie together.",
        (
            "loss = {reconstruction@reconstruction} + {β@beta} · {KL@kl}",
            "weights ← weights − {η@rate} · direction",
        ),
        {
            "reconstruction": "Pushes the codes apart, so that the decoder can tell them apart.",
            "beta": "How hard the KL pulls.",
            "kl": "Pulls every posterior toward the prior, the dashed circle.",
            "rate": "The learning rate. Adam makes the direction from recent gradients.",
        },
        "Press Play. Set beta to 0 and watch the codes fly apart; then set it to 50.",
        "The small preset, on 8,100 bundled digits. The dots are 1,000 others.",
    ),
}
