#pragma once

#include <memory>

#include "analysis/cpu/report.h"
#include "commands/command.h"

// The steps that fill a report from what a request names.
namespace gpuplan::cpu {

// The profiles, allocation profiles and baseline that were given as files, URLs or content.
Result<Companions> ReadGiven(const Request& request, Report& report, Notes& notes);

// Ranks what the continuous profiler has, and reads the profile of the chosen consumer. `visible` are the
// namespaces to which a viewer is limited.
Status ReadProfiler(const SourceOptions& sources, Scope scope,
                    const std::optional<std::vector<std::string>>& visible, bool may_widen, Report& report,
                    Notes& notes);

Status ReadSampleProfile(Report& report, Notes& notes);

Result<Rate> RateFrom(const Request& request, Notes& notes);
Result<Content> RateToSave(const Request& request, const Rate& rate);

// The lines of the issues' functions.
Status ListSources(const std::string& folder, Report& report, Notes& notes);

}  // namespace gpuplan::cpu
