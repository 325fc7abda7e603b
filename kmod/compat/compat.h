/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the kernels that we support. Kbuild includes this
 * ahead of each source file, which is then written for the newest interface.
 */
#ifndef DCA_COMPAT_H
#define DCA_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "kernel.h"
#include "rdma.h"
#include "rxe_abi.h"

#endif /* DCA_COMPAT_H */
