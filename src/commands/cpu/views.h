#pragma once

#include <string>

#include "analysis/cpu/report.h"
#include "commands/command.h"

namespace gpuplan::cpu {

std::string ReportOutline();
Json::Object ReportJson(const Report& report);
DataTable ReportTable(const Report& report);
Document ReportDocument(const Report& report, const View& view);

// Sentences and data that the document and the web page share.
std::string Conclusion(const Report& report);
std::string ComparisonSentence(const Report& report, const Comparison& comparison);
Json CallsJson(const Report& report);

}  // namespace gpuplan::cpu
