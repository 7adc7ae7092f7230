"""Who may connect, and who may train."""

import os
import socket
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatch
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import psutil
import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from vae.config import HOME

if TYPE_CHECKING:  # these load torch, which the server starts without
    from vae.lab.catalog import Catalog
    from vae.lab.loaded import LoadedModel

in_memory: list["LoadedModel"] = []  # from the script that called vae.show

LOOPBACK = ("localhost", "127.0.0.1", "::1")
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
HOSTS = ("*.streamlit.app", "*.hf.space", "*.app.github.dev")  # nobody can point these elsewhere
REFUSAL = "VAE Lab does not know this address. Its operator can add it to server.allowedHosts."


def split_host(authority: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(f"//{authority}")
        return parts.hostname or "", parts.port
    except ValueError:
        return "", None


def is_known_host(authority: str) -> bool:
    """A hostile site can point its own name at this machine, but cannot take one of these."""
    name, _ = split_host(authority)
    machine = socket.gethostname().lower()
    names = [
        "localhost",
        machine,
        f"{machine}.local",
        *HOSTS,
        *st.get_option("server.allowedHosts"),
    ]
    try:
        return bool(ip_address(name))
    except ValueError:
        return any(fnmatch(name, pattern.lower()) for pattern in names)


def is_same_origin(headers: Mapping[str, str]) -> bool:
    """Browsers send Origin whenever it matters. A client without one is not another site's page."""
    if "origin" not in headers:
        return True
    page, page_port = split_host(headers["origin"].partition("://")[2])
    name, port = split_host(headers.get("x-forwarded-host") or headers.get("host", ""))
    return page == name and port in (page_port, None)  # nginx's $host drops the port


class Guard:
    """Refuses unknown host names, and requests that another site's page makes."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            if not (is_known_host(headers.get("host", "")) and is_same_origin(headers)):
                refusal = (
                    PlainTextResponse(REFUSAL, 403) if scope["type"] == "http" else WebSocketClose()
                )
                return await refusal(scope, receive, send)
            if scope["type"] == "http" and "?" in scope["path"]:  # a chat program wrote it as %3F
                mended = quote(f"/{scope['path'].lstrip('/')}", "/?&=")
                return await RedirectResponse(mended)(scope, receive, send)
        await self.app(scope, receive, send)


def own_address() -> str | None:
    """From the user's own config.toml, which Streamlit ranks below the one beside the launcher."""
    if "STREAMLIT_SERVER_ADDRESS" in os.environ:
        return None
    for folder in (Path.cwd(), Path.home()):
        with suppress(OSError, KeyError, ValueError):
            text = (folder / ".streamlit" / "config.toml").read_text("utf-8-sig")
            if not folder.samefile(HOME):
                return str(tomllib.loads(text)["server"]["address"])
    return None


def network_urls() -> list[str]:
    """Where a class can reach the app, if it listens beyond loopback."""
    if st.get_option("server.address") not in ("0.0.0.0", "::"):
        return []
    cards = psutil.net_if_addrs().values()
    found = [a.address for card in cards for a in card if a.family == socket.AF_INET]
    port, prefix = st.get_option("server.port"), st.get_option("server.baseUrlPath").strip("/")
    return [f"http://{address}:{port}/{prefix}" for address in found if address not in LOOPBACK]


def is_local(remote_address: str | None, headers: Mapping[str, str], port: int) -> bool:
    """A proxy connects from loopback too, but adds headers or has an address of its own."""
    name, used_port = split_host(headers.get("host", ""))
    direct = name in LOOPBACK and (used_port or 80) == port
    return remote_address is None and direct and not any(h in headers for h in PROXY_HEADERS)


def is_trusted(remote_address: str | None, headers: Mapping[str, str]) -> bool:
    """Whether a connection may train, and so see every run."""
    address = None if remote_address in LOOPBACK else remote_address
    everyone = os.environ.get("VAE_REMOTE_TRAINING") == "1"
    return everyone or is_local(address, headers, st.get_option("server.port"))


def may_train() -> bool:
    return is_trusted(st.context.ip_address, st.context.headers)


def catalog(trusted: bool) -> "Catalog":
    from vae.lab.catalog import Catalog

    return Catalog(trusted, tuple(in_memory))
