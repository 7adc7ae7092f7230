"""Reads the pictures that were found into bytes of one size, on one scale and one backdrop."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
from tqdm import tqdm

from vae.config import MAX_SIDE, Domain
from vae.data.found import Found, Size, own_size, require_memory
from vae.data.splits import content_key
from vae.errors import InputError
from vae.pictures import shades
from vae.pictures.reading import WORKING_SIDE, fit
from vae.text import some

SAMPLE = 50


class Facts(NamedTuple):
    """What one picture says about the set."""

    key: int
    shape: tuple[int, ...]  # (H, W, C)
    low: float
    brightness: shades.Brightness
    whitish: bool | None  # None if it is opaque


@dataclass
class Wanted:
    """What the caller has settled. The pictures decide the rest."""

    size: Size | None = None
    channels: int | None = None
    like: Domain | None = None


@dataclass
class Surveyed:
    images: np.ndarray  # (N, C, H, W) bytes, one for each item found
    rows: np.ndarray  # of those that could be read
    facts: list[Facts]  # for each of those
    domain: Domain


def read_all(found: Found, wanted: Wanted) -> Surveyed:
    """A sample suggests the domain. If the whole set then disagrees, it is read a second time."""
    sample = Found(found.items[:: max(1, len(found.items) // SAMPLE)])
    facts = read_as(sample, Domain((1, 1, 1), white=255), threads=False).facts
    threads = any(math.prod(fact.shape[:2]) > MAX_SIDE**2 for fact in facts)
    surveyed = read_as(found, choose_domain(facts, wanted), threads)
    if (domain := choose_domain(surveyed.facts, wanted)) != surveyed.domain:
        del surveyed
        surveyed = read_as(found, domain, threads)
    if facts := surveyed.facts:
        shades.require_shades(
            min(fact.low for fact in facts), max(fact.brightness.peak for fact in facts)
        )
    return surveyed


def read_as(found: Found, domain: Domain, threads: bool) -> Surveyed:
    count = len(found.items)
    require_memory(count * math.prod(domain.shape))
    images = np.empty((count, *domain.shape), np.uint8)

    def read(row: int) -> Facts | None:
        item = found.items[row]
        try:
            values = item.read()
        except InputError as error:
            if item.file is None:
                raise
            found.skipped[item.file] = type(error)(*error.args)  # a traceback would hold pixels
            return None
        facts = facts_of(values)
        white = shades.white_in_set(facts.brightness, domain.white or 255)
        pixels = shades.opaque_bytes(values, white, domain.backdrop)
        images[row] = fit(pixels, domain.shape[0], domain.shape[1:])
        return facts

    # Threads help only when decoding outweighs Python, and a torch Dataset may not be safe in them.
    work = in_threads(read, count) if threads and found.items[0].file else map(read, range(count))
    results = list(tqdm(work, "Reading", count, False, unit=" pictures", delay=1, disable=None))
    rows = np.flatnonzero([facts is not None for facts in results])
    return Surveyed(images, rows, [facts for facts in results if facts], domain)


def in_threads(read: Callable[[int], Facts | None], count: int) -> Iterator[Facts | None]:
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        batches = (range(start, min(count, start + 256)) for start in range(0, count, 256))
        yield from chain.from_iterable(pool.map(read, batch) for batch in batches)


def facts_of(values: np.ndarray) -> Facts:
    brightness = shades.brightness(values)
    low, peak = float(values.min()), brightness.peak
    if not -1e30 < low <= peak < 1e30:
        shades.require_shades(low, peak)
    whitish = None
    if shades.has_alpha(values):
        whitish = shades.is_whitish(shades.scaled(values, shades.usual_white(peak)))
    return Facts(content_key(values, peak), values.shape, low, brightness, whitish)


def choose_domain(facts: list[Facts], wanted: Wanted) -> Domain:
    height, width = wanted.size or own_size({(fact.shape[0], fact.shape[1]) for fact in facts})
    channels = wanted.channels or (3 if any(fact.shape[2] > 2 for fact in facts) else 1)
    white, backdrop = choose_white(facts, wanted.like), choose_backdrop(facts, wanted.like)
    return Domain((channels, height, width), white=white, backdrop=backdrop)


def choose_white(facts: list[Facts], like: Domain | None) -> float:
    pictures = [fact.brightness for fact in facts]
    deep = [picture for picture in pictures if not picture.is_bytes]
    peak = max((picture.peak for picture in deep or pictures), default=0) or 255
    bulk = max((picture.bulk for picture in deep or pictures), default=0) or peak
    strays = sum(picture.peak > shades.OVERSHOOT * shades.white_of_set(bulk) for picture in deep)
    if 0 < strays <= max(1, len(deep) // 100):  # a few hot pixels must not darken all the rest
        peak = bulk
    whole = shades.Brightness(peak, peak, not deep)
    if like and like.white and shades.white_for(whole, like.white) == like.white:
        return like.white
    return shades.white_of_set(peak)


def choose_backdrop(facts: list[Facts], like: Domain | None) -> Literal["white", "black"] | None:
    votes = Counter(fact.whitish for fact in facts)
    if like and like.backdrop:
        return like.backdrop
    if not votes[True] + votes[False]:
        return None
    return "black" if votes[True] > votes[False] else "white"


def describe(facts: list[Facts], domain: Domain) -> list[str]:
    channels, height, width = domain.shape
    sizes = Counter(  # a large file was reduced as it was opened
        f"{WORKING_SIDE} or longer" if max(h, w) == WORKING_SIDE else f"{h}x{w}"
        for h, w, _ in (fact.shape for fact in facts)
    )
    stored = some((size for size, _ in sizes.most_common()), 3)
    low, peak = min(fact.low for fact in facts), max(fact.brightness.peak for fact in facts)
    backdrop = f" Transparency is filled with {domain.backdrop}." if domain.backdrop else ""
    return [
        f"Size: {stored}, used as {height}x{width} in {'grey' if channels == 1 else 'colour'}.",
        f"Values: {low:g} to {peak:g}, with {domain.white:g} as white.{backdrop}",
    ]
