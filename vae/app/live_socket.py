"""The socket that carries a gesture's input to the model and its pixels back.

A message is {"input": {...}, "views": [{"view": ..., "model": ...}, ...]}, and its reply is a list
with a frame or an {"error": ...} for each view. The socket remembers nothing between messages.
"""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import orjson
from starlette.websockets import WebSocket, WebSocketDisconnect

from vae.app import access
from vae.config import CROWD
from vae.errors import InputError

MAX_MESSAGE = 400_000  # characters; the canvas stops at about 200,000
MAX_VIEWS = 4
# Few sizes, since torch compiles kernels for each new one.
BATCHES = (*range(1, CROWD), *range(CROWD, 49, CROWD))
PATIENCE = 2.5e-4  # seconds for each reply, so that its sender can join the next batch
WORKERS = 2  # one runs the networks while the other holds Python's interpreter lock

Queue = asyncio.Queue[tuple[str, bool, asyncio.Future[str]]]
waiting: Queue = asyncio.Queue()
training: Queue = asyncio.Queue()  # playgrounds share one worker, so no pen waits behind them


async def serve(socket: WebSocket) -> None:
    """One message at a time, so a client that floods or never reads holds up only itself."""
    await socket.accept()
    trusted = access.is_trusted(socket.client.host if socket.client else "", socket.headers)
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            reply: asyncio.Future[str] = asyncio.get_running_loop().create_future()
            text = message.get("text") or ""
            (training if '"ticket"' in text else waiting).put_nowait((text, trusted, reply))
            await socket.send_text(await reply)


async def work(queue: Queue) -> None:
    """Answers whatever is waiting as one batch. It pauses only after a crowd."""
    with ThreadPoolExecutor(1, "live") as thread:
        while True:
            batch = [await queue.get()]
            size = max(size for size in BATCHES if size <= 1 + queue.qsize())
            batch += [queue.get_nowait() for _ in range(size - 1)]
            texts, trust, replies = zip(*batch, strict=True)
            answers = await asyncio.wrap_future(thread.submit(answer_messages, texts, trust))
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


def answer_messages(texts: Sequence[str], trust: Sequence[bool]) -> list[str]:
    # Here, so that the server starts before torch has loaded.
    from vae.app import catalog
    from vae.live import frames

    messages = [read_message(text) for text in texts]
    # A model's name and the asker's standing travel together, so that `find` can weigh both.
    for requests, trusted in zip(messages, trust, strict=True):
        for request in requests:
            if isinstance(request, dict):
                request["model"] = (request.get("model"), trusted)
    find = cache(lambda asked: catalog.get(*asked))  # once for the batch
    together = [request for requests in messages for request in requests]
    replies = iter(frames.answer(together, find))
    return [orjson.dumps([*islice(replies, len(requests))]).decode() for requests in messages]


def read_message(text: str) -> list[dict[str, Any] | InputError]:
    if len(text) > MAX_MESSAGE:
        return [InputError(f"The message is too large: the limit is {MAX_MESSAGE:,} characters.")]
    with suppress(ValueError, TypeError, KeyError):
        message = orjson.loads(text)
        if 1 <= len(message["views"]) <= MAX_VIEWS:
            return [{**message["input"], **view} for view in message["views"]]
    return [InputError(f"A message is JSON with an input and 1 to {MAX_VIEWS} views.")]
