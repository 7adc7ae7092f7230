"""vae app"""

import os
import tomllib
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from streamlit.web import cli

from vae.config import HOME


def run(options: Namespace) -> int:
    flags = [*own_address(), *options.flags]
    cli.main(["run", str(HOME / "streamlit_app.py"), *flags], prog_name="streamlit")
    return 0


def own_address() -> list[str]:
    """Streamlit ranks the config beside the launcher above the user's own, so pass theirs on."""
    for folder in () if "STREAMLIT_SERVER_ADDRESS" in os.environ else (Path.cwd(), Path.home()):
        with suppress(OSError, KeyError, ValueError):
            config = tomllib.loads((folder / ".streamlit" / "config.toml").read_text("utf-8-sig"))
            return [f"--server.address={config['server']['address']}"]
    return []
