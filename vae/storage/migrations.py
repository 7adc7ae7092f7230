"""Brings files of each released format up to the next. See docs/checkpoints.md."""

from typing import Any

from vae.errors import InputError

FORMAT = 3  # of checkpoints and runs alike
Json = dict[str, Any]

RENAMED_IN_3 = {
    "summary.usual_signs": "summary.feature_mean",
    "summary.whiten_signs": "summary.feature_whitening",
}
PRIOR_LAYERS = {"0": "first", "2": "middle", "4": "last"}


def current_checkpoint(name: str, header: Json, tensors: Json) -> tuple[Json, Json]:
    for migrate in (checkpoint_from_1, checkpoint_from_2)[known_format(name, header) - 1 :]:
        header, tensors = migrate(header, tensors)
    return header, tensors


def current_settings(name: str, fields: Json) -> Json:
    for migrate in (settings_from_1, settings_from_2)[known_format(name, fields) - 1 :]:
        fields = migrate(fields)
    return {key: value for key, value in fields.items() if key != "format"}


def known_format(name: str, header: Json) -> int:
    if (found := header["format"]) > FORMAT:
        raise InputError(
            f"{name} has the newer format {found}; this VAE Lab reads up to format {FORMAT}. "
            "Update VAE Lab to open it."
        )
    return found


def architecture_from_2(old: Json) -> Json:
    """Format 2 knew two kinds of latent, and told them apart by a switch."""
    new = dict(old)
    return {"latent_kind": "gaussian" if new.pop("variational", True) else "exact"} | new


def recipe_from_2(old: Json) -> Json:
    recipe = {name: value for name, value in old.items() if name != "suit"}
    return recipe | {"architecture": architecture_from_2(old["architecture"])}


def settings_from_2(old: Json) -> Json:
    return old | {"recipe": recipe_from_2(old["recipe"])}


def checkpoint_from_2(header: Json, tensors: Json) -> tuple[Json, Json]:
    record = settings_from_2(header["record"]) if header["record"].get("recipe") else {}
    header = header | {
        "architecture": architecture_from_2(header["architecture"]),
        "record": header["record"] | record,
    }
    return header, {RENAMED_IN_3.get(name, name): tensor for name, tensor in tensors.items()}


def architecture_from_1(old: Json) -> Json:
    """Format 1 had no choice of likelihood."""
    return old | {"likelihood": "bernoulli" if old.get("variational", True) else "squared-error"}


def recipe_from_1(old: Json) -> Json:
    recipe = dict(old)
    gain = recipe.pop("weight_gain", 1.0)
    return recipe | {"architecture": architecture_from_1(old["architecture"]) | {"gain": gain}}


def settings_from_1(old: Json) -> Json:
    return old | {"recipe": recipe_from_1(old["recipe"]), "format_1": True}


def checkpoint_from_1(header: Json, tensors: Json) -> tuple[Json, Json]:
    record, architecture = dict(header["record"]), architecture_from_1(header["architecture"])
    beta = record.get("recipe", {}).get("beta", 1.0)
    if record.get("recipe"):
        record["recipe"] = recipe_from_1(record["recipe"])
    if test := record.get("test"):
        test["unit"] = "mean squared error per pixel" if "mse" in test else "nats per image"
        test["prior"] = "the learned prior" if architecture.get("prior") == "learned" else "N(0, I)"
    for row in record.get("history", []):
        for split in ("train", "validation"):
            loss = row.get(f"{split}_mse", row.get(f"{split}_reconstruction"))
            row[f"{split}_loss"] = loss + beta * row.get(f"{split}_kl", 0)
    zeros = tensors["offset"].new_zeros
    renamed = {"centre": zeros(tensors["offset"].shape)} | mixture_from_1(tensors)
    renamed |= {"summary.usual_signs": zeros(9), "summary.whiten_signs": zeros(9, 9)}
    for name, tensor in tensors.items():
        if name.startswith("mixture."):
            continue
        if name.startswith("prior.network."):
            *_, layer, kind = name.split(".")
            name = f"prior.{PRIOR_LAYERS[layer]}.{kind}"
        elif name == "training.losses":  # reconstruction and KL of each step
            tensor = tensor[:, 0] + beta * tensor[:, 1]
        renamed[name] = tensor
    return header | {"architecture": architecture, "record": record}, renamed


def mixture_from_1(tensors: Json) -> Json:
    """From a grid of class by component, with whitening matrices, to a list with principal axes."""
    import torch  # here, so that a run's settings can be read without it

    weight = tensors["mixture.weight"]
    used = (weight > 0) & tensors["summary.usual_scores"].any()  # a run's state has no fit yet
    axes, lengths, _ = torch.linalg.svd(tensors["mixture.whiten"][used].double())
    parts = {
        "weight": weight[used],
        "label": used.nonzero()[:, 0],
        "mean": tensors["mixture.mean"][used],
        "axes": axes.mT.float().contiguous(),
        "variance": lengths.pow(-2).float(),
        "rest": torch.ones(len(axes)),
    }
    return {f"mixture.{name}": part for name, part in parts.items()}
