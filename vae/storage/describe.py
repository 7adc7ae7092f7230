"""A model's record in words and tables. It lists whatever terms it is given."""

from vae.config import Architecture
from vae.models.latents import LATENT_KINDS
from vae.storage.records import Figures, Record, Verdict, terms

PIXELS = {
    "none": "pixels not binarised",
    "dynamic": "dynamically binarised",
    "threshold": "binarised at 0.5",
}
TITLES = {
    "kl": "KL",
    "negative_elbo": "Negative ELBO",
    "mse": "Mean squared error",
    "mmd": "MMD",
    "psnr": "PSNR, dB",
}


def title(term: str) -> str:
    return TITLES.get(term) or term.replace("_", " ").capitalize()


def number(value: float) -> str:
    if abs(value) < 1:
        return f"{value:.4f}"
    return f"{value:.2f}" if abs(value) < 1e7 else f"{value:.3g}"


def protocol(figures: Figures, spec: Architecture) -> str:
    """What the figures mean. Only figures with the same protocol can be compared."""
    words = f"{figures['images']:,} images, {PIXELS[figures['binarize']]}, {figures['unit']}"
    if spec.conditional:
        words += ", given the class"
    if figures["prior"] != "N(0, I)":
        words += f", KL against {figures['prior']}"
    if "nll" in figures:
        words += f"; likelihood from {figures['draws']:,} importance draws per image"
    if "gap_error" in figures:
        words += f", as the ELBO of all images less its gap on {figures['sampled_images']:,}"
    return words


def table(figures: Figures) -> dict[str, str]:
    rows = {title(name): number(value) for name, value in terms(figures).items()}
    if "nll" in figures:
        # Unless pixels are 0 or 1, the sum cannot be set beside published likelihoods.
        name = "Importance-weighted loss" if figures["binarize"] == "none" else "NLL"
        rows[name] = f"{figures['nll']:.2f} ± {figures['nll_error']:.2f}"
    return rows | {"Active latents": str(figures["active_latents"])}


def fidelity_table(verdict: Verdict) -> dict[str, str]:
    if not (fidelity := verdict["fidelity"]):
        return {}
    return {
        "This model": f"{fidelity['model']:.1f} dB",
        f"PCA, {fidelity['components']} components": f"{fidelity['pca']:.1f} dB",
        "The mean picture": f"{fidelity['mean_picture']:.1f} dB",
    }


def block(heading: str, rows: dict[str, str]) -> str:
    return "\n".join([heading, *(f"  {name:<26}{value}" for name, value in rows.items())])


def one_line(spec: Architecture, record: Record) -> str:
    """What sets a model apart, in a line."""
    recipe, parts = record["recipe"], [f"{spec.latents} latent{'s' * (spec.latents != 1)}"]
    kind = LATENT_KINDS[spec.latent_kind]
    # A wrapped model has no recipe: how it was trained is not known.
    parts.append(kind.weighting(recipe["beta"]) if recipe else f"your own {kind.title}")
    if (objective := recipe.get("objective", "elbo")) != "elbo":
        parts.append(objective)
    if spec.conditional:
        parts.append("conditional")
    if recipe.get("corrupt") is not None:
        parts.append("denoising")
    if spec.prior != "normal":
        parts.append(f"{spec.prior} prior")
    return ", ".join(parts)


def about(spec: Architecture, record: Record) -> str:
    """All that a checkpoint says about itself."""
    lines = [f"{one_line(spec, record)}; trained on {record['dataset']:s}"]
    if test := record["test"]:
        lines.append(block(f"Test split: {protocol(test, spec)}", table(test)))
    if said := record["verdict"]:
        lines += [said["summary"], *said["remarks"]]
    return "\n".join(lines)
