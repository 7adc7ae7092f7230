import json
import os
import shutil
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import psutil
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import vae
from tests.lab_tools import Visitor
from vae.hosts.streamlit import access, live_socket
from vae.lab import views, wire
from vae.lab.catalog import Catalog
from vae.lab.dispatch import VIEWS
from vae.lab.lessons.playground import training
from vae.storage import checkpoint


def decode(z, model="planar"):
    return json.dumps({"input": {"z": z}, "views": [{"view": "decode", "model": model}]})


def ask(socket, message):
    socket.send(message)
    return json.loads(socket.recv(30))[0]


def test_bad_requests_get_errors_and_the_socket_carries_on(server):
    bad = ["", "{", "[" * 100_000, b"\xff", " " * 2_000_000, decode([0]), decode([0, float("nan")])]
    bad += [decode([0, 1e300]), decode([0, 0], "../checkpoints/planar"), decode([0, 0], [])]
    with connect(server.socket_url) as socket:
        for message in bad:
            assert "error" in ask(socket, message)
            assert "image" in ask(socket, decode([0, 0]))


def test_each_of_many_clients_gets_its_own_reply_while_another_never_reads(server):
    def client(number):
        with connect(server.socket_url) as socket:
            return [ask(socket, decode([number, step]))["z"] for step in range(10)]

    with connect(server.socket_url, close_timeout=0) as deaf, ThreadPoolExecutor(20) as pool:
        for _ in range(500):
            deaf.send(decode([0, 0]))
        for number, codes in enumerate(pool.map(client, range(20))):
            assert codes == [[number, step] for step in range(10)]


def test_other_sites_and_unknown_hosts_are_refused(server):
    for origin in ("http://evil.example", "http://127.0.0.1:1", "null"):
        with pytest.raises(InvalidStatus):
            connect(server.socket_url, origin=origin)
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(server.url, headers={"Host": "evil.example"}))


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "headers",
    [{"host": "lab.example"}, {"host": "127.0.0.1:8501", "x-forwarded-host": "lab.example:8080"}],
)
def test_usual_proxy_headers_keep_the_origin_check(headers):
    assert access.is_same_origin(headers | {"origin": "https://lab.example:8080"})
    assert not access.is_same_origin(headers | {"origin": "https://evil.example:8080"})


@pytest.mark.parametrize(
    ("address", "headers", "local"),
    [
        (None, {"host": "localhost:8501"}, True),
        (None, {"host": "[::1]:8501"}, True),
        ("192.0.2.7", {"host": "localhost:8501"}, False),
        (None, {"host": "localhost:8501", "x-forwarded-for": "192.0.2.7"}, False),
        (None, {"host": "localhost"}, False),
        (None, {"host": "lab.example:8501"}, False),
    ],
)
def test_only_a_direct_local_browser_counts_as_local(address, headers, local):
    assert access.is_local(address, headers, 8501) == local


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["shape", "bytes"]), inner)
    ),
    max_leaves=8,
)
ZEROS = wire.packed(torch.zeros(1, 28, 28))
DRAWING = {
    "model": "small-beta-8",
    "strokes": [[0, 0, 1, 1]],
    "given": True,
    "image": ZEROS,
    "class": None,
}
# A request that each view answers, with every field that it reads.
GOOD = {
    "draw": DRAWING | {"draw": 1, "model": "mnist-conditional", "class": "3"},
    "reconstruct": DRAWING | {"given": False},
    "decode": {
        "model": "small-16",
        "z": [0] * 16,
        "moves": [["map", [0, 1]], ["Slant", 1], [2, 1]],
        "plane": True,
    },
    "blend": {
        "model": "planar",
        "t": 0.5,
        "codes": [[0, 1], [1, 0]],
        "first": ZEROS,
        "last": ZEROS,
        "path": "Spherical",
    },
    "sample": {
        "model": "planar",
        "count": 8,
        "seed": 0,
        "temperature": 1,
        "source": "fitted",
        "label": "7",
    },
    "why": DRAWING | {"random": 50},
    "pass": DRAWING | {"noise": [0, 0]},
    "costs": DRAWING | {"mean": [0, 0], "std-1": 1, "std-2": 1},
    "beta": DRAWING,
    "bound": DRAWING,
    "style": DRAWING | {"model": "mnist-conditional", "text": "1.5"},
    "repair": DRAWING | {"noise": 0.1, "rubbed": [[0, 0]]},
    "playground": {
        "model": "planar",
        "ticket": "",
        "beta": 1,
        "rate": 0.01,
        "place": [0, 0],
        "playing": False,
    },
}


def replies(*requests):
    texts = [json.dumps({"input": request, "views": [{}]}) for request in requests]
    messages = [live_socket.read_message(text, Catalog()) for text in texts]
    return [json.loads(reply)[0] for reply in live_socket.answer_messages(messages)]


@cache
def good(view):
    ticket = {"ticket": training.open_playground("")} if view == "playground" else {}
    return GOOD[view] | ticket | {"view": view}


def check_view(view, change):
    """The good request shows that the view's own code is reached."""
    usual, odd, neighbour = replies(
        good(view), good(view) | change, good("decode") | {"z": [1] * 16, "moves": []}
    )
    assert "error" not in usual and odd.get("error") != views.CRASHED and neighbour["z"] == [1] * 16
    assert "error" in odd or "None" not in str(odd)  # NaN would be written as null


@pytest.mark.parametrize("view", VIEWS)
@given(st.data(), JSON | st.sampled_from(["mnist", "autoencoder", "emoji", "mnist-conditional"]))
def test_any_value_gets_a_frame_or_a_refusal_and_spoils_no_neighbour(view, data, value):
    check_view(view, {data.draw(st.sampled_from([*good(view), "problem"])): value})


@pytest.mark.parametrize("view", VIEWS)
def test_no_model_crashes_a_view(view):
    for model in ("mnist", "autoencoder", "emoji", "mnist-conditional", "conv", "small-beta-64"):
        check_view(view, {"model": model, "given": False})


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("half", ["read", "compute"])
def test_a_crash_in_any_view_is_logged_and_fails_that_check(view, half, monkeypatch, caplog):
    monkeypatch.setitem(VIEWS, view, replace(VIEWS[view], **{half: lambda *_: 1 / 0}))
    assert replies(good(view)) == [{"error": views.CRASHED}] and "ZeroDivisionError" in caplog.text
    with pytest.raises(AssertionError):
        check_view(view, {})


def test_a_model_loads_once_and_again_when_its_file_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "runs" / "mine" / "model.safetensors").parent.mkdir(parents=True)
    shutil.copy(checkpoint.bundled()["planar"], path)
    assert Catalog().get("runs/mine") is Catalog().get("runs/mine")
    shutil.copy(checkpoint.bundled()["dense"], path)
    os.utime(path)
    assert Catalog().get("runs/mine").model.latents == 64


def test_a_class_name_that_is_no_valid_text_is_still_answered(tmp_path, monkeypatch):
    model = vae.load("small-16")
    model.domain.classes = tuple(f"{name}\udcff" for name in model.domain.classes)
    model.save(tmp_path / "checkpoints" / "odd.safetensors")
    monkeypatch.chdir(tmp_path)
    scene = json.dumps(Visitor("checkpoints/odd").see()["scene"], ensure_ascii=False).encode()
    assert rb"7\\udcff" in scene


def test_a_full_class_gets_each_pen_its_own_frame(server):
    def drawing(number):
        state = {"strokes": [[0, 0, 500, 9 * number, 300, 900]]}
        return json.dumps({"input": state, "views": [{"view": "draw", "model": "planar"}]})

    def pen(number):
        with connect(server.socket_url) as socket:
            return [ask(socket, drawing(number))["seen"] for _ in range(3)]

    alone = [
        live_socket.answer_messages([live_socket.read_message(drawing(number), Catalog())])[0]
        for number in range(100)
    ]
    with ThreadPoolExecutor(100) as pool:
        assert list(pool.map(pen, range(100))) == [3 * [json.loads(a)[0]["seen"]] for a in alone]


def test_a_question_mark_that_was_written_as_an_escape_is_mended(server):
    with urllib.request.urlopen(f"{server.url}/explore%3Fmodel=planar&z=1_1") as page:
        assert page.url == f"{server.url}/explore?model=planar&z=1_1"


def test_a_remote_visitor_cannot_send_data(server):
    headers = {"X-Forwarded-For": "192.0.2.7"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(
            urllib.request.Request(f"{server.url}/vae/dropped?new", b"", headers)
        )
    assert not (server.folder / "data").exists()
