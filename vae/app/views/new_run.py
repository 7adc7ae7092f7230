"""The Train page's form. It only puts a command together."""

import os
from typing import Any, get_args

import streamlit as st

from vae.app import catalog, jobs
from vae.app.views.widgets import control, plain
from vae.config import MAX_LATENTS, MAX_SIDE, NAMED, ObjectiveName
from vae.errors import InputError
from vae.files import command_line
from vae.live.visitor import Visitor
from vae.training.plan import plan
from vae.training.presets import PRESETS

DATA = {
    "mnist-sample": "MNIST sample (bundled)",
    "fashion-mnist-sample": "Fashion sample (bundled)",
    "mnist": "MNIST (downloads once)",
    "fashion-mnist": "Fashion-MNIST (downloads once)",
    "own": "My own pictures",
}


def form(me: Visitor) -> None:
    def text(label: str, name: str, placeholder: str) -> str:
        value = me.control(f"train.{name}", "")
        return (
            st.text_input(label, placeholder=placeholder, **control(me, f"train.{name}", value))
            or ""
        )

    def choice(label: str, name: str, options: list[str], **more: Any) -> Any:
        value = me.control(f"train.{name}", None, options)
        return st.selectbox(label, options, None, **more, **control(me, f"train.{name}", value))

    def number(label: str, name: str, low: Any, high: Any, **more: Any) -> Any:
        value = me.number(f"train.{name}", -1, low, high)
        shown = control(me, f"train.{name}", None if value < 0 else type(low)(value))
        return st.number_input(label, low, high, None, placeholder="Auto", **more, **shown)

    kind = me.control("train.data", "mnist-sample", DATA)
    st.selectbox(
        "Data", list(DATA), format_func=DATA.__getitem__, **control(me, "train.data", kind)
    )
    data = (
        own_path(text("Folder of pictures, or a zip, NumPy or CSV file", "own", ""))
        if kind == "own"
        else kind
    )
    flags: dict[str, Any] = {"dataset": data}
    with st.container(horizontal=True):
        name = text("Name", "name", "Preset and time")
        flags["preset"] = choice("Preset", "preset", list(PRESETS), placeholder="Auto")
    with st.container(horizontal=True, wrap=False):
        flags["latents"] = number("Latents", "latents", 1, MAX_LATENTS)
        flags["beta"] = number("Beta", "beta", 0.0, 1000.0, step=0.5, format="%g")
        flags["epochs"] = number("Epochs", "epochs", 1, 10_000)
    with st.expander("More settings"):
        flags["objective"] = choice(
            "Objective", "objective", list(get_args(ObjectiveName)), placeholder="elbo"
        )
        flags["learning_rate"] = number(
            "Learning rate", "rate", 1e-7, 100.0, step=0.001, format="%g"
        )
        flags["size"] = number("Size, in pixels a side", "size", 4, MAX_SIDE)
        flags["kl_warmup"] = number(
            "KL warm-up, in epochs", "warmup", 0.0, 10_000.0, step=1.0, format="%g"
        )
        conditional = control(me, "train.conditional", me.control("train.conditional", False))
        flags["conditional"] = (
            st.checkbox("Conditional: tell the decoder the class", **conditional) or None
        )
        start = choice("Start from a model", "start", catalog.names(), placeholder="From nothing")
        flags["start_from"] = start and catalog.source(start)
    arguments = [
        f"--{flag.replace('_', '-')}" + ("" if value is True else f"={value}")
        for flag, value in flags.items()
        if value is not None
    ]
    if st.button("Start training", type="primary", disabled=jobs.is_busy() or not data):
        try:
            run, _ = plan(**flags, name=name)
            jobs.start(run, [*arguments, f"--out={run.folder}"])
        except InputError as error:
            st.error(plain(str(error)))
        else:
            me.set_controls({"train.shown": [catalog.run_name(run.folder)]})
            st.rerun()
    st.caption("The same in a terminal:")
    st.code(
        command_line("vae", "train", *arguments, *[f"--name={name}"] * bool(name)),
        None,
        wrap_lines=True,
    )


def own_path(text: str) -> str:
    """As a file manager copies it, in quotes. It is a path even if it is called mnist."""
    path = os.path.expanduser(text.strip().strip("\"'“”‘’"))  # noqa: PTH111 (pathlib fails on ~typo)
    return f"./{path}" if path in NAMED else path
