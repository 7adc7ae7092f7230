"""Where the arithmetic runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from vae.errors import InputError

CPU = torch.device("cpu")
BATCH = 256  # larger inputs go through a model in parts, which bounds memory


def choose_device(name: str = "auto") -> torch.device:
    # `auto` takes the first. MPS comes after the CPU, which is known to work and fast enough.
    present = {
        "cuda": torch.cuda.is_available(),
        "cpu": True,
        "mps": torch.backends.mps.is_available(),
    }
    if name == "auto":
        name = next(kind for kind in present if present[kind])
    if not present[name]:
        raise InputError(f"This machine has no {name} device that torch can use. Try --device cpu.")
    return torch.device(name)


def tune_process(threads: int | None = None) -> None:
    """Settings that last, so only for a process that is our own: a command or the server."""
    torch.set_flush_denormal(True)  # before torch starts its threads, so that they inherit it
    torch.set_num_threads(threads or torch.get_num_threads())
    # Once it has seen a large block freed, glibc stops handing memory back after every step.
    torch.empty(30 << 20, dtype=torch.uint8)


@contextmanager
def tuned(threads: int | None = None) -> Iterator[None]:
    """The same settings for one block. The caller's arithmetic is left as it was."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    torch.ones(1 << 20).sum()  # starts torch's threads now, or they would flush for good
    try:
        with denormals_flushed():
            tune_process(threads)
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Adam's moments decay into denormal numbers, which slow some CPUs many times over."""
    flushed = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushed)


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """All randomness inside follows from the seed, dropout too. The caller's is left alone."""
    accelerators = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(accelerators, device_type=device.type if accelerators else "cuda"):
        (torch.manual_seed if accelerators else torch.default_generator.manual_seed)(seed)
        yield


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native; where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
