"""A class of 100 on loopback. The clients share the machine's cores with the server."""

import asyncio
import json
import random
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

import vae
from benchmarks import harness
from benchmarks.report import show, spread

CLIENTS = 100
SECONDS = 10
PAGES = ("", "explore", "interpolate", "sample", "compare")


def message(view: str, client: int, step: int, latents: int) -> str:
    """A slider's code carries the client's number, so a reply to someone else would show."""
    points = [v for i in range(60) for v in (300 + 4 * i + client, 200 + (i * i + step) % 600)]
    code = {"z": [client / 100] * latents, "moves": [[1, step % 200 / 100]]}
    state = {"strokes": [points]} if view == "draw" else code
    return json.dumps({"input": state, "views": [{"view": view, "model": "mnist"}]})


async def gesture(url: str, view: str, client: int, latents: int, seconds: float) -> list[float]:
    """Like the page: input at 60 Hz, one message in flight."""
    latencies: list[float] = []
    messages = [message(view, client, step, latents) for step in range(20)]
    async with connect(url, compression=None) as socket:
        end = time.perf_counter() + seconds
        while (started := time.perf_counter()) < end:
            await socket.send(messages[len(latencies) % len(messages)])
            [frame] = json.loads(await socket.recv())
            latencies.append(1000 * (time.perf_counter() - started))
            if "error" in frame or (view == "decode" and frame["z"][0] != client / 100):
                raise RuntimeError(f"Client {client} got {frame}")
            await asyncio.sleep(1 / 60 - latencies[-1] / 1000)
    return latencies


async def flood(url: str, latents: int) -> None:
    """Sends without pause and never reads."""
    socket, text = await connect(url, compression=None), message("decode", 0, 0, latents)
    try:
        for _ in range(200_000):
            await socket.send(text)
            await asyncio.sleep(0)
    finally:
        socket.transport.abort()


async def everyone(url: str, view: str, latents: int, seconds: float) -> list[list[float]]:
    return await asyncio.gather(*(gesture(url, view, i, latents, seconds) for i in range(CLIENTS)))


async def crowd(url: str, view: str, latents: int, rude: bool = False) -> None:
    flooder = asyncio.create_task(flood(url, latents) if rude else asyncio.sleep(0))
    results = await everyone(url, view, latents, SECONDS)
    flooder.cancel()
    with suppress(asyncio.CancelledError):
        await flooder
    name = f"{CLIENTS} {'pens' if view == 'draw' else 'sliders'}" + rude * ", and a flooding client"
    slowest = min(map(len, results)) / SECONDS
    show(name, f"at least {slowest:.1f} images/s each; {spread([t for r in results for t in r])}")


async def rerun(session: ClientConnection, page: str) -> None:
    """Runs a page in a real Streamlit session, as a browser's request would."""
    request = BackMsg()
    request.rerun_script.page_name = page
    await session.send(request.SerializeToString())
    while True:
        reply: Any = ForwardMsg.FromString(await session.recv(decode=False))
        if reply.delta.new_element.HasField("exception"):
            raise RuntimeError(reply.delta.new_element.exception.message)
        if reply.HasField("script_finished"):
            return


async def sessions(app: harness.Server, latents: int, minutes: int) -> None:
    """100 sessions move from page to page while ten pens draw."""
    address, megabytes = f"ws://127.0.0.1:{app.port}/_stcore/stream", []
    async with AsyncExitStack() as stack:
        opened = [
            await stack.enter_async_context(connect(address, max_size=None)) for _ in range(CLIENTS)
        ]
        for _ in range(minutes):
            pens = asyncio.gather(
                *(gesture(app.socket_url, "draw", i, latents, 5) for i in range(10))
            )
            end = time.monotonic() + 60
            for i, session in enumerate(opened):
                await rerun(session, random.choice(PAGES))
                await asyncio.sleep((end - time.monotonic()) / (CLIENTS - i))
            await pens
            megabytes.append(psutil.Process(app.process.pid).memory_info().rss // 10**6)
    show(f"server memory with {CLIENTS} sessions, MB each minute", " ".join(map(str, megabytes)))


def run(data_dir: Path) -> None:
    latents = vae.load("mnist").latents
    with tempfile.TemporaryDirectory() as folder, harness.serve(Path(folder)) as app:
        asyncio.run(gesture(app.socket_url, "decode", 0, latents, 2))
        asyncio.run(crowd(app.socket_url, "decode", latents))
        asyncio.run(crowd(app.socket_url, "decode", latents, rude=True))
        asyncio.run(crowd(app.socket_url, "draw", latents))


def run_memory(data_dir: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, harness.serve(Path(folder)) as app:
        asyncio.run(sessions(app, vae.load("mnist").latents, minutes=10))
