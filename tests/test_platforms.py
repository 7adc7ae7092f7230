"""What can be tried of other systems from any one."""

import io
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import psutil
import pytest
import torch

import vae
from vae.cli import app
from vae.config import HOME
from vae.devices import choose_device
from vae.errors import InputError
from vae.hosts.streamlit import access, server
from vae.pictures import reading
from vae.storage import checkpoint, files


def test_a_mac_trains_on_its_cpu_unless_asked(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (choose_device().type, choose_device("mps").type) == ("cpu", "mps")


def test_commands_are_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert files.command_line("vae", r"C:\My runs\a") == r'vae "C:\My runs\a"'


@pytest.mark.skipif(sys.platform != "linux", reason="lists mapped files")
def test_a_checkpoint_is_not_left_mapped_so_windows_can_replace_it(tmp_path):
    vae.load("small-16").save(path := tmp_path / "state.safetensors")
    saved = checkpoint.read(path)
    assert saved.tensors and str(path) not in {part.path for part in psutil.Process().memory_maps()}


def test_metrics_that_are_open_in_excel_do_not_end_the_run(command, monkeypatch):
    replace = Path.replace

    def locked(draft, target):
        if target.name == "metrics.csv":
            raise PermissionError("in use")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert command("train", "--dataset=mnist-sample", "--epochs=1")[0] == 0


def test_a_chinese_name_does_not_crash_a_western_console(command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert command("sample", "--out=数字.png")[0] == 0
    console.flush()
    assert console.buffer.getvalue().startswith(b"Saved \\u6570")


@pytest.mark.parametrize("in_checkout", [False, True])
def test_the_users_own_address_outranks_the_bundled_one(in_checkout, tmp_path, monkeypatch):
    launches = []
    monkeypatch.setattr(app.cli, "main", lambda words, prog_name: launches.append(words[2:]))
    monkeypatch.chdir(HOME if in_checkout else tmp_path)
    monkeypatch.setattr(Path, "home", lambda: tmp_path if in_checkout else tmp_path / "home")
    app.run(Namespace(flags=[]))
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text('[server]\naddress = "::1"')
    app.run(Namespace(flags=[]))
    assert launches == [[], ["--server.address=::1"]]


def test_streamlit_run_says_that_it_passed_over_the_users_address(tmp_path, monkeypatch, capsys):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text('[server]\naddress = "192.0.2.7"')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(access, "network_urls", list)
    monkeypatch.setattr(server.st, "get_option", {"server.address": "127.0.0.1"}.get)  # as bundled
    server.say_where()
    assert "Not on 192.0.2.7" in capsys.readouterr().out


def test_a_lack_of_memory_is_not_blamed_on_the_picture(seven, monkeypatch):
    monkeypatch.setattr(reading, "normalise", lambda image: bytearray(2**62))
    with pytest.raises(InputError, match="more memory than is free"):
        reading.open_picture(seven)


def test_loading_a_model_loads_no_gpl_codec():
    script = "import sys, vae; vae.load('mnist'); print('pillow_heif' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
