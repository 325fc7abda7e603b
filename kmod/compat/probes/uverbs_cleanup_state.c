// SPDX-License-Identifier: GPL-2.0
#include <rdma/uverbs_ioctl.h>

static bool __maybe_unused probe(struct ib_udata *udata, struct ib_uobject *uobject)
{
	struct uverbs_attr_bundle *attrs;

	attrs = container_of(udata, struct uverbs_attr_bundle, driver_udata);
	return bitmap_empty(attrs->attr_present, UVERBS_API_ATTR_BKEY_LEN) && attrs->ucore.inlen &&
	       kref_read(&uobject->ref);
}
