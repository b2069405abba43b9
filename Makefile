# On Debian or Ubuntu each target installs what it needs. Elsewhere, install Python's venv module
# and an OpenCL driver first.

PYTHON ?= python3
GRAPH ?= examples/tram.csv

BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
apt_install = $(SUDO) apt-get update -qq \
	&& $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(1)

.PHONY: run test lint bench driver

run: driver .venv/.installed
	$(BIN)/sme centrality "$(GRAPH)"

test: driver .venv/.installed-test
	$(BIN)/pytest

lint: .venv/.installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: driver .venv/.installed-bench
	$(BIN)/python -m bench.accuracy
	$(BIN)/python -m bench.kernels
	$(BIN)/python -m bench.peers

# sme also runs without a driver, so a failure here is not the end.
driver:
	@if command -v apt-get >/dev/null && ! ls /etc/OpenCL/vendors/*.icd >/dev/null 2>&1; then \
		echo "There is no OpenCL driver. Installing PoCL (pocl-opencl-icd) with apt-get."; \
		$(call apt_install,pocl-opencl-icd) || echo "PoCL was not installed. Going on without it."; \
	fi

$(BIN)/pip:
	@if ! $(PYTHON) -c "import ensurepip" 2>/dev/null; then \
		echo "Python cannot make a virtual environment. Installing python3-venv with apt-get."; \
		$(call apt_install,python3-venv); \
	fi
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@ .venv/.installed
