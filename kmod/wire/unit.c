// SPDX-License-Identifier: GPL-2.0
#include "wire/header.c"
#include "wire/icrc.c"
#include "wire/window.c"
