PYTHON ?= python3
ENGINE ?= docker
VENV ?= .venv
BIN = $(VENV)/bin
UV_COMPILE := $(BIN)/uv pip compile --universal --python-version 3.11 --no-header --no-annotate --quiet
LOCK := $(UV_COMPILE) pyproject.toml
PYTEST = $(BIN)/pytest -n auto --dist worksteal --durations 20

# The tests start hundreds of processes, and without cached bytecode each would compile the libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all test-lowest lint format lock openapi image-test bench study fuzz

run: $(VENV)/runtime.installed
	$(BIN)/rocserve $(ARGS)

# Needs Python alone. It lists the tests that it skips; test-all runs those too.
# For another Python, name a folder of its own too: PYTHON=python3.13 VENV=.venv/3.13.
test: lint
	$(PYTEST) $(ARGS)

test-all: $(VENV)/full.installed
	$(MAKE) test ARGS="--system $(ARGS)"

# The tests of `make test`, on the oldest versions that pyproject.toml allows. They need Python 3.11 or 3.12,
# and call functions that their own dependencies have since deprecated.
test-lowest: override VENV := $(VENV)/lowest
test-lowest:
	$(MAKE) $(VENV)/lowest.installed VENV=$(VENV)
	$(PYTEST) -W ignore::DeprecationWarning -W ignore::PendingDeprecationWarning $(ARGS)

lint: $(VENV)/dev.installed $(VENV)/types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=$(VENV)/types $(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/dev.installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

lock: | $(BIN)/uv
	$(LOCK) --generate-hashes -o requirements/runtime.txt
	$(UV_COMPILE) --generate-hashes --group build -o requirements/build.txt
	$(LOCK) --group dev -c requirements/runtime.txt -o requirements/dev.txt
	$(LOCK) --group full --extra spark -c requirements/dev.txt -o requirements/full.txt
	$(LOCK) --group study -c requirements/dev.txt -o requirements/study.txt
	$(LOCK) --resolution lowest-direct --no-deps | $(LOCK) --group test -c - -o requirements/lowest.txt

openapi: $(VENV)/runtime.installed
	$(BIN)/python -m rocserve.web.openapi > openapi/openapi.json
	$(BIN)/python -m rocserve.library.stub

# Needs Docker, or Podman with ENGINE=podman.
image-test: $(VENV)/dev.installed
	$(BIN)/python -m tests.deploy.image $(ENGINE)

bench: $(VENV)/full.installed
	$(BIN)/python -m tests.benchmarks $(ARGS)

study: $(VENV)/study.installed
	$(BIN)/python -m tests.studies $(ARGS)

# Such as ARGS="csv -max_total_time=600". Without them, each reader gets a minute.
fuzz: $(VENV)/full.installed
	$(BIN)/python -m tests.fuzz $(ARGS)

# pip is the last thing that venv makes, so a set-up that failed halfway is tried again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("rocserve needs Python 3.11 or later: try `make PYTHON=python3.11 ...`" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --constraint requirements/dev.txt uv

# uv is several times faster than pip, but does not read pip's configuration, which may name a mirror.
install = $(BIN)/uv pip install --quiet --python $(BIN)/python $(1) || $(BIN)/python -m pip install --quiet $(1)

# numpy's types change with each release, so on every Python mypy reads those of the first one in the lock.
$(VENV)/types: requirements/dev.txt | $(BIN)/uv
	rm -rf $@
	$(call install,--no-deps --target $@ $$(grep -m1 -o '^numpy==[^ ]*' $<))

$(VENV)/%.installed: requirements/%.txt pyproject.toml | $(BIN)/uv
	$(call install,-r $<)
	$(call install,--no-deps --editable .)
	touch $@
