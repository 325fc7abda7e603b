/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the folders' trace.h files share. Each list of words is used twice: to
 * export its values, so that trace-cmd and perf can decode them, and to print.
 */
#ifndef DCA_BASE_TRACE_H
#define DCA_BASE_TRACE_H

/* Events begin with the device, and the process whose object it is: 0 for the kernel. */
#define dca_owner_fields __array(char, dev, IB_DEVICE_NAME_MAX) __field(pid_t, owner)
#define dca_owner_assign(pool)                                                         \
	do {                                                                           \
		strscpy_pad(__entry->dev, (pool)->account->name, IB_DEVICE_NAME_MAX); \
		__entry->owner = (pool)->pid;                                          \
	} while (0)

#define DCA_RING_WORDS(X) X(DCA_RING_, SQ) X(DCA_RING_, RQ) X(DCA_RING_, SRQ) X(DCA_RING_, CQ)

#define DCA_QP_TYPE_WORDS(X) X(IB_QPT_, GSI) X(IB_QPT_, RC) X(IB_QPT_, UC) X(IB_QPT_, UD)

#define DCA_STATE_WORDS(X)                                                 \
	X(IB_QPS_, RESET) X(IB_QPS_, INIT) X(IB_QPS_, RTR) X(IB_QPS_, RTS) \
	X(IB_QPS_, SQD) X(IB_QPS_, SQE) X(IB_QPS_, ERR)

#define DCA_WR_WORDS(X)                                                               \
	X(IB_WR_, RDMA_WRITE) X(IB_WR_, RDMA_WRITE_WITH_IMM) X(IB_WR_, SEND)          \
	X(IB_WR_, SEND_WITH_IMM) X(IB_WR_, RDMA_READ) X(IB_WR_, ATOMIC_CMP_AND_SWP)   \
	X(IB_WR_, ATOMIC_FETCH_AND_ADD) X(IB_WR_, LOCAL_INV) X(IB_WR_, BIND_MW)       \
	X(IB_WR_, SEND_WITH_INV) X(IB_WR_, FLUSH) X(IB_WR_, ATOMIC_WRITE) X(IB_WR_, REG_MR)

#define DCA_WC_WORDS(X)                                                                 \
	X(IB_WC_, SEND) X(IB_WC_, RDMA_WRITE) X(IB_WC_, RDMA_READ) X(IB_WC_, COMP_SWAP) \
	X(IB_WC_, FETCH_ADD) X(IB_WC_, BIND_MW) X(IB_WC_, LOCAL_INV) X(IB_WC_, FLUSH)   \
	X(IB_WC_, ATOMIC_WRITE) X(IB_WC_, REG_MR) X(IB_WC_, RECV) X(IB_WC_, RECV_RDMA_WITH_IMM)

#define DCA_STATUS_WORDS(X)                                                         \
	X(IB_WC_, SUCCESS) X(IB_WC_, LOC_LEN_ERR) X(IB_WC_, LOC_QP_OP_ERR)          \
	X(IB_WC_, LOC_PROT_ERR) X(IB_WC_, WR_FLUSH_ERR) X(IB_WC_, MW_BIND_ERR)      \
	X(IB_WC_, BAD_RESP_ERR) X(IB_WC_, REM_INV_REQ_ERR) X(IB_WC_, REM_ACCESS_ERR) \
	X(IB_WC_, REM_OP_ERR) X(IB_WC_, RETRY_EXC_ERR) X(IB_WC_, RNR_RETRY_EXC_ERR) \
	X(IB_WC_, LOC_ACCESS_ERR)

#define DCA_EVENT_WORDS(X)                                                             \
	X(IB_EVENT_, CQ_ERR) X(IB_EVENT_, QP_FATAL) X(IB_EVENT_, QP_REQ_ERR)           \
	X(IB_EVENT_, QP_ACCESS_ERR) X(IB_EVENT_, COMM_EST) X(IB_EVENT_, SQ_DRAINED)    \
	X(IB_EVENT_, PORT_ACTIVE) X(IB_EVENT_, PORT_ERR) X(IB_EVENT_, SRQ_LIMIT_REACHED) \
	X(IB_EVENT_, QP_LAST_WQE_REACHED)

#define DCA_RETRANSMIT_WORDS(X)                                  \
	X(DCA_RETRANSMIT_, TIMEOUT) X(DCA_RETRANSMIT_, SEQUENCE) \
	X(DCA_RETRANSMIT_, RNR) X(DCA_RETRANSMIT_, PROBE) X(DCA_RETRANSMIT_, PAGE)

#define DCA_MKEY_WORDS(X) \
	X(DCA_MKEY_, REGISTER) X(DCA_MKEY_, DEREGISTER) X(DCA_MKEY_, BIND) X(DCA_MKEY_, INVALIDATE)

/* Through a second macro, since on some kernels a name is itself a macro. */
#define DCA_EXPORT_VALUE(value) TRACE_DEFINE_ENUM(value);
#define DCA_EXPORT_WORD(prefix, word) DCA_EXPORT_VALUE(prefix##word)
#define DCA_EXPORT_NAK(id, name) DCA_EXPORT_VALUE(DCA_NAK_##id)
#define DCA_EXPORT_INJECTION(id, name) DCA_EXPORT_VALUE(DCA_INJECT_##id)
#define DCA_EXPORT_DROP(id, name) DCA_EXPORT_VALUE(DCA_DROP_##id)

#define DCA_PRINT_WORD(prefix, word) { prefix##word, #word },
#define DCA_PRINT_NAK(id, name) { DCA_NAK_##id, #id },
#define DCA_PRINT_INJECTION(id, name) { DCA_INJECT_##id, name },
#define DCA_PRINT_DROP(id, name) { DCA_DROP_##id, #name },

/* The last entry is there to take the comma that a list ends with. */
#define dca_print(value, list, entry) __print_symbolic(value, list(entry) { -1, "UNKNOWN" })
#define dca_print_word(value, list) dca_print(value, list, DCA_PRINT_WORD)

#endif /* DCA_BASE_TRACE_H */
