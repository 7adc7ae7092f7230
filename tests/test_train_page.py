"""The Train page, as far as it needs no browser."""

import io
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import vae
from tests.lab_tools import Visitor
from vae.lab.catalog import Catalog
from vae.lab.pages.train import dropped, jobs


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    vae.train("mnist-sample", epochs=1, out=(run := tmp_path_factory.mktemp("page") / "run"))
    return run


@pytest.fixture
def visitor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jobs, "current", None)
    yield Visitor(page="train")
    jobs.stop()


@pytest.mark.parametrize(
    ("field", "text", "message"),
    [
        ("latents", "5000", "latents must be"),
        ("beta", "0,5", "Beta takes a number"),
        ("epochs", "1 2", "Epochs takes a whole number"),
        ("epochs", "0", "Epochs must be"),
        ("learning_rate", "nan", "Learning rate must be"),
    ],
)
def test_a_field_that_is_wrong_is_named_and_starts_nothing(visitor, field, text, message):
    assert message in visitor.do(field, text).see()["scene"]["problem"]
    assert (
        message in visitor.do("start").session.notices[0]
        and not jobs.current
        and not Path("runs").exists()
    )


def test_several_values_make_a_sweep(visitor):
    assert visitor.do("beta", "0.5, 1 2").see()["scene"]["command"].endswith("--beta 0.5 1.0 2.0")


@pytest.mark.parametrize(
    "name", ["verdict.json", "latents.npz", "metrics.csv", "run.json", "data.txt"]
)
@pytest.mark.parametrize("keep", [0, 40])
def test_a_damaged_file_spoils_nothing_else(visitor, finished, name, keep):
    path = shutil.copytree(finished, Path("runs/a")) / name
    path.write_bytes(path.read_bytes()[:keep])
    run = visitor.see()["scene"]["run"]
    assert run["text"].startswith("Finished") and run["sheet"]


def test_a_run_that_was_deleted_is_not_passed_off_as_another(visitor, finished):
    for name in "ab":
        shutil.copytree(finished, f"runs/{name}")
    visitor.do("shown", ["runs/a"])
    shutil.rmtree("runs/a")
    scene = visitor.see()["scene"]
    assert scene["gone"] == ["runs/a"] and scene["run"] is None


def test_compare_is_offered_only_for_as_many_runs_as_it_shows(visitor, finished):
    names = [shutil.copytree(finished, f"runs/{name}") for name in "abcde"]
    assert visitor.do("shown", names).do("compare").session.page == "train"
    cards = visitor.do("shown", names[1:]).do("compare").see()["scene"]["cards"]
    assert [card["name"] for card in cards] == names[1:]


def test_the_table_tells_runs_apart_by_rate_and_start_and_the_film_has_a_key(visitor):
    vae.train("mnist-sample", start_from="small-16", lr=0.002, steps=10, name="a")
    scene = visitor.see()["scene"]
    assert scene["rows"][0]["cells"]["Settings"].endswith("rate 0.002, from small-16")
    assert [entry["name"] for entry in scene["run"]["film"]["map"]["classes"]] == list("0123456789")


def test_those_who_may_not_train_have_no_controls_and_see_no_run(visitor, finished):
    shutil.copytree(finished, "runs/private")
    visitor = Visitor(page="train", catalog=Catalog(trusted=False)).do("start").do("publish", True)
    assert not jobs.current and "private" not in str(visitor.see()) + str(
        visitor.open("compare").see()
    )


@pytest.mark.parametrize("path", ["../out.png", "/tmp/out.png", "a/../../out.png", "", "a//b"])
def test_a_dropped_file_cannot_leave_its_folder(visitor, path):
    with pytest.raises(vae.InputError, match="inside a folder"):
        dropped.keep([(path, io.BytesIO(b"x"))], "..", is_new=True)
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_a_trainer_ends_with_its_server_even_if_that_is_killed(visitor):
    server = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"])
    flags = ["train", "--dataset=mnist-sample", "--epochs=5000", "--out=run"]
    trainer = psutil.Popen([sys.executable, "-c", jobs.TRAINER, str(server.pid), *flags])
    try:
        while not Path("run/run.json").exists():
            assert trainer.poll() is None
            time.sleep(0.05)
        server.kill(), server.wait()
        assert trainer.wait(30) == 1
    finally:
        server.kill(), trainer.poll() is None and trainer.kill()
