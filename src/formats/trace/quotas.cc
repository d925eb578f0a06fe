// Tables with a row for each team: its quota, its share, or its usage at a time.

#include <cmath>
#include <set>

#include "base/text.h"
#include "formats/trace/read.h"

namespace gpuplan::replay {
namespace {

constexpr double kMostTeamGpus = 1e6;
constexpr std::string_view kUsageHeader = "timestamp,tenant,quota_gpus,running_gpus,pending_gpus";

Result<Sheet::Column> RequireTenants(const Sheet& sheet, std::string_view example) {
  const Sheet::MaybeColumn column = TenantColumnOf(sheet);
  return column ? *column : sheet.Require({"tenant"}, example);
}

// Calls `read(row, team)`. No team may have two rows.
Status ForEachTeam(const Sheet& sheet, std::string_view example,
                   const std::function<Status(const TextRow&, const std::string&)>& read) {
  ASSIGN_OR_RETURN(const Sheet::Column tenant, RequireTenants(sheet, example));
  SkippedRecords skipped;
  std::set<std::string> seen;
  RETURN_IF_ERROR(sheet.ForEachRow(skipped, [&](const TextRow& row, size_t /*index*/) -> Status {
    const std::string team(row.Cell(tenant.index));
    if (team.empty()) return sheet.Bad(row, tenant);
    if (!seen.insert(team).second) return BadInput(fmt::format("\"{}\" is there twice", Excerpt(team)));
    return read(row, team);
  }));
  return skipped.Count() == 0 ? Ok() : BadInput(skipped.First(), "Correct that line.");
}

Duration ShortestGap(const std::set<Time>& times) {
  Duration shortest = Duration::max();
  for (auto at = times.begin(); std::next(at) != times.end(); ++at) {
    shortest = std::min(shortest, *std::next(at) - *at);
  }
  return shortest;
}

}  // namespace

SheetKind KindOfSheet(const Sheet& sheet) {
  if (sheet.Find({"runninggpus", "running"})) return SheetKind::kUsage;
  const bool has_times =
      sheet.Find({"submit", "submits", "submittime", "duration", "creationtime"}).has_value();
  return sheet.Find({"share", "shares", "weight"}) && !has_times ? SheetKind::kShares : SheetKind::kJobs;
}

Result<StaticQuotas> ReadStaticQuotas(const Sheet& sheet, int64_t gpus_per_node, Notes& notes) {
  constexpr std::string_view kHeader = "tenant,gpus";
  const Sheet::MaybeColumn nodes = sheet.Find({"nodes", "nodenum", "numnodes"});
  const Result<Sheet::Column> gpus = sheet.Require({"gpus", "quota", "quotagpus"}, kHeader);
  if (!gpus && !nodes) return Failure(gpus.error());
  if (!gpus) notes.Assume("replay.quota-in-nodes", {{"gpus", gpus_per_node}});
  StaticQuotas quotas;
  RETURN_IF_ERROR(ForEachTeam(sheet, kHeader, [&](const TextRow& row, const std::string& team) -> Status {
    ASSIGN_OR_RETURN(const double amount, sheet.Number(row, gpus ? *gpus : nodes, kMostTeamGpus));
    quotas.limits[team] = std::llround(amount * kWholeGpu) * (gpus ? 1 : gpus_per_node);
    return Ok();
  }));
  return quotas;
}

Result<std::vector<TeamShare>> ReadShares(const Sheet& sheet) {
  constexpr std::string_view kHeader = "team,share,role";
  ASSIGN_OR_RETURN(const Sheet::Column share, sheet.Require({"share", "shares", "weight"}, kHeader));
  const Sheet::MaybeColumn role = sheet.Find({"role"});
  std::vector<TeamShare> shares;
  RETURN_IF_ERROR(ForEachTeam(sheet, kHeader, [&](const TextRow& row, const std::string& team) -> Status {
    ASSIGN_OR_RETURN(const double weight, sheet.Number(row, share, kMostTeamGpus));
    const std::string kind = Lower(Sheet::Text(row, role));
    if (!Has(std::array{"", "production", "research"}, kind)) {
      return BadInput("a role is production or research");
    }
    shares.push_back({team, weight, kind == "production"});
    return Ok();
  }));
  return shares;
}

Result<UsageTable> ReadUsage(const Sheet& sheet, std::optional<Time> end, SkippedRecords& skipped,
                             Notes& notes) {
  ASSIGN_OR_RETURN(const Sheet::Column time, sheet.Require({"timestamp", "time", "date"}, kUsageHeader));
  ASSIGN_OR_RETURN(const Sheet::Column tenant, RequireTenants(sheet, kUsageHeader));
  ASSIGN_OR_RETURN(const Sheet::Column quota, sheet.Require({"quota", "quotagpus"}, kUsageHeader));
  ASSIGN_OR_RETURN(const Sheet::Column running, sheet.Require({"running", "runninggpus"}, kUsageHeader));
  ASSIGN_OR_RETURN(const Sheet::Column pending, sheet.Require({"pending", "pendinggpus"}, kUsageHeader));
  const std::vector<std::optional<Time>> times = sheet.Times(time, notes);
  UsageTable table;
  std::set<Time> distinct;
  RETURN_IF_ERROR(sheet.ForEachRow(skipped, [&](const TextRow& row, size_t index) -> Status {
    const std::optional<Time>& at = times[index];
    if (!at || row.Cell(tenant.index).empty()) return sheet.Bad(row, at ? tenant : time);
    UsageRow usage{*at};
    ASSIGN_OR_RETURN(usage.quota, sheet.Number(row, quota, kMostTeamGpus));
    ASSIGN_OR_RETURN(usage.running, sheet.Number(row, running, kMostTeamGpus));
    ASSIGN_OR_RETURN(usage.pending, sheet.Number(row, pending, kMostTeamGpus));
    if (end && *at >= *end) return Ok();
    table.tenants[std::string(row.Cell(tenant.index))].push_back(usage);
    distinct.insert(*at);
    return Ok();
  }));
  if (distinct.size() < (end ? 1 : 2)) {
    return Unavailable("its rows cover no time",
                       "Give rows of several times, and an --at that is after them.");
  }
  for (auto& [name, rows] : table.tenants) std::ranges::stable_sort(rows, {}, &UsageRow::time);
  table.span = {*distinct.begin(), end ? *end : *distinct.rbegin() + ShortestGap(distinct)};
  if (!end) notes.Assume("quota-plan.table-ends", {{"time", table.span.end}});
  return table;
}

}  // namespace gpuplan::replay
