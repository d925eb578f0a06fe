#pragma once

#include <string>

#include "analysis/quota/quota_report.h"
#include "commands/command.h"

namespace gpuplan {

Json::Object QuotaJson(const QuotaReport& report, Duration window);
std::string QuotaOutline();
DataTable QuotaTable(const QuotaReport& report);
// `explain` is the start of a command that reads the same sources.
Document QuotaDocument(const QuotaReport& report, Duration window, const std::string& explain,
                       const View& view);

}  // namespace gpuplan
