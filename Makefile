# SPDX-License-Identifier: GPL-2.0
# The project's commands. The kernel's build system reads Kbuild instead.

JOBS ?= $(or $(CMAKE_BUILD_PARALLEL_LEVEL),$(shell nproc))
GUEST_KERNEL := $(or $(KERNEL),6.12)
MAKEFLAGS += --no-print-directory

.PHONY: all module userspace programs

all: module userspace ## The module for the running kernel (or KDIR=), and the tool

module: ## build/kmod/<KERNEL>/rdma_dca.ko; without KERNEL=, for the running kernel
	@tests/vm/build-module $(if $(KERNEL),--tests $(KERNEL),host) -j$(JOBS)

userspace: ## build/bin/rdma-dca-stat; needs no kernel headers
	@test -e build/cmake/CMakeCache.txt || cmake -S userspace -B build/cmake -G Ninja
	@cmake --build build/cmake -j $(JOBS) --target rdma-dca-stat

programs: ## The tool, and every test and benchmark program
	@cmake -S userspace -B build/cmake -G Ninja -DDCA_TESTS=ON --log-level=WARNING
	@cmake --build build/cmake -j $(JOBS)
