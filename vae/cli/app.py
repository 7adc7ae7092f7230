"""vae app"""

from argparse import Namespace

from streamlit.web import cli

from vae.config import HOME
from vae.hosts.streamlit.access import own_address


def run(options: Namespace) -> int:
    flags = [f"--server.address={address}"] if (address := own_address()) else []
    cli.main(["run", str(HOME / "streamlit_app.py"), *flags, *options.flags], prog_name="streamlit")
    return 0
