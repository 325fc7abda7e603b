// SPDX-License-Identifier: GPL-2.0
#include "core/conceal.c"
#include "core/device.c"
#include "core/gid.c"
#include "core/links.c"
#include "core/notify.c"
#include "core/port.c"
#include "core/rxe_pin.c"
#include "core/table.c"
