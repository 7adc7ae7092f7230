PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test test-more lint

run: .venv/app
	$(BIN)/streamlit run streamlit_app.py $(FLAGS)

test: .venv/dev
	$(BIN)/pytest

test-more: .venv/dev
	$(BIN)/pytest -m more

lint: .venv/dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint

# Each file marks an install as done, until its list of packages changes.
.venv/app: requirements.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "VAE Lab needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -d $(BIN) || $(PYTHON) -m venv .venv
	$(BIN)/python scripts/install_torch.py
	$(BIN)/pip install -e .
	touch $@

.venv/dev: .venv/app pyproject.toml
	$(BIN)/pip install -e ".[dev]"
	touch $@

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
