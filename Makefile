# Every target sets up what it needs under .venv. PYTHON=... names the interpreter.
.PHONY: help demo test lint docs bench test-floor lock

# Two plugins of ROS 2 that the tests do not use, and that break on a newer pytest than ROS's own.
PYTEST = python -m pytest -p no:launch_testing -p no:launch_ros -n $(JOBS)
# The node tests mostly wait, so three to a core pay. JOBS=0 runs them all in one process.
JOBS ?= 6
# The tests start Python hundreds of times, so it is to keep what it has compiled.
unexport PYTHONDONTWRITEBYTECODE
# The C library would give the memory of each large array back, only to ask for it again.
test: export MALLOC_TRIM_THRESHOLD_ = 268435456
test: export MALLOC_MMAP_THRESHOLD_ = 33554432

help:
	@echo 'make demo [FAULT=name]   verify a simulated robot; CAMERA=1 does it with a webcam'
	@echo 'make test [ARGS=...]     run the tests'
	@echo 'make lint                check style, types and layers'
	@echo 'make docs                write the generated pages of the reference anew'
	@echo 'make bench [ARGS=...]    run the benchmarks'
	@echo 'make test-floor          run the tests on Python 3.10 and the oldest libraries'
	@echo 'make lock                pin the ROS 2 wheels anew (needs uv)'

demo:
	@tools/run --env demo nino-verify demo $(if $(FAULT),--fault $(FAULT)) $(if $(CAMERA),--measured-by camera)

test:
	tools/run python -m compileall -q nino_pose_verify
	tools/run $(PYTEST) --dist worksteal $(ARGS)

lint:
	tools/run ruff check .
	tools/run ruff format --check .
	tools/run mypy
	tools/run lint-imports

docs:
	tools/run python tools/reference_pages.py
	tools/run python tools/verdict_pages.py

bench:
	tools/run --env evo true
	EVO_BIN="$(CURDIR)/.venv/evo/bin" tools/run python -m bench $(ARGS)

test-floor:
	PYTHON="$(or $(PYTHON),python3.10)" tools/run --env floor $(PYTEST) $(ARGS)

NOT_ROS = empy lark-parser numpy pyyaml setuptools

lock:
	uv pip compile --quiet --generate-hashes --no-annotate --custom-compile-command 'make lock' \
		--python-version 3.10 --python-platform x86_64-manylinux_2_28 \
		$(addprefix --no-emit-package ,$(NOT_ROS)) \
		tools/requirements/ros.in --output-file tools/requirements/ros.lock
