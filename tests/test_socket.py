import json
import os
import shutil
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import vae
from vae import checkpoint
from vae.app import access, catalog, live_socket
from vae.live import frames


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
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["control", "value", "bytes"]), inner)
    ),
    max_leaves=8,
)
GOOD = {"z": [0, 0], "strokes": [[0, 0, 1, 1]], "draw": 1}
GOOD |= {"noise": [0, 0], "step": 1, "rubbed": [0, 0], "text": "1", "frame": -1, "mean": None}


@given(
    st.sampled_from(list(frames.VIEWS)),
    st.sampled_from([*GOOD, "moves", "model", "view", "class", "std"]),
    JSON,
)
def test_any_value_gets_valid_json_back_and_spoils_no_neighbour(view, key, value):
    odd = json.dumps({"input": GOOD, "views": [{"view": view, "model": "planar", key: value}]})
    first, second = live_socket.answer_messages([odd, decode([1, 2])], [True, False])
    assert json.loads(first) and "could not answer" not in first
    # The socket would write NaN as null.
    json.dumps(frames.answer(live_socket.read_message(odd), catalog.get), allow_nan=False)
    assert json.loads(second)[0]["z"] == [1, 2]


def test_a_model_loads_once_and_again_when_its_file_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "runs" / "mine" / "model.safetensors").parent.mkdir(parents=True)
    shutil.copy(checkpoint.bundled()["planar"], path)
    assert catalog.get("runs/mine") is catalog.get("runs/mine")
    shutil.copy(checkpoint.bundled()["dense"], path)
    os.utime(path)
    assert catalog.get("runs/mine").model.latents == 64


def test_a_class_name_that_is_no_valid_text_is_still_answered(tmp_path, monkeypatch):
    model = vae.load("small-16")
    model.domain.classes = tuple(f"{name}\udcff" for name in model.domain.classes)
    model.save(tmp_path / "checkpoints" / "odd.safetensors")
    monkeypatch.chdir(tmp_path)
    message = json.dumps({"input": GOOD, "views": [{"view": "draw", "model": "checkpoints/odd"}]})
    [reply] = live_socket.answer_messages([message], [True])
    assert r"\udcff" in json.loads(reply.encode())[0]["readings"][0][1]


def test_a_full_class_gets_each_pen_its_own_frame(server):
    def drawing(number):
        state = {"strokes": [[0, 0, 500, 9 * number, 300, 900]]}
        return json.dumps({"input": state, "views": [{"view": "draw", "model": "planar"}]})

    def pen(number):
        with connect(server.socket_url) as socket:
            return [ask(socket, drawing(number))["seen"] for _ in range(3)]

    alone = [live_socket.answer_messages([drawing(number)], [True])[0] for number in range(100)]
    with ThreadPoolExecutor(100) as pool:
        assert list(pool.map(pen, range(100))) == [3 * [json.loads(a)[0]["seen"]] for a in alone]
