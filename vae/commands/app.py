"""vae app"""

from argparse import Namespace

from streamlit.web import cli

from vae.config import HOME


def run(options: Namespace) -> int:
    cli.main(["run", str(HOME / "streamlit_app.py"), *options.flags], prog_name="streamlit")
    return 0
