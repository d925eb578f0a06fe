#pragma once

#include <vector>

#include "formats/trace/sheet.h"
#include "model/trace.h"

// The tables that replay and plan quotas take. docs/replay.md and docs/plan-quotas.md list their columns.
namespace gpuplan::replay {

enum class SheetKind { kJobs, kUsage, kShares };
SheetKind KindOfSheet(const Sheet& sheet);

// Without its times, a job is only something to place, and may be one that never ran.
enum class Timing { kNeeded, kIgnored };

// Plain, openb or sacct.
Result<Trace> ReadJobs(const Sheet& sheet, Timing timing, SkippedRecords& skipped, Notes& notes);
bool IsSacct(const Sheet& sheet);
Result<Trace> ReadSacct(const Sheet& sheet, Timing timing, SkippedRecords& skipped, Notes& notes);

Result<std::vector<TraceNode>> ReadNodes(const Sheet& sheet, SkippedRecords& skipped);
// "8xH100,cpu=192,memory=2Ti".
Result<TraceNode> ParseNodeShape(std::string_view text);

// In these two a bad row is an error, since the rest would be other quotas.
Result<StaticQuotas> ReadStaticQuotas(const Sheet& sheet, int64_t gpus_per_node, Notes& notes);
Result<std::vector<TeamShare>> ReadShares(const Sheet& sheet);

// Without `end`, the last rows hold for one more of the table's steps.
Result<UsageTable> ReadUsage(const Sheet& sheet, std::optional<Time> end, SkippedRecords& skipped,
                             Notes& notes);

Sheet::MaybeColumn TenantColumnOf(const Sheet& sheet);
constexpr std::string_view kNoTenant = "default";
// Bounds on one job or node, far above any real one.
constexpr int64_t kMostJobGpus = 100'000;
constexpr double kMostCores = 1e7;
constexpr double kMostMemoryMib = 1e11;

}  // namespace gpuplan::replay
