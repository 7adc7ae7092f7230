"""Train: starts the command-line trainer, and shows what the run folders hold."""

from vae.lab.pages.train import form, runs
from vae.lab.panel import Panel, Scene

SENTENCE = "Train a model of your own, watch it learn, then use it on any page."
CLOSED = (
    "Training is only for a browser on the machine that runs this app. Run VAE Lab on your own "
    "computer, or ask its operator to set VAE_REMOTE_TRAINING=1."
)


def page(panel: Panel) -> Scene:
    panel.heading = "Train", SENTENCE
    if not panel.session.catalog.trusted:
        return lambda: {"closed": CLOSED}
    command, shown = form.declare(panel), runs.declare(panel)
    return lambda: command | shown()
