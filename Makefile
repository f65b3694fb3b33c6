PYTHON ?= python3
BIN := .venv/bin
# Compiling apart from pip uses every core, and skips the libraries' own tests.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
COMPILE := -$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib fusion_core fusion_lab
PYTEST = pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

.PHONY: run test quick pytest test-lowest test-newest lint browser bench constraints portable test-windows

run: .venv/runs
	$(BIN)/fusion-lab $(ARGS)

test: .venv/tests
	$(MAKE) --jobs 2 lint pytest

# For daily work: the engine, the reader's files and the pinned releases.
quick: .venv/tests
	$(BIN)/ruff check .
	$(BIN)/$(PYTEST) tests/fusion tests/metrics tests/analysis tests/tables tests/release

pytest: browser
	$(BIN)/$(PYTEST)

# The same tests in an environment of their own: with each library at its floor, or as new as its cap allows.
test-lowest: PINS := s/>=([0-9.]+).*/==\1/
test-lowest test-newest: test-%: browser
	$(PYTHON) -m venv --clear .venv-$*
	sed -E '$(PINS)' requirements.txt requirements-cluster.txt > .venv-$*/pins.txt
	.venv-$*/bin/python -m pip install --quiet --requirement .venv-$*/pins.txt --editable '.[dev]'
	.venv-$*/bin/$(PYTEST)

# The newest libraries that the requirements allow, for every system. They are kept only if the tests pass with them.
constraints: .venv/tests
	cp constraints.txt .venv/constraints-before.txt
	$(BIN)/uv pip compile --quiet --system-certs --upgrade --universal --python-version 3.11 --no-header --no-annotate \
	    requirements.txt --output-file constraints.txt
	$(MAKE) test || { cp .venv/constraints-before.txt constraints.txt; exit 1; }

portable: .venv/tests
	$(BIN)/python -m windows.portable

test-windows: portable browser
	$(BIN)/pytest tests/windows/under_wine.py $(ARGS)

lint: .venv/tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: browser
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.dashboard
	$(BIN)/python -m benchmarks.lessons
	$(BIN)/python -m benchmarks.classroom
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.workbook
	$(BIN)/python -m benchmarks.explaining
	$(BIN)/python -m benchmarks.scaling

# A browser that is already here, else Debian's (which needs root), else Playwright's own.
browser: .venv/tests
	@test -n "$$CHROMIUM" || command -v chromium-headless-shell || command -v chromium || command -v google-chrome \
	|| { test "$$(id -u)" = 0 && grep -qsx ID=debian /etc/os-release \
	     && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium-headless-shell >/dev/null; } \
	|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runs: pyproject.toml requirements.txt constraints.txt | $(BIN)/python
	$(INSTALL) .
	$(COMPILE)
	$(BIN)/python -m fusion_lab.start --prepare
	@touch $@

.venv/tests: pyproject.toml constraints.txt $(wildcard requirements*.txt) | $(BIN)/python
	$(INSTALL) '.[dev]'
	$(COMPILE)
	@touch .venv/runs $@
