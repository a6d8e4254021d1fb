# Needs only Python 3.11+ and make. Each target first installs what it needs into .venv, at the locked versions.
PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= cluster,duckdb,mysql,neural,postgres,sentences,text

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo ui test lint bench lock

demo: $(VENV)/.installed
	$(BIN)/hitherto demo

ui: demo
	$(BIN)/hitherto ui hitherto-demo/retention.yaml

# One thread a worker, since the workers already fill the cores.
test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-bench .venv-peers/.installed
	$(BIN)/python benchmarks/run.py .venv-peers/bin/python

# Keeps the pins that still fit pyproject.toml. `make lock UPGRADE=--upgrade` moves them all.
lock: | $(VENV)/.created
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(UPGRADE) \
		--all-extras --group dev --group bench --output-file constraints.txt pyproject.toml

# Dependency groups came with pip 25.1.
$(VENV)/.created:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Hitherto needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	touch $@

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/.created
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(VENV)/.created
	$(INSTALL) --editable ".[$(EXTRAS)]" --group dev
	touch $@ $(VENV)/.installed

$(VENV)/.installed-bench: $(VENV)/.installed
	$(INSTALL) --group bench
	touch $@

# Some peers need an older pandas, so they live apart.
.venv-peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@
