"""Where the arithmetic runs."""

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


def tune_cpu(threads: int | None = None) -> None:
    """Settings for long arithmetic. They last for the whole process."""
    torch.set_flush_denormal(True)  # tiny Adam moments would otherwise slow a CPU many times over
    torch.set_num_threads(threads or torch.get_num_threads())
    # Once it has seen a large block freed, glibc stops handing memory back after every step.
    torch.empty(30 << 20, dtype=torch.uint8)


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """All chance inside follows from the seed, dropout too. The caller's own is left as it was."""
    accelerators = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(accelerators, device_type=device.type if accelerators else "cuda"):
        (torch.manual_seed if accelerators else torch.default_generator.manual_seed)(seed)
        yield


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native; where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
