# `make c`, `make fortran` and `make python` each build the library, and run a program that calls it.
FC = gfortran
PYTHON ?= python3
PROFILE ?= release

WORKSPACE := $(dir $(shell cargo locate-project --workspace --message-format plain))
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),$(WORKSPACE)target))
LIBRARY = $(TARGET)/$(subst dev,debug,$(PROFILE))
BUILD = $(TARGET)/heat
VENV ?= $(BUILD)/venv
LINK = -L$(LIBRARY) -Wl,-rpath,$(LIBRARY) -lheat

.PHONY: c fortran python library

c: library
	$(CC) $(CFLAGS) -I$(BUILD) main.c -o $(BUILD)/from_c $(LINK)
	$(BUILD)/from_c

fortran: library
	cd $(BUILD) && $(FC) $(FFLAGS) heat_mod.f90 $(CURDIR)/main.f90 -o from_fortran $(LINK)
	$(BUILD)/from_fortran

python: $(VENV)/bin/maturin
	rm -f $(BUILD)/*.whl
	$< build --profile $(PROFILE) --interpreter $(<D)/python --out $(BUILD)
	$(<D)/pip install --quiet --disable-pip-version-check --force-reinstall --no-deps $(BUILD)/*.whl
	$(<D)/python main.py

library:
	cargo build --profile $(PROFILE)
	$(LIBRARY)/heat-interfaces $(BUILD)

$(VENV)/bin/maturin:
	$(PYTHON) -m venv $(VENV)
	$(@D)/pip install --quiet --disable-pip-version-check maturin numpy
