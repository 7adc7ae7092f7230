"""The command line. Each command is a module with `run(options)`, which returns the exit status.

A command is imported only once it is chosen, so that help is quick.
"""

import argparse
import gc
import io
import sys
from importlib import import_module
from typing import NoReturn

from vae.cli.flags import Parser, build_parser
from vae.errors import InputError
from vae.interop import naming


def main(arguments: list[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the console cannot show
    try:
        if arguments[:1] == ["app"]:
            ours = Parser(add_help=False, allow_abbrev=False)
            ours.add_argument("--network")
            options, flags = ours.parse_known_args(arguments[1:])
            options.command, options.flags = "app", flags
        else:
            options = build_parser().parse_args(arguments)
        if options.command != "app":  # the server lives long, and looks after its own garbage
            gc.set_threshold(200_000)  # or importing torch and Matplotlib sets off many long sweeps
        with naming.supplied(vars(options)) as names:
            options = argparse.Namespace(**vars(options) | names)
            status = import_module(f"vae.cli.{options.command}").run(options)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = 130
    gc.freeze()  # spares the exit a sweep through all of torch's objects
    sys.exit(status)
