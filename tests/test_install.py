"""What `make` does before it installs, against a local stand-in for torch's index of CPU builds."""

import os
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.harness import ROOT, free_port
from scripts import install_torch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, torch has no CUDA")


@pytest.fixture
def index(tmp_path):
    for name in ("torch", "torchvision"):
        (folder := tmp_path / "index" / name).mkdir(parents=True)
        with zipfile.ZipFile(folder / f"{name}-9.0+cpu-py3-none-any.whl", "w") as wheel:
            about = f"{name}-9.0+cpu.dist-info"
            wheel.writestr(
                f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 9.0+cpu"
            )
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr(f"{about}/RECORD", "")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Runs the script as on a Linux laptop, with a pip that installs into a folder."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    settings = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in (settings | {"PIP_TARGET": str(tmp_path / "site")}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(install_torch, "find_spec", lambda name: None)

    def run(index, driver=False):
        monkeypatch.setattr(install_torch, "INDEX", index)
        monkeypatch.setattr(install_torch, "has_nvidia_driver", lambda: driver)
        install_torch.main()
        return sorted(path.stem for path in tmp_path.glob("site/*.dist-info"))

    return run


def test_only_a_machine_without_a_driver_gets_the_cpu_build(index, installed):
    assert installed(index, driver=True) == []
    assert installed(index) == ["torch-9.0+cpu", "torchvision-9.0+cpu"]


def test_a_configured_index_is_the_only_one_asked(index, installed, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{index}/company")
    assert installed(index) == []


def test_a_dead_index_is_given_up_without_retries(installed, capfd):
    assert installed(f"http://127.0.0.1:{free_port()}") == []
    output, errors = capfd.readouterr()
    assert "default one" in output and "Retrying" not in errors


def test_make_asks_for_the_cpu_build_before_it_installs_the_rest():
    plan = subprocess.check_output(
        ["make", "--dry-run", "--always-make", "run"], cwd=ROOT, text=True
    )
    assert plan.index("install_torch.py") < plan.index("pip install -e .") < plan.index("streamlit")
