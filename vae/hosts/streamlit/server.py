"""What the launcher adds to Streamlit: the live socket, a route for dropped data, a host check.

Nothing here imports torch at once, so the server starts while the browser loads Streamlit.
"""

import asyncio
import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import UploadFile
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from vae.errors import InputError
from vae.hosts.streamlit import access

MIDDLEWARE = [Middleware(access.Guard)]
warm = threading.Event()


def routes() -> list[BaseRoute]:
    prefix = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    return [
        WebSocketRoute(f"{prefix}/vae/live", live),
        Route(f"{prefix}/vae/dropped", keep_dropped, methods=["POST"]),
    ]


def page() -> None:
    warm.wait()
    from vae.hosts.streamlit import navigation

    navigation.show()


async def live(socket: WebSocket) -> None:
    while not warm.is_set():
        await asyncio.sleep(0.02)
    from vae.hosts.streamlit import live_socket

    await live_socket.serve(socket)


async def keep_dropped(request: Request) -> PlainTextResponse:
    """Takes some files that were dropped on the Train page, and replies with their folder."""
    if not access.is_trusted(request.client.host if request.client else "", request.headers):
        return PlainTextResponse("Only those who may train can send data.", 403)
    from vae.lab.pages.train import dropped

    async with request.form() as form:
        files = [(path, f.file) for path, f in form.multi_items() if isinstance(f, UploadFile)]
        name, is_new = request.query_params.get("name", ""), "new" in request.query_params
        try:
            return PlainTextResponse(
                (await asyncio.to_thread(dropped.keep, files, name, is_new)).as_posix()
            )
        except (InputError, OSError) as error:
            return PlainTextResponse(str(error), 400)


def warm_up() -> None:
    """Loads torch and the first model."""
    gc.disable()
    try:
        import cv2

        from vae.devices import tune_process
        from vae.lab import dispatch
        from vae.lab.session import Session

        # One image gains nothing from more threads, and visitors share the cores.
        tune_process(threads=1)
        cv2.setNumThreads(1)
        dispatch.page_data(Session(access.catalog(False)))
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
    from vae.hosts.streamlit import live_socket
    from vae.lab.pages.train import jobs

    say_where()
    try:
        await live_socket.answer_forever()
    finally:
        jobs.stop()


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    task = asyncio.create_task(answer_gestures())
    try:
        yield
    finally:
        task.cancel()
