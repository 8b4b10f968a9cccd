PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
EXAMPLE := configs/example/study.yaml
SIMULATED := outputs/example/simulated-annotations.csv
BENCHMARKS := annotator calibration estimates labelling paper poles quality review size speed survey throughput trends

.PHONY: setup demo test lint docs docs-refresh test-integration bench-agreement $(BENCHMARKS:%=bench-%)

setup: .venv/dev.installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra of pyproject.toml.
.venv/%.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[$*]"
	@touch $@

demo: setup
	$(BIN)/discovery run $(EXAMPLE)
	$(BIN)/discovery finalize $(EXAMPLE) --accept-top 3 --yes
	test -d outputs/example/rounds/main || \
	  $(BIN)/discovery sheets $(EXAMPLE) --annotators simulated-1,simulated-2,simulated-3 --size 100
	$(BIN)/python configs/example/simulate.py $(EXAMPLE) $(SIMULATED)
	$(BIN)/discovery collect $(EXAMPLE) $(SIMULATED) --simulated
	$(BIN)/discovery score $(EXAMPLE)
	$(BIN)/discovery label $(EXAMPLE) --sample 60
	$(BIN)/discovery estimate $(EXAMPLE) --by forum

test: setup
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: setup docs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/mkdocs build

docs-refresh: setup
	$(BIN)/python -m docs.refresh

test-integration: setup .venv/integration.installed
	$(BIN)/python -m pytest -m integration

# Options go in ARGS: make bench-quality ARGS="--model openai/gpt-4o-mini"
$(BENCHMARKS:%=bench-%): bench-%: setup
	$(BIN)/python -m benchmarks.$* $(ARGS)

bench-agreement: setup .venv/bench.installed
	$(BIN)/python -m benchmarks.agreement_speed $(ARGS)

bench-quality: .venv/bench.installed
