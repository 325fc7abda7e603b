// SPDX-License-Identifier: GPL-2.0
// The wording that failures and waits share. Each `qp` is a FULL_QPC.
#pragma once

#include "model/diagnosis.h"

namespace dca::phrases {

using dump::Record;

/// With its context and its process filled in.
Diagnosis about(const Record &context, const Evidence &evidence);

/// "RDMA WRITE", from the field `field`.
std::string operation(const Record &qp, std::string_view field);
/// "QP 18", "dca1 QP 18" or "QP 18 at 10.1.0.2"
std::string peer(const Record &qp);
/// "QP 18 belongs to server (pid 90)"; empty if that is not known, or it has the same owner.
std::string peer_owner(const Record &qp);
/// "QP 18 has no receive posted", in the past tense or the present.
std::string no_receive(const Record &qp, bool past);

/// "SEND wr_id 7 got no answer in 8 tries", for a QP that has a fault.
std::string summarise_fault(const Record &qp);

struct Silence {
    std::string cause;
    std::string text;
};

/// Why the oldest request of `qp` gets no answer.
Silence explain_silence(const Record &qp, const Evidence &evidence);

} // namespace dca::phrases
