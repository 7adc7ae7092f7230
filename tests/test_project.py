import ast
import re
import tomllib
from graphlib import TopologicalSorter

import pytest

from benchmarks.harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A part of the package may import only from its own layer and those before it.
LAYERS = [
    {"errors", "text", "config", "devices"},
    {"pictures"},
    {"models", "sheets"},
    {"storage"},
    {"data"},
    {"analysis"},
    {"interface"},
    {"evaluation"},
    {"training"},
    {"interop", "exporting", "homework"},
    {"lab"},
    {"hosts"},
    {"cli", "__main__"},
]
PACKAGE = ROOT / "vae"
# vae/__init__.py only hands each public function on, when it is called.
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imports(path):
    """Those inside functions and for type checking too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield from {inner if inner in MODULES else node.module} & set(MODULES)


def test_imports_run_one_way_with_no_cycle():
    def layer(module):
        return next(i for i, names in enumerate(LAYERS) if module.split(".")[1] in names)

    graph = {module: set(imports(path)) for module, path in MODULES.items()}
    for module, imported in graph.items():
        assert all(layer(other) <= layer(module) for other in imported), module
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_only_the_host_knows_of_streamlit_and_only_settings_and_wrap_name_a_kind_of_latent():
    def files_with(pattern):
        return {
            name for name, path in MODULES.items() if re.search(pattern, path.read_text("utf-8"))
        }

    assert all(
        name.startswith(("vae.hosts", "vae.cli")) for name in files_with("(import|from) streamlit")
    )
    naming = {
        "models.latents",
        "storage.migrations",
        "training.settings",
        "training.presets",
        "interop.adapters",
    }
    assert files_with('"exact"[^:]|"exact": Exact') == {f"vae.{name}" for name in naming}


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"][
        "packages"
    ]
    packages = {name for name, path in MODULES.items() if path.name == "__init__.py"}
    assert set(listed) == packages | {"vae", "vae.bundle"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_docs_examples_run_and_their_links_lead_somewhere(page, seven, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seven.save("seven.jpg")
    text = page.read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists()
