PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# In seconds. The hub's client overflows if the environment sets one of more than 24 days.
export HF_HUB_ETAG_TIMEOUT := 300

.PHONY: run test lab notebooks

run: .venv/installed
	$(BIN)/morphlib run $(ARGS)

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	MORPHLIB_PROFILE=smoke $(BIN)/pytest --nbval-lax --nbval-current-env tests morphlib notebooks

lab: .venv/installed
	$(BIN)/morphlib lab

# Store the outputs of a quick run in notebooks/.
notebooks: run
	$(BIN)/python scripts/store_outputs.py outputs/quick

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[cluster,dev]"
	touch $@
