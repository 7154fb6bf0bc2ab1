PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
FOLDERS := boards design exact golden hdl rtl sim spec synth verify

.PHONY: demo test lint benchmarks lock

demo: $(READY)
	$(BIN)/python -m benchmarks.showcase
	$(BIN)/fewbits demo

# Each core has a worker already, and each process that a test starts reuses the bytecode. Unless
# malloc keeps its memory, the kernel spends a tenth of the time clearing pages for numpy.
test: export GLIBC_TUNABLES := glibc.malloc.trim_threshold=1073741824:glibc.malloc.mmap_threshold=33554432
test: $(READY)
	OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal

# mypy and import-linter need the folders nested as they are once installed.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	nest=$$(mktemp -d) && trap 'rm -r "$$nest"' EXIT && \
	cp -R app "$$nest/fewbits" && cp -R $(FOLDERS) "$$nest/fewbits" && \
	cp pyproject.toml "$$nest" && cd "$$nest" && \
	"$(CURDIR)/$(BIN)/mypy" --cache-dir "$(CURDIR)/.mypy_cache" && \
	"$(CURDIR)/$(BIN)/lint-imports" --no-cache

benchmarks: $(READY)
	$(BIN)/python -m benchmarks

lock:
	uv pip compile pyproject.toml --quiet --extra all --group dev --universal \
		--python-version 3.11 --no-header --no-annotate -o requirements.lock

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
