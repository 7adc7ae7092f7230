import ast
import re

import pytest

from benchmarks.harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A part of the package may import only from its own layer and those before it.
LAYERS = [
    {"errors", "config", "files", "devices", "records", "report", "migrations"},
    {"pictures"},
    {"data"},
    {"models", "sheets"},
    {"checkpoint", "evaluation"},
    {"interface", "conditional", "sampling", "analysis"},
    {"training"},
    {"live"},
    {"own", "exporting"},
    {"notebook", "homework"},
    {"app", "showing", "cli", "commands", "__init__", "__main__"},
]


def layer(part):
    return next(i for i, names in enumerate(LAYERS) if part in names)


def test_imports_run_one_way():
    for path in (ROOT / "vae").rglob("*.py"):
        own = layer(path.relative_to(ROOT / "vae").parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "vae":
                parts = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert max(map(layer, parts)) <= own, f"{path} imports {node.module}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_docs_examples_run_and_their_links_lead_somewhere(page, seven, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seven.save("seven.jpg")
    text = page.read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists()
