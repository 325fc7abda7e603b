# SPDX-License-Identifier: GPL-2.0

obj-m := rdma_dca.o

core := module params link device port gid sysfs
pool := codec record pool mapping resident ring attach ager
verbs := table context key mr mw ah cq srq qp qp_state post multicast
transport := wire icrc buffer datagram transmit hook receive engine \
	     request requester response responder execute reply
diag := account counters conceal trace debugfs \
	pool_files qp_files qp_report usage_files restrack \
	layout contexts qp_context entries menu dump dump_files journal snapshot
inject := rule parse packets requests outage history leak files

rdma_dca-y := $(core:%=kmod/%.o) \
	      $(pool:%=kmod/pool/%.o) \
	      $(verbs:%=kmod/verbs/%.o) \
	      $(transport:%=kmod/transport/%.o) \
	      $(diag:%=kmod/diag/%.o) \
	      $(inject:%=kmod/inject/%.o)

ccflags-y := -I$(src)/kmod -I$(src)/kmod/compat/include \
	     -include $(obj)/kmod/compat/probed.h -include $(src)/kmod/compat/compat.h

# Each probe that compiles against this kernel defines HAVE_<its name>.
probes := $(wildcard $(src)/kmod/compat/probes/*.c)

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(src)/kmod/compat/probe.sh $(CC) $(NOSTDINC_FLAGS) \
		  $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) > $@

$(obj)/kmod/compat/probed.h: $(probes) FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(rdma_dca-y)): $(obj)/kmod/compat/probed.h

targets += kmod/compat/probed.h
