import csv
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image


def test_evaluate_states_its_protocol_as_a_table_or_json(command):
    flags = ("evaluate", "dense", "--dataset=mnist-sample", "--draws=20", "--binarize=dynamic")
    figures = json.loads(command(*flags, "--images=50", "--json")[1])
    assert figures["nll"] < figures["negative_elbo"]
    assert figures["negative_elbo"] == pytest.approx(figures["reconstruction"] + figures["kl"])
    table = command(*flags, "--images=50")[1]
    assert f"{figures['nll']:.2f} ±" in table and "dynamically binarised" in table


def test_evaluate_finds_the_data_of_a_run_but_not_of_a_lone_checkpoint(command, shapes):
    command("train", "--dataset", shapes, "--steps=60", "--out=run")
    assert "5 images" in command("evaluate", "run", "--draws=3")[1]
    shutil.copy("run/model.safetensors", "shared.safetensors")
    assert "--dataset" in command("evaluate", "shared.safetensors")[2]


def test_sample_repeats_with_its_seed_and_overwrites_nothing(command):
    for _ in range(2):
        assert command("sample", "--count=9", "--label=7")[0] == 0
    assert Path("samples.png").read_bytes() == Path("samples-2.png").read_bytes()
    assert "already exists" in command("sample", "--out=samples.png")[2]


def test_reconstruct_carries_on_past_bad_files_and_tells(command, seven):
    Path("=scans").mkdir()
    seven.save("=scans/seven.png")
    Path("=scans/empty.png").touch()
    status, output, errors = command("reconstruct", "=scans", "missing.jpg")
    assert status == 1 and "1 of 3" in output
    assert "empty.png: The file is empty" in errors and "missing.jpg" in errors
    [row] = csv.DictReader(Path("reconstructions/codes.csv").read_text().splitlines())
    assert row["file"].startswith("'=scans") and row["looks_like"] == "7" and "z32" in row
    with Image.open(Path("reconstructions", row["sheet"])) as sheet:
        assert sheet.size == (168, 84)
    assert command("reconstruct", "=scans/seven.png")[0] == 0
