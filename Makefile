# On Debian or Ubuntu each target installs what it needs. Elsewhere, install Python's venv module
# and an OpenCL driver first.

PYTHON ?= python3
GRAPH ?= examples/tram.csv
BENCHMARKS ?= race kernels peers published scaling accuracy

BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
apt_install = $(SUDO) apt-get update -qq \
	&& $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(1)

EMULATOR := .venv-fpga/lib/libintelocl_emu.so
EMULATOR_PACKAGES := $(addsuffix ==2025.0.5,intel-opencl-fpga-emu-rt intel-opencl-rt intel-cmplr-lib-rt)

.PHONY: run test test-devices lint bench gpu aocx emulator driver checkers browser

run: driver .venv/.installed
	$(BIN)/sme centrality "$(GRAPH)"

# BLAS's idle threads would spin, and starve the other process.
test: driver browser .venv/.installed-test
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# The FPGA pipeline on Intel's emulator, and the GPU layout under Oclgrind and two compilers.
test-devices: driver emulator checkers .venv/.installed-test
	$(BIN)/pytest tests/devices

lint: .venv/.installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: driver .venv/.installed-bench
	for name in $(BENCHMARKS); do $(BIN)/python -m bench.$$name || exit; done

# Containers often have NVIDIA's OpenCL driver, but not the file that announces it.
gpu: export OCL_ICD_FILENAMES ?= $(if $(wildcard /etc/OpenCL/vendors/nvidia*.icd),,libnvidia-opencl.so.1)
gpu: .venv/.installed-test
	$(BIN)/sme centrality examples/tram.csv --device gpu --top 1
	$(BIN)/pytest tests/backends tests/measures
	$(BIN)/python -m bench.gpu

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
		|| { $(call apt_install,oclgrind clang-15 libclc-15); }

# Without it the web page's tests are skipped.
browser:
	@command -v chromium >/dev/null || ! command -v apt-get >/dev/null \
		|| { $(call apt_install,chromium); } || echo "Chromium was not installed."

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
