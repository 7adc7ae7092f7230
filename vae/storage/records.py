"""What is written down about a model. Plain JSON, so a checkpoint's header holds it as it is."""

from typing import Any, Literal, NotRequired, TypedDict

from vae.config import Binarization


class Figures(TypedDict):
    """A model measured on some pictures. Every other key is a term; see `terms`."""

    images: int
    binarize: Binarization
    unit: str
    prior: str  # that the KL is measured against
    active_latents: int
    # With importance sampling:
    draws: NotRequired[int]
    sampled_images: NotRequired[int]
    nll: NotRequired[float]
    nll_error: NotRequired[float]
    gap_error: NotRequired[float]


class Fidelity(TypedDict):
    """PSNR in dB on held-out pictures, beside two ways that need no network."""

    pictures: int
    model: float
    mean_picture: float
    pca: float
    components: int
    on_training: float  # the model again, on pictures that it has seen


Outcome = Literal["learned", "collapsed", "learned nothing", "diverged"]


class Verdict(TypedDict):
    outcome: Outcome
    summary: str
    remarks: list[str]
    fidelity: Fidelity | None  # a model whose loss is no number cannot be measured


Row = dict[str, float]  # of metrics.csv, by column


class Record(TypedDict):
    preset: str
    recipe: dict[str, Any]  # the fields of a Recipe
    dataset: str  # a named set, or "custom"
    test_data: int | None  # a checksum: models that share it were measured on the same pictures
    history: list[Row]  # empty once finished: its timings would make equal runs' files differ
    test: Figures | None  # None until then
    verdict: Verdict | None


def new_record(preset: str = "", dataset: str = "custom", **recipe: Any) -> Record:
    return Record(
        preset=preset,
        recipe=recipe,
        dataset=dataset,
        test_data=None,
        history=[],
        test=None,
        verdict=None,
    )


def terms(figures: Figures) -> dict[str, float]:
    named: dict[str, Any] = {**figures}
    return {name: value for name, value in named.items() if name not in Figures.__annotations__}


def failed(verdict: Verdict) -> bool:
    return verdict["outcome"] in ("learned nothing", "diverged")
