#include "commands/forecast/views.h"
#include "report/words.h"

namespace gpuplan {
namespace {

// The rest are in the JSON.
constexpr size_t kMostWorkloadRows = 200;

std::string RateFigure(double rate) {
  return rate >= 100 ? AmountCell(rate, 0).text : fmt::format("{:.3g}", rate);
}

Span CapacityCell(const serving::Sizing& sizing) {
  if (!sizing.capacity) return UnknownCell();
  const std::string low = RateFigure(*sizing.capacity);
  const std::string high = RateFigure(*sizing.capacity * ShareOf(sizing.load, sizing.least_load).value_or(1));
  return low == high ? low : low + "–" + high;
}

std::vector<Span> LimitCells(const serving::Entry& entry) {
  const serving::Service& service = entry.service;
  if (!entry.prospect || !service.sizing) return {};
  const serving::Prospect& prospect = *entry.prospect;
  const serving::Headroom& headroom = prospect.headroom;
  return {service.peak_rate ? RateFigure(*service.peak_rate) : UnknownCell(),
          CapacityCell(*service.sizing),
          Say(TermOf("sizing", service.sizing->evidence)),
          GrowthCell(service.growth),
          fmt::format("{} → {}", service.running, std::max(prospect.needed, prospect.wanted)),
          {BreaksCell(headroom.breaks_at, headroom.risk).text, SeverityCell(headroom.risk).tone},
          headroom.constraint ? Say(TermOf("constraint", *headroom.constraint)) : ""};
}

std::vector<Span> PreparationCells(const serving::Entry& entry) {
  if (!entry.prospect) return {};
  const serving::Prospect& prospect = *entry.prospect;
  Span rollout = UnknownCell();
  if (prospect.rollout) {
    rollout = {Say(TermOf("rollout", prospect.rollout->outcome), {{"count", prospect.rollout->unavailable}}),
               prospect.rollout->outcome == serving::Rollout::Outcome::kFits ? Tone::kPlain : Tone::kWatch};
  }
  return {prospect.readiness ? FormatDuration(prospect.readiness->median) : UnknownCell(),
          prospect.readiness ? FormatDuration(prospect.readiness->longest) : UnknownCell(),
          prospect.min_replicas ? std::to_string(*prospect.min_replicas) : "", rollout};
}

std::vector<Span> RoleCells(const serving::Entry& entry) {
  return {Say(TermOf("role", entry.service.role)), Say(RoleReason(entry.service)), entry.service.model};
}

Section PerWorkload(const char* title, const serving::Report& report, bool only_serving,
                    std::vector<Column> columns, std::vector<Span> (*cells_of)(const serving::Entry&)) {
  Table table{.columns = {{Say("column.cluster"), false, 1}, {Say("column.workload")}}};
  Append(table.columns, std::move(columns));
  size_t more = 0;
  for (const size_t at : report.ranking) {
    const serving::Entry& entry = report.entries[at];
    if (only_serving && !entry.service.Serves()) continue;
    if (table.rows.size() == kMostWorkloadRows) {
      ++more;
      continue;
    }
    std::vector<Span> cells = {entry.cluster, entry.service.ShortText()};
    Append(cells, cells_of(entry));
    cells.resize(table.columns.size(), UnknownCell());
    table.rows.push_back({std::move(cells)});
  }
  Section section{Say(title), {}, true};
  if (!table.rows.empty()) section.blocks.emplace_back(std::move(table));
  if (more > 0) {
    section.blocks.emplace_back(
        Paragraph{.body = {Say("forecast.more-workloads", {{"count", more}}), Tone::kMuted}});
  }
  return section;
}

}  // namespace

std::vector<Section> WorkloadTables(const serving::Report& report) {
  std::vector<Section> sections = {
      PerWorkload("forecast.limits", report, true,
                  {{Say("column.peak-rate"), true, 4},
                   {Say("column.capacity"), true, 2},
                   {Say("column.sized-by"), false, 3},
                   {Say("column.growth"), true, 5},
                   {Say("column.replica-change"), true},
                   {Say("column.breaks-at"), true},
                   {Say("column.constraint")}},
                  LimitCells),
      PerWorkload("forecast.preparation", report, true,
                  {{Say("column.ready-median"), true},
                   {Say("column.ready-longest"), true, 2},
                   {"minReplicas", true},
                   {Say("column.rollout")}},
                  PreparationCells),
      PerWorkload("forecast.roles", report, false,
                  {{Say("column.role")}, {Say("column.role-reason")}, {Say("column.served-model"), false, 2}},
                  RoleCells)};
  std::erase_if(sections, [](const Section& section) { return section.blocks.empty(); });
  return sections;
}

}  // namespace gpuplan
