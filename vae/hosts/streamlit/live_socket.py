"""The socket that carries a gesture's input to the model and its pixels back.

A message is {"input": {...}, "views": [{"view": ..., "model": ...}, ...]}, and its reply is a list
with a frame or an {"error": ...} for each view. The socket remembers nothing between messages.
"""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice

import orjson
from starlette.websockets import WebSocket, WebSocketDisconnect

from vae.errors import InputError
from vae.hosts.streamlit import access
from vae.lab import views
from vae.lab.catalog import Catalog
from vae.lab.dispatch import VIEWS
from vae.lab.views import CROWD, Request

MAX_MESSAGE = 400_000  # characters; the canvas stops at about 200,000
MAX_VIEWS = 4
# Few sizes, since torch compiles kernels for each new one.
BATCHES = (*range(1, CROWD), *range(CROWD, 49, CROWD))
PATIENCE = 2.5e-4  # seconds for each reply, so that its sender can join the next batch
WORKERS = 2  # one runs the networks while the other holds Python's interpreter lock
SLOW = [name for name, view in VIEWS.items() if view.slow]

Queue = asyncio.Queue[tuple[list[Request], asyncio.Future[str]]]
quick: Queue = asyncio.Queue()
slow: Queue = asyncio.Queue()  # it has a worker of its own, so that no pen waits behind it


async def serve(socket: WebSocket) -> None:
    """One message at a time, so a client that floods or never reads holds up only itself."""
    await socket.accept()
    address = socket.client.host if socket.client else ""
    catalog = access.catalog(access.is_trusted(address, socket.headers))
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            reply: asyncio.Future[str] = asyncio.get_running_loop().create_future()
            requests = read_message(message.get("text") or "", catalog)
            is_slow = any(isinstance(f, dict) and f.get("view") in SLOW for f, _ in requests)
            (slow if is_slow else quick).put_nowait((requests, reply))
            await socket.send_text(await reply)


async def answer_forever() -> None:
    await asyncio.gather(*map(work, [quick] * WORKERS + [slow]))


async def work(queue: Queue) -> None:
    """Answers whatever is waiting as one batch. It pauses only after a crowd."""
    with ThreadPoolExecutor(1, "live") as thread:
        while True:
            batch = [await queue.get()]
            size = max(size for size in BATCHES if size <= 1 + queue.qsize())
            batch += [queue.get_nowait() for _ in range(size - 1)]
            messages, replies = zip(*batch, strict=True)
            answers = await asyncio.wrap_future(thread.submit(answer_messages, messages))
            for reply, answer in zip(replies, answers, strict=True):
                if not reply.cancelled():
                    reply.set_result(answer)
            if len(batch) >= CROWD:
                await regroup(queue, len(batch))


async def regroup(queue: Queue, count: int) -> None:
    """Waits for as many messages as were just answered, since a small batch costs more for each."""
    deadline = time.monotonic() + PATIENCE * count
    while queue.qsize() < count and time.monotonic() < deadline:
        await asyncio.sleep(1e-3)


def answer_messages(messages: Sequence[list[Request]]) -> list[str]:
    frames = iter(views.answer(list(chain(*messages)), VIEWS))
    return [orjson.dumps([*islice(frames, len(requests))]).decode() for requests in messages]


def read_message(text: str, catalog: Catalog) -> list[Request]:
    problem = f"The message is too large: the limit is {MAX_MESSAGE:,} characters."
    if len(text) <= MAX_MESSAGE:
        problem = f"A message is JSON with an input and 1 to {MAX_VIEWS} views."
        with suppress(ValueError, TypeError, KeyError):
            message = orjson.loads(text)
            if 1 <= len(message["views"]) <= MAX_VIEWS:
                return [({**message["input"], **view}, catalog) for view in message["views"]]
    return [(InputError(problem), catalog)]
