# On Debian or Ubuntu each target installs what it needs. Elsewhere, install Python's venv module
# and an OpenCL driver first.

PYTHON ?= python3
GRAPH ?= examples/tram.csv
BENCHMARKS ?= accuracy functions measures peers kernels scaling race
REPORT := build/gpu-report.md
DEVICE := gpu
SIZES := full
HOST_PYTHONS := 3.11 3.12 3.13
# The large packages, which a GPU host tends to have. `make wheels` leaves them out.
HOST_HAS := numpy scipy numba llvmlite pyarrow matplotlib contourpy fonttools kiwisolver pillow \
	nvidia-cusparse-cu12 nvidia-nvjitlink-cu12

BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
apt_install = $(SUDO) apt-get update -qq \
	&& $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(1)

FIND_OLDEST := PYENV_VERSION=3.10 python3.10 -c 'import sys; print(sys.executable)' 2>/dev/null
OLDEST_INSTALL := $(BIN)/uv pip install --quiet --python .venv-oldest
OLDEST_TESTS := tests/test_versions.py tests/test_docs.py tests/test_networkx.py tests/energy/test_meter.py

EMULATOR := .venv-fpga/lib/libintelocl_emu.so
EMULATOR_PACKAGES := $(addsuffix ==2025.0.5,intel-opencl-fpga-emu-rt intel-opencl-rt intel-cmplr-lib-rt)

.PHONY: run test test-devices test-oldest lint bench gpu wheels aocx emulator driver checkers browser firefox-and-nginx

run: driver
	$(BIN)/sme centrality "$(GRAPH)"

# BLAS's idle threads would spin, and starve the other process.
test: .venv/.installed-test driver browser
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# The FPGA pipeline on Intel's emulator, and the GPU layout under Oclgrind and two compilers.
test-devices: .venv/.installed-test driver emulator checkers
	$(BIN)/pytest tests/devices

# The manual's examples, with each dependency at its declared minimum, on Python 3.10 if it is here.
test-oldest: $(BIN)/uv driver
	$(BIN)/uv venv --quiet --clear --python "$$($(FIND_OLDEST) || echo $(BIN)/python)" .venv-oldest
	$(OLDEST_INSTALL) --resolution lowest-direct --editable ".[dask,nvidia,plot]"
	$(OLDEST_INSTALL) hypothesis pandas pytest
	.venv-oldest/bin/python --version
	OPENBLAS_NUM_THREADS=1 .venv-oldest/bin/pytest --quiet --disable-warnings $(OLDEST_TESTS)

lint: .venv/.installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-bench driver
	for name in $(BENCHMARKS); do $(BIN)/python -m bench.$$name || exit; done

# One report on a GPU. It needs no network if the folder of `make wheels` is here.
gpu:
	$(PYTHON) -m bench.wheels install
	.venv-gpu/bin/python -m bench.gpu --report "$(REPORT)" --device "$(DEVICE)" --sizes $(SIZES)

wheels: $(BIN)/uv
	$(BIN)/python -m bench.wheels download "$(HOST_PYTHONS)" "$(HOST_HAS)"

# Hours of work for aoc, the compiler of Intel's FPGA SDK for OpenCL. The SME_FPGA_* options apply.
aocx: .venv/.installed
	@test -n "$(BOARD)" || { echo "Name one of \`aoc -list-boards\`: make aocx BOARD=NAME"; exit 2; }
	mkdir -p build
	$(BIN)/python -m sme.backends.opencl.design > build/sme.cl
	aoc -board=$(BOARD) -o build/sme.aocx build/sme.cl

emulator: $(EMULATOR)

# It pins libraries that MKL also needs, so it gets an environment of its own.
$(EMULATOR): | $(BIN)/pip
	$(PYTHON) -m venv .venv-fpga
	.venv-fpga/bin/pip install --quiet --disable-pip-version-check $(EMULATOR_PACKAGES)

checkers:
	@command -v oclgrind >/dev/null && command -v clang-15 >/dev/null && test -d /usr/lib/clc \
		&& test -f /usr/include/CL/cl_layer.h \
		|| { $(call apt_install,oclgrind clang-15 libclc-15 opencl-c-headers); }

# Without it the web page's tests are skipped.
browser:
	@command -v chromium >/dev/null || ! command -v apt-get >/dev/null \
		|| { $(call apt_install,chromium); } || echo "Chromium was not installed."

# Their tests are skipped too. `make test` leaves them out, since Debian starts nginx as a service.
firefox-and-nginx:
	@command -v firefox-esr >/dev/null && test -x /usr/sbin/nginx \
		|| { $(call apt_install,firefox-esr nginx); }

# An .icd file may outlast its driver, so sme is asked. It also runs without one.
driver: .venv/.installed
	@if command -v apt-get >/dev/null && ! $(BIN)/python -c \
		'import sme; exit(all(each.problem or each.kind == "scipy" for each in sme.devices()))'; then \
		echo "No OpenCL driver works. Installing PoCL (pocl-opencl-icd) with apt-get."; \
		$(call apt_install,pocl-opencl-icd) || echo "PoCL was not installed. Going on without it."; \
	fi

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check uv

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
