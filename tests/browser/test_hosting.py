import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

import vae
from benchmarks.harness import ROOT, choose, drag, free_port, listening, serve, settle, visit
from tests.browser.conftest import unavailable
from tests.browser.gestures import ONE, SEVEN, changes, click, download, draw, eventually, upload

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off; client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {{ listen 127.0.0.1:{port} {tls}; {locations} }}
}}
"""


@contextmanager
def behind_nginx(folder, extra="", env=None, edit=lambda block: block, tls=""):
    """Serves the app with the location block that docs/hosting.md gives; yields its URL."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not nginx:
        unavailable("No nginx on PATH.")
    manual = (ROOT / "docs" / "hosting.md").read_text(encoding="utf-8")
    [documented] = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
    with serve(folder, "--server.baseUrlPath=lab", env=env) as app:
        port, locations = free_port(), edit(documented).replace("8501", str(app.port)) + extra
        (folder / "nginx.conf").write_text(NGINX.format(port=port, locations=locations, tls=tls))
        with listening([nginx, "-p", folder, "-c", "nginx.conf"], port, folder) as proxy:
            yield f"{proxy.url}/lab/"


@pytest.mark.parametrize("blocked", [False, True], ids=["live", "socket blocked"])
def test_the_whole_flow_under_a_prefix(open_page, seven, tmp_path, blocked):
    with behind_nginx(tmp_path, "location /lab/vae/live { return 403; }" * blocked) as url:
        page = open_page(url)

        def gesture(output, target, path):
            # With the socket the image must change before the hand lifts; without it, after.
            changes(page, output, lambda: drag(target, path, lift=blocked))
            page.mouse.up()
            settle(page)

        sweep = [(0.5, 0.5), (0.95, 0.5)]
        gesture("Reconstruction", page.get_by_label("Drawing canvas"), ONE)
        seven.save(tmp_path / "seven.png")
        upload(page, tmp_path / "seven.png")
        expect(page.get_by_text("Looks like 7")).to_be_visible()
        visit(page, "Explore")
        gesture("Decoded image", page.get_by_role("slider", name="Latent").first, sweep)
        gesture("Decoded image", page.get_by_label("Map of codes"), ONE)
        assert (
            download(page, page.get_by_role("button", name="CSV")).read_text().startswith("latent")
        )
        visit(page, "Interpolate")
        gesture("Through latent space", page.get_by_role("slider"), sweep)
        page.goto(f"{url}compare")
        gesture("Output of small-16", page.get_by_label("Drawing canvas"), SEVEN)
        visit(page, "Sample")
        page.get_by_label("Explore sample 1", exact=True).click()
        expect(page.get_by_label("Decoded image")).to_be_visible()
        page.goto(f"{url}learn?lesson=pass")
        gesture("Decoded image", page.get_by_label("Noise. Drag"), ONE)
        click(page, "^Playground")
        gesture("Decoded across the plane", page.get_by_role("slider", name="Recording"), sweep)
        expect(page.get_by_role("slider", name="Beta")).to_have_count(0)
        click(page, "Play$")
        expect(page.get_by_text("No live connection")).to_have_count(int(blocked))
        visit(page, "Train")
        expect(page.get_by_text("only for a browser on the machine")).to_be_visible()
        expect(page.get_by_role("button", name="Start training")).to_have_count(0)


def test_a_cloud_host_with_tls_a_frame_its_own_name_and_none_of_our_routes(open_page, tmp_path):
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -keyout key -out cert"
    subprocess.run(["openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True)
    extra = """
      ssl_certificate cert; ssl_certificate_key key;
      location /lab/vae/ { return 404; }
      location = / {
        default_type text/html;
        return 200 '<h1>Host</h1><iframe src="/lab/" style="width:1200px;height:620px"></iframe>';
      }"""
    named = "Host lab.streamlit.app; proxy_set_header Origin https://lab.streamlit.app"
    with behind_nginx(
        tmp_path, extra, edit=lambda b: b.replace("Host $http_host", named), tls="ssl"
    ) as url:
        page = open_page(
            url.replace("http:", "https:").removesuffix("lab/"),
            ignore_https_errors=True,
            framed=True,
        )
        app = page.frame_locator("iframe")
        expect(app.get_by_text("Looks like 3")).to_be_visible()
        drag(app.get_by_label("Drawing canvas"), SEVEN)
        expect(app.get_by_text("Looks like 7")).to_be_visible()
        expect(app.get_by_text("images update when you let go")).to_be_visible()


def test_a_remote_visitor_sees_a_run_only_while_it_is_published(open_page, tmp_path):
    vae.train("mnist-sample", epochs=1, out=tmp_path / "runs" / "private")
    request = json.dumps(
        {"input": {"z": [0] * 24}, "views": [{"view": "decode", "model": "runs/private"}]}
    )

    def answer(url, **options):
        with connect(f"{url}/vae/live".replace("http", "ws"), **options) as socket:
            socket.send(request)
            return json.loads(socket.recv())[0]

    with serve(tmp_path) as server:
        remote = {"X-Forwarded-For": "192.0.2.7"}
        assert "image" in answer(server.url)
        assert "no model called" in answer(server.url, additional_headers=remote)["error"]
        operator = open_page(f"{server.url}/train")
        operator.get_by_text("Publish to").click()
        eventually(operator, lambda: "image" in answer(server.url, additional_headers=remote))
    with behind_nginx(tmp_path) as url:
        page = open_page(f"{url}?model=runs/private")
        expect(page.get_by_text("24 numbers")).to_be_visible()
        (tmp_path / "runs" / "private" / "published").unlink()
        visit(page, "Explore")
        expect(page.get_by_text("no model called 'runs/private'")).to_be_visible()


def test_the_operator_can_open_training_to_visitors(open_page, tmp_path):
    with behind_nginx(tmp_path, env={"VAE_REMOTE_TRAINING": "1"}) as url:
        expect(
            open_page(f"{url}train").get_by_role("button", name="Start training")
        ).to_be_visible()


def test_the_page_and_its_drawing_outlive_a_server_restart(open_page, tmp_path):
    sockets = []
    with serve(tmp_path) as server:
        page = open_page(server.url)
        choose(page, "Model", "dense")
        draw(page, SEVEN[:3])
    drag(page.get_by_label("Drawing canvas"), SEVEN[2:])  # while the server is down
    page.on(
        "websocket", lambda socket: socket.on("framesent", lambda _: sockets.append(socket.url))
    )
    with serve(tmp_path, port=server.port):
        page.locator("[data-test-connection-state=CONNECTED]").wait_for(timeout=90_000)
        page.wait_for_timeout(3000)  # the live socket's longest pause between tries
        settle(page)
        expect(page.get_by_text("Looks like 7")).to_be_visible()
        assert page.evaluate("sessionStorage['vae-gestures']") == "[]"  # the server has them all
        page.get_by_text("Look closer").click()
        assert download(page, page.get_by_role("button", name="Code as CSV")).stat().st_size
        expect(page.get_by_text("64 numbers")).to_be_visible()
        changes(page, "Reconstruction", lambda: click(page, "Undo"))
        changes(page, "Reconstruction", lambda: draw(page, ONE, lift=False))
        assert server.socket_url in sockets


@pytest.mark.more
def test_the_wheel_runs_the_app_and_trains_outside_the_checkout(open_page, tmp_path):
    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    clutter = shutil.ignore_patterns(
        ".git", ".venv", "runs", "build", "*.egg-info", "*cache*", "raw", "node_modules"
    )
    shutil.copytree(ROOT, source, ignore=clutter)
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", *offline, source], cwd=tmp_path, check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "-t", site, wheel], check=True
    )
    work.mkdir()
    check = f"import vae.cli, vae.config as c; assert c.HOME.parents[1].samefile({str(site)!r})"
    command = [
        sys.executable,
        "-c",
        f"import sys; sys.path.insert(0, {str(site)!r}); {check}; vae.cli.main()",
    ]
    subprocess.run(
        [*command, "train", "--dataset=mnist-sample", "--epochs=1"], cwd=work, check=True
    )
    assert list(work.glob("runs/*/model.safetensors")) and list(site.glob("*/vae*"))
    with serve(work, command=[*command, "app"]) as server:
        page = open_page(server.url)
        draw(page, SEVEN, lift=False)
        expect(page.get_by_text("Looks like 7")).to_be_visible()
        expect(page.get_by_role("button", name="Deploy")).to_have_count(0)  # the config came along
