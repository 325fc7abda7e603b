// SPDX-License-Identifier: GPL-2.0
#include "qp/create.c"
#include "qp/modify.c"
#include "qp/post.c"
