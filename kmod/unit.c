// SPDX-License-Identifier: GPL-2.0
#include "device.c"
#include "module.c"
#include "newlink.c"
#include "params.c"
#include "sysfs.c"
