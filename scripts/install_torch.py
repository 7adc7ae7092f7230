"""Installs torch's CPU build where its default one would bring gigabytes of CUDA for nothing.

`make` runs this before it installs the rest, which brings the default build if this did not work.
TORCH_INDEX names another index of CPU builds or, if it is empty, turns this off.
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

INDEX = os.environ.get("TORCH_INDEX", "https://download.pytorch.org/whl/cpu")
PIP = (sys.executable, "-m", "pip")


def has_nvidia_driver() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/proc/driver/nvidia").exists()


def has_own_index() -> bool:
    """Whoever told pip where to look, in a file or a variable, wants no other place asked."""
    settings = subprocess.check_output([*PIP, "config", "list"], text=True).splitlines()
    return any(line.partition("=")[0].endswith((".index-url", ".no-index")) for line in settings)


def main() -> None:
    is_needed = sys.platform == "linux" and not find_spec("torch") and not has_nvidia_driver()
    if not INDEX or not is_needed or has_own_index():
        return
    requirements = Path(__file__).parents[1].joinpath("requirements.txt").read_text().split()
    wanted = [line for line in requirements if line.startswith("torch")]
    # What these two need comes from pip's usual index. With no retries, a dead index fails at once.
    options = ["--index-url", INDEX, "--no-deps", "--retries", "0", "--timeout", "5"]
    if subprocess.run([*PIP, "install", *options, *wanted], check=False).returncode:
        print(f"{INDEX} gave no CPU build of torch, so pip will install its default one.")


if __name__ == "__main__":
    main()
