// SPDX-License-Identifier: GPL-2.0
// What `run` found out about a command, as text, Markdown, JSON and JUnit XML.
#pragma once

#include "model/run_report.h"

namespace dca {

std::string report_text(const RunReport &report);
std::string report_markdown(const RunReport &report);
std::string report_json(const RunReport &report);
std::string report_junit(const RunReport &report);

} // namespace dca
