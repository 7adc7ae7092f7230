"""The command line's flags."""

import argparse
from pathlib import Path
from typing import NoReturn, get_args

from vae.config import DEVICES, Binarization, LikelihoodName, ObjectiveName, Source
from vae.training.presets import PRESETS

MODEL = "a bundled name, a .safetensors file or a run folder"
NETWORK = "for a model that was trained with your own network: the same code"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\n")


def count(text: str) -> int:
    return 10_000_000 if text == "all" else int(text)


def add_train_flags(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag(
        "--dataset",
        help="mnist (default), fashion-mnist, mnist-sample (offline), a folder or zip of pictures, "
        "or a NumPy, CSV or idx file",
    )
    flag("--preset", choices=PRESETS, help="default: quick, or pictures for your own data")
    flag("--start-from", metavar="MODEL", help=f"train this model further: {MODEL}")
    flag("--out", type=Path, metavar="RUN", help="the run's folder (default: a new one in runs/)")
    flag("--name", help="the name of a new folder in runs/")
    flag(
        "--resume", type=Path, metavar="RUN", help="continue a run or sweep; it remembers its flags"
    )

    flag = parser.add_argument_group("data").add_argument
    flag("--data-dir", metavar="DIR", help="where MNIST is kept or downloaded to (default: data)")
    flag("--size", metavar="H[xW]", help="resize the pictures, up to 64 a side")
    flag("--binarize", choices=get_args(Binarization), help="how grey pixels become 0 or 1")
    flag("--shift", type=int, metavar="PIXELS", help="move training pictures by up to this much")
    flag("--warp", type=float, metavar="PIXELS", help="bend training pictures by about this much")
    flag("--corrupt", type=float, metavar="NOISE", help="learn to repair gaps, and this much noise")

    flag = parser.add_argument_group("model and loss").add_argument
    flag("--latents", type=int, nargs="+", metavar="N", help="code size; several make a sweep")
    flag("--likelihood", choices=get_args(LikelihoodName), help="p(x|z)")
    flag("--autoencoder", action="store_const", const=True, help="exact codes, and no KL")
    flag("--kind", help="of latent: gaussian, or exact, which is the same as --autoencoder")
    flag("--conditional", action="store_const", const=True, help="tell the decoder the class")
    flag("--network", metavar="FILE.py:NAME", help="your own function that builds the networks")
    objectives = ", ".join(get_args(ObjectiveName))
    flag("--objective", help=f"{objectives}, or your own FILE.py:NAME (default: elbo)")
    flag(
        "--beta",
        type=float,
        nargs="+",
        metavar="B",
        help="weight of the KL (1), or with tc of that term (4); several make a sweep",
    )
    flag("--free-bits", type=float, metavar="NATS", help="KL that each latent gets for nothing")
    flag("--draws", type=int, metavar="K", help="codes drawn for each picture (1; iwae, dreg: 5)")
    flag("--mmd-weight", type=float, metavar="W", help="with mmd (default: 1000)")
    flag("--kl-warmup", type=float, metavar="EPOCHS", help="phase the KL in this slowly")

    flag = parser.add_argument_group("training").add_argument
    flag("--epochs", type=int, metavar="N", help="passes over the data")
    flag("--steps", type=int, metavar="N", help="batches to train on, in place of --epochs")
    flag("--importance-epochs", type=int, metavar="N", help="add N epochs that favour likelihood")
    flag("--batch-size", type=int, metavar="N", help="pictures per step")
    flag("--learning-rate", "--lr", type=float, metavar="RATE", help="the optimiser's step size")
    flag("--seed", type=int, metavar="N", help="default: 0")
    flag("--device", choices=DEVICES, help="default: auto, which takes CUDA or else the CPU")
    flag("--threads", type=int, metavar="N", help="CPU threads (default: one for each core)")


def build_parser() -> Parser:
    parser = Parser(prog="vae", description="See, touch and train a variational autoencoder.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    command("app", "Open the app. Flags such as --server.port are passed on to Streamlit.")

    add_train_flags(command("train", "Train a model. Flags override the preset."))

    flag = command("evaluate", "Measure a model on the test split.").add_argument
    flag("model", help=MODEL)
    flag("--dataset", help="default: the one it was trained on")
    flag("--data-dir", metavar="DIR", help="where MNIST is kept or downloaded to")
    flag("--draws", type=int, default=5000, help="importance draws per image; 0 for the ELBO only")
    flag(
        "--images",
        type=count,
        metavar="N|all",
        help="importance-sample N random images (default: as many as take 40 seconds)",
    )
    flag("--binarize", choices=get_args(Binarization), help="default: as it was trained")
    flag("--seed", type=int, default=0)
    flag("--device", choices=DEVICES, default="auto")
    flag("--json", action="store_true", help="print JSON instead of a table")

    flag = command("reconstruct", "Write a sheet and a CSV of codes for pictures.").add_argument
    flag("files", nargs="+", type=Path, metavar="FILE", help="pictures, or folders of them")
    flag("--model", default="mnist", help=f"{MODEL} (default: mnist)")
    flag("--out", type=Path, metavar="DIR", help="a new folder (default: reconstructions)")
    flag("--no-clean", action="store_true", help="only resize; do not look for the ink")

    flag = command("sample", "Write a grid of new images.").add_argument
    flag("model", nargs="?", default="mnist", help=f"{MODEL} (default: mnist)")
    flag("--count", type=int, default=64)
    flag("--seed", type=int, default=0)
    flag("--temperature", type=float, default=1.0, help="below 1 is tidier, above 1 is wilder")
    flag("--source", choices=get_args(Source), default="fitted", help="normal is plain N(0, I)")
    flag("--label", help="only this class, such as 7")
    flag("--out", type=Path, metavar="PNG", help="a new file (default: samples.png)")

    flag = command("export", "Write the encoder and the decoder as ONNX files.").add_argument
    flag("model", help=MODEL)
    flag("--out", type=Path, metavar="DIR", help="a new folder (default: onnx)")

    for name in ("app", "evaluate", "reconstruct", "sample", "export"):
        commands.choices[name].add_argument("--network", metavar="FILE.py:NAME", help=NETWORK)
    return parser
