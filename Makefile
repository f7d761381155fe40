# Everything is built once, optimised: samplers and simulations are too slow to test otherwise.
CARGO ?= cargo
PYTHON ?= python3
PROGRAMS := $(abspath $(or $(CARGO_TARGET_DIR),target))/release
export PATH := $(PROGRAMS):$(PATH)

.PHONY: build demo test test-workflows test-interop test-browser lint bench dist wheel

build:
	$(CARGO) build --release --locked --workspace

demo: build
	$(PROGRAMS)/bunhill demo

test: build
	$(CARGO) test --release --locked --workspace --no-fail-fast

# These three need the Python packages of tests/requirements.txt. The first also needs .ci/install-engines, and the
# last needs Chromium.
test-workflows: build
	$(PYTHON) -m pytest -v tests/workflows

test-interop: build
	$(PYTHON) -m pytest -v tests/interop

test-browser: build
	BUNHILL=$(PROGRAMS)/bunhill $(PYTHON) -m pytest -v tests/browser

lint:
	$(CARGO) fmt --all --check
	rustfmt --edition 2024 --check $$(git ls-files 'fuzz/*.rs' 'tests/bench/*.rs')
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings
	ruff check .
	ruff format --check .
	git ls-files '*.py' | xargs -n 1 dirname | sort -u | xargs -I {} sh -c 'mypy {}/*.py'
	git grep -lE '^#!/.*\b(ba)?sh$$' | xargs shellcheck

# BENCH picks topics and jobs, as in: make bench BENCH="expression --only quantile"
bench: build
	$(CARGO) build --release --locked --workspace --example decode
	tests/bench/install-peers
	target/peers/venv/bin/python tests/bench/bench.py $(BENCH)

dist: build
	packaging/dist.sh

wheel:
	$(PYTHON) -m pip wheel --no-deps --wheel-dir dist .
