# SPDX-License-Identifier: GPL-2.0
# The project's commands; "make help" lists them. The kernel reads Kbuild instead.

PREFIX ?= /usr/local
JOBS ?= $(or $(CMAKE_BUILD_PARALLEL_LEVEL),$(shell nproc))
export JOBS PREFIX

# Variables given here are ours, and must not reach the kernel's makefiles.
MAKEOVERRIDES :=
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:

GUEST := "$${KERNEL:-6.12}"
ONLY = $(if $(T),--only '$(T)')

.PHONY: all module userspace manual programs up down demo shell run set-up-tests test \
	test-all test-debug lint fuzz bench install uninstall deb clean help

all: module manual ## The module for the running kernel (or KDIR=), and the tool

module: ## The module alone, in build/kmod; KERNEL= builds it for a guest
	@tests/vm/build-module $(if $(KERNEL),--tests $(GUEST),host) -j$(JOBS)

userspace: ## The tool alone, build/bin/rdma-dca-stat; needs no kernel headers
	@tests/vm/build-programs rdma-dca-stat

manual: userspace
	@tests/vm/build-programs manual

programs: ## The tool, and every test and benchmark program
	@tests/vm/build-programs --tests

up: ## On a test VM or a CI runner: load the module, add dca0, and print its variables
	@tests/vm/up

down: ## Undo "make up"
	@tests/vm/down

demo: ## Show pools filling and draining in a guest, and memory beside stock rxe
	@tests/vm/prepare $(GUEST)
	@tests/vm/guest --kernel $(GUEST) --timeout 900 -- bash tests/guest/demo.sh

# The user's words reach tests/vm/run through the environment, so that neither
# make nor a shell expands them. ENV, NODES, OUT, TIMEOUT and USER are common names,
# so they count only on the command line.
unexport CMD ENV NODES OUT
given = $(if $(filter command,$(origin $1)),$(value $1))
shell run: export RUN_CMD := $(value CMD)
shell run: export RUN_ENV := $(call given,ENV)
shell run: export RUN_NODES := $(call given,NODES)
shell run: export RUN_OUT := $(call given,OUT)
shell run: export RUN_TIMEOUT := $(call given,TIMEOUT)
shell run: export RUN_USER := $(call given,USER)
shell run: export RUN_DIR := $(or $(value PWD),$(CURDIR))
shell run: export RUN := $(abspath $(dir $(MAKEFILE_LIST)))/tests/vm/run
IN_GUEST = cd "$$RUN_DIR" && exec "$$RUN" --kernel $(GUEST) --envs "$$RUN_ENV" --nodes "$$RUN_NODES" \
	--user "$$RUN_USER" --out "$$RUN_OUT" --timeout "$$RUN_TIMEOUT" $(if $(MEMORY),--memory $(MEMORY)) \
	$(if $(filter-out 0,$(call given,STRICT)),--strict $(if $(SEED),--seed "$$SEED"))

shell: ## A root shell in a guest with dca0 up
	@$(IN_GUEST) --shell

run: ## CMD='...' in such a guest, from your directory [ENV= OUT= TIMEOUT= MEMORY= USER= NODES= STRICT=1]
	@test -n "$$RUN_CMD" || { echo "usage: make run CMD='command'" >&2; exit 2; }
	@$(IN_GUEST) -- bash -c "$$RUN_CMD"

# A plain "make test" runs no stack-* case, and so does without their packages.
set-up-tests:
	@tests/vm/packages build guest examples test $(if $(T)$(KERNEL)$(filter test-%,$(MAKECMDGOALS)),stacks)
	@$(MAKE) programs

# The suites of tests/run: those of "make test", and the rest of "make test-all".
QUICK_SUITES := 6.12:-heavy unit host:-heavy
OTHER_SUITES := host:heavy debug:core 6.1:-stack 6.12:heavy

test: set-up-tests ## Before each commit: host tests, and each feature on 6.12 [T=name KERNEL=]
	@tests/run $(ONLY) $(if $(KERNEL)$(ARCH),--kernel $(GUEST),$(if $(T),6.12 unit host,$(QUICK_SUITES)))

test-all: set-up-tests ## Also heavy cases, 6.1 and the checking kernel [T=name; REST=1: only those]
	@tests/vm/kernel debug >/dev/null
	@tests/run $(ONLY) $(OTHER_SUITES) $(if $(REST),,$(QUICK_SUITES))

test-debug: set-up-tests ## Guest tests under KASAN, UBSAN, lockdep and kmemleak [T=name]
	@tests/vm/kernel debug >/dev/null
	@tests/run $(ONLY) debug

lint: ## Every linter, with warnings as errors [L=name]
	@tests/vm/packages build guest test lint
	@tests/lint $(L)

fuzz: ## The parsers under libFuzzer: a quick seeded run, or [FUZZ_SECONDS=] each
	@tests/fuzz/run $(if $(FUZZ_SECONDS),--seconds $(FUZZ_SECONDS))

bench: set-up-tests ## Speed and memory beside stock rxe [B=name KERNEL=]
	@tests/bench/run

install: manual ## The tool, the module and its source [PREFIX= DESTDIR= KDIR=]
	@packaging/install

uninstall: ## Undo "make install" [PREFIX= DESTDIR=]
	@packaging/install --undo

deb: ## A DKMS package and a tool package, in build/deb
	@tests/vm/packages build deb
	@$(MAKE) manual
	@packaging/build-debs

clean: ## Remove build/; guest kernels stay in ~/.cache/rdma-dca
	rm -rf build

help: ## This list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 12
	@printf '\nKERNEL= picks the guest: 5.10, 6.1, 6.12, testing, newest, debug, host or a directory.\n'
	@printf 'ARCH=arm64 picks its architecture, and adds KERNEL=6.12-16k.\n'
