"""What the launcher adds to Streamlit: the live socket and a host check."""

import asyncio
import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, WebSocketRoute

from vae.app import access, jobs, live_socket

MIDDLEWARE = [Middleware(access.Guard)]

warm = threading.Event()


def routes() -> list[BaseRoute]:
    prefix = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    return [WebSocketRoute(f"{prefix}/vae/live", live_socket.serve)]


def page() -> None:
    warm.wait()
    from vae.app import navigation

    navigation.show()


def warm_up() -> None:
    """Loads torch and the first model. Nothing imports torch earlier, so the server can start at
    once and the browser can load Streamlit meanwhile."""
    gc.disable()
    try:
        import cv2

        from vae.app import catalog
        from vae.devices import tune_cpu
        from vae.live import frames

        # One image gains nothing from more threads, and visitors share the cores.
        tune_cpu(threads=1)
        cv2.setNumThreads(1)
        frames.answer([{"view": "draw", "model": "mnist", "strokes": [[0, 0, 1, 1]]}], catalog.get)
        # Streamlit collects garbage after each run; sweeping torch's objects would stall every pen.
        gc.freeze()
    finally:
        gc.enable()
        warm.set()


def say_where() -> None:
    for url in access.network_urls():
        print(f"  For the class: {url}")
    # `streamlit run` has opened its port before any code of ours runs.
    if (wanted := access.own_address()) and wanted != st.get_option("server.address"):
        print(f"  Not on {wanted}, the address in your config.toml. For that, run plain `vae app`.")


async def answer_gestures() -> None:
    await asyncio.to_thread(warm_up)
    say_where()
    queues = [live_socket.waiting] * live_socket.WORKERS + [live_socket.training]
    await asyncio.gather(*map(live_socket.work, queues))


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    task = asyncio.create_task(answer_gestures())
    try:
        yield
    finally:
        task.cancel()
        jobs.stop()
