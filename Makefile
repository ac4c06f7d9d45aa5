PYTHON ?= python3
PG_CONFIG ?= pg_config
# The private server's major version: one of devserver/locks/postgresql-*.txt.
POSTGRES ?= 17
export MPPOSTGRES_POSTGRES = $(POSTGRES)

DEVSERVER = $(PYTHON) -m devserver
TOOL = $(DEVSERVER) --with dev tool
PYTEST = $(DEVSERVER) --with dev --with workbench $(EXTRA_GROUP) python -m pytest -o pythonpath=.
# The whole suite runs on two workers; a chosen part runs in one process.
WORKERS = $(if $(ARGS),,-n 2 --dist worksteal)

.PHONY: demo psql dsn stop destroy workbench test test-long test-docker lint bench lock install uninstall

demo:
	@$(DEVSERVER) psql -X --quiet --set=ON_ERROR_STOP=1 --pset=pager=off --file=examples/demo.sql

psql dsn stop destroy:
	@$(DEVSERVER) $@ $(ARGS)

workbench:
	@DSN="$${DSN:-$$($(DEVSERVER) dsn)}" && $(DEVSERVER) --with workbench python -m mppostgres_install workbench "$$DSN" $(ARGS)

test:
	@$(PYTEST) $(WORKERS) $(ARGS)

test-long:
	@$(PYTEST) -m long $(ARGS)
	@$(if $(ARGS),,for major in 15 18; do CI= $(MAKE) -s test POSTGRES=$$major || exit; done)

test-docker: EXTRA_GROUP = --with docker
test-docker:
	docker build --file docker/Dockerfile --tag mppostgres .
	@$(PYTEST) --image=mppostgres $(or $(ARGS),tests/sql tests/test_docs.py)

lint:
	@$(TOOL) ruff check
	@$(TOOL) ruff format --check
	@$(TOOL) mypy

bench:
	@$(DEVSERVER) --with dev --with bench python -m bench $(ARGS)

lock:
	@$(TOOL) devserver.relock

install uninstall:
	@$(PYTHON) -B extension/from_checkout.py $@ --pg-config "$(PG_CONFIG)" $(ARGS)
