PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint browser bench

run: .venv/runs
	$(BIN)/fusion-lab $(ARGS)

test: lint browser
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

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
	$(BIN)/python -m benchmarks.scaling

# A browser that is already here, else Debian's (which needs root), else Playwright's own.
browser: .venv/tests
	@test -n "$$CHROMIUM" || command -v chromium || command -v google-chrome \
	|| { test "$$(id -u)" = 0 && grep -qsx ID=debian /etc/os-release \
	     && apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null; } \
	|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runs: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/tests: pyproject.toml $(wildcard requirements*.txt) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch .venv/runs $@
