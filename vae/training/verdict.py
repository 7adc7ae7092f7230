"""Whether a run worked, in plain words."""

from vae.storage.records import Fidelity, Outcome, Row, Verdict
from vae.training.recipe import Recipe
from vae.training.run import Settings

COLLAPSED_KL = 0.5  # nats: not even enough to tell two kinds of picture apart
LEAST_GAIN, SURE_GAIN = 0.3, 1.0  # dB over the mean picture
WIDE_GAP = 3.0  # dB: twice the squared error
FEW_PICTURES = 20
COLLAPSE = "the codes say next to nothing about the pictures, so all reconstructions look alike."
TOO_MUCH_KL = (
    "Usually the KL weighs too much, because it is summed while the reconstruction loss is "
    "averaged over pixels. Sum both, or lower beta."
)


def diverged(recipe: Recipe, how: str) -> Verdict:
    advice = f"Start a new run with a --learning-rate well below {recipe.learning_rate:g}."
    return Verdict(
        outcome="diverged", summary=f"Training diverged {how}.", remarks=[advice], fidelity=None
    )


def outcome(fidelity: Fidelity, kl: float | None) -> Outcome:
    """From the PSNR of held-out pictures, and the mean KL to the prior of training."""
    gain, within_reach = (fidelity[way] - fidelity["mean_picture"] for way in ("model", "pca"))
    # Where even PCA gains little, as with one latent, half of that is enough.
    learned = gain >= min(SURE_GAIN, max(LEAST_GAIN, within_reach / 2))
    if kl is not None and kl < COLLAPSED_KL * (1 if learned else 3) and gain > -SURE_GAIN:
        return "collapsed"
    return "learned" if learned else "learned nothing"


def judge(settings: Settings, steps: int, last: Row, fidelity: Fidelity) -> Verdict:
    recipe = settings.recipe
    # The KL of training: a mixture fitted afterwards hugs even the codes of an untrained model.
    collapsed = outcome(fidelity, last.get("validation_kl")) == "collapsed"
    # If the user's choice of loss led there, the collapsed model is the experiment's result.
    own_loss = "objective" in recipe.own_code()
    if collapsed and (own_loss or recipe.beta > 1 or settings.format_1):
        cause = "with your objective" if own_loss else f"at a beta of {recipe.beta:g}"
        summary = f"The posterior has collapsed {cause}: {COLLAPSE}"
        advice = [TOO_MUCH_KL if own_loss else "A lower --beta keeps more of each picture."]
        return Verdict(outcome="collapsed", summary=summary, remarks=advice, fidelity=fidelity)
    if outcome(fidelity, None) != "learned":
        summary = (
            f"The model learned nothing: it reconstructs test pictures at {fidelity['model']:.1f} "
            f"dB, and the mean picture alone gives {fidelity['mean_picture']:.1f} dB."
        )
        advice = [remedy(recipe, steps, fidelity, collapsed)]
        return Verdict(
            outcome="learned nothing", summary=summary, remarks=advice, fidelity=fidelity
        )
    gain, lead = (round(fidelity["model"] - fidelity[way], 1) for way in ("mean_picture", "pca"))
    against = f"{abs(lead)} dB {'above' if lead > 0 else 'below'}" if lead else "level with"
    summary = (
        f"The model learned: on held-out pictures it is {gain} dB above the mean picture, and "
        f"{against} PCA."
    )
    return Verdict(outcome="learned", summary=summary, remarks=remarks(fidelity), fidelity=fidelity)


def remedy(recipe: Recipe, steps: int, fidelity: Fidelity, collapsed: bool) -> str:
    if fidelity["pca"] < fidelity["mean_picture"] + SURE_GAIN:
        return (
            "PCA finds next to nothing either: the pictures are too few, all alike, or noise. "
            "Check that they are what you meant, and add more."
        )
    if fidelity["on_training"] > fidelity["model"] + WIDE_GAP:
        return "It only memorised its training pictures. Add more, or use --preset pictures."
    if steps < 200:
        return f"It took only {steps} steps. Give it more --epochs."
    rate = f"a --learning-rate below {recipe.learning_rate:g}"
    if collapsed:
        return f"The posterior has collapsed. Try a lower --beta, a --kl-warmup, or {rate}."
    return f"Try {rate}, more --epochs, or --preset pictures."


def remarks(fidelity: Fidelity) -> list[str]:
    said = []
    if fidelity["on_training"] > fidelity["model"] + WIDE_GAP:
        said.append(
            f"It overfits: its training pictures come back at {fidelity['on_training']:.1f} dB. "
            "More pictures would narrow the gap."
        )
    elif fidelity["pca"] > fidelity["model"] + WIDE_GAP:
        said.append("PCA keeps far more detail. For a sharper model, train longer or lower --beta.")
    if fidelity["pictures"] < FEW_PICTURES:
        said.append(f"With {fidelity['pictures']} held out, these figures are rough.")
    return said
