# SPDX-License-Identifier: GPL-2.0

obj-m := rdma_dca.o

# The kernel's options that the module needs. "make clean" reads no configuration.
needs := INET NETFILTER CRC32 INFINIBAND_USER_ACCESS INFINIBAND_USER_MEM INFINIBAND_VIRT_DMA
lacking := $(strip $(foreach option,$(needs:%=CONFIG_%),$(if $($(option)),,$(option))))
$(if $(and $(CONFIG_MODULES),$(lacking)),$(error rdma_dca needs a kernel with $(lacking)))

# The engine keeps data for each CPU, and is waited for by spinning, with only bottom halves off.
$(if $(CONFIG_PREEMPT_RT),$(error rdma_dca needs a kernel without CONFIG_PREEMPT_RT))

# The folders, lowest first. Each may use only those before it: see docs/architecture.md.
layers := base wire pool core verbs transport qp diag strict inject

# Reading the kernel's headers is most of what a file costs to compile. So, as in kernel/sched,
# each folder is one unit. That also lets the engine's steps be inlined into each other.
rdma_dca-y := $(layers:%=kmod/%/unit.o) kmod/unit.o

ccflags-y := -I$(src)/kmod -I$(src)/kmod/compat/include \
	     -include $(obj)/kmod/compat/probed.h -include $(src)/kmod/compat/compat.h

# Each probe that compiles against this kernel defines HAVE_<its name>.
probes := $(wildcard $(src)/kmod/compat/probes/*.c)

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(src)/kmod/compat/probe.sh $(objtree)/Module.symvers \
		  $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) > $@

$(obj)/kmod/compat/probed.h: $(probes) FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(rdma_dca-y)): $(obj)/kmod/compat/probed.h

targets += kmod/compat/probed.h
