#include <set>

#include "commands/diff/views.h"
#include "report/glyphs.h"
#include "report/words.h"

namespace gpuplan {
namespace {

constexpr size_t kBriefDifferences = 12;  // Of each group.

// A file's own name is enough where no other has it.
std::vector<std::string> StateTitles(const DiffReport& report) {
  std::vector<std::string> whole;
  std::vector<std::string> own;
  for (const AssessedState& state : report.states) {
    whole.push_back(state.name);
    own.push_back(state.name.substr(state.name.rfind('/') + 1));
  }
  return std::set(own.begin(), own.end()).size() == own.size() ? own : whole;
}

Span DifferenceCell(const aicr::Difference& difference, size_t side, bool brief) {
  constexpr size_t kBriefValue = 72;
  const std::optional<std::string>& value = difference.values[side];
  const bool is_unknown = (difference.area == aicr::Area::kSummary && difference.path != "cluster") ||
                          difference.excuse == aicr::Excuse::kUnrecorded;
  Span cell = is_unknown ? UnknownCell() : Span("-", Tone::kMuted);
  if (value) cell = value->empty() ? "\"\"" : ReplaceAll(*value, "\t", " ");
  if (brief) cell.text = Shorten(Printable(cell.text), kBriefValue);
  return difference.OddOneOut() == side ? Span("* " + cell.text, Tone::kWatch) : cell;
}

Table DifferenceTable(const DiffReport& report, const std::vector<const aicr::Difference*>& differences,
                      bool brief) {
  Table table{{{Say("diff.severity")}, {.title = Say("diff.what"), .wraps = true}}};
  for (std::string& title : StateTitles(report))
    table.columns.push_back({.title = std::move(title), .wraps = true});
  const bool names_nodes =
      std::ranges::any_of(differences, [](const auto* each) { return !each->nodes.empty(); });
  if (names_nodes) table.columns.push_back({.title = Say("column.nodes"), .wraps = true});
  table.rows.reserve(differences.size());
  for (const aicr::Difference* difference : differences) {
    std::string name = DifferenceName(*difference);
    // The heading of the group stands for these.
    for (const std::string_view prefix : {"NodeTopology.label.", "OS.sysctl./proc/sys/", "SystemD."}) {
      if (brief && name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    const bool is_excused = difference->excuse != aicr::Excuse::kNone;
    Row row{{is_excused ? Span(Say(TermOf("excuse", difference->excuse)), Tone::kMuted)
                        : SeverityCell(difference->severity),
             difference->cluster.empty() ? name : fmt::format("{}: {}", difference->cluster, name)}};
    for (size_t i = 0; i < report.states.size(); ++i)
      row.cells.push_back(DifferenceCell(*difference, i, brief));
    if (names_nodes) row.cells.emplace_back(JoinSome(difference->nodes));
    table.rows.push_back(std::move(row));
  }
  return table;
}

Section DiffLead(const DiffReport& report) {
  const auto [added, removed, changed] = report.readings;
  Section lead{
      "",
      {Paragraph{
          Say(report.meaningful > 0 ? "diff.meaningful" : "diff.alike", {{"count", report.meaningful}}),
          Say("diff.counts", {{"added", added}, {"removed", removed}, {"changed", changed}})}}};
  if (report.states.size() < 3) return lead;
  std::vector<int64_t> times(report.states.size());
  for (const aicr::Difference& difference : report.differences) {
    const std::optional<size_t> odd = difference.OddOneOut();
    if (odd && difference.IsDrift()) ++times[*odd];
  }
  if (const auto most = std::ranges::max_element(times); *most > 0) {
    const std::string name = StateTitles(report)[static_cast<size_t>(most - times.begin())];
    lead.blocks.emplace_back(Paragraph{.body = Say("diff.odd", {{"name", name}, {"count", *most}})});
  }
  return lead;
}

}  // namespace

Document DiffDocument(const DiffReport& report, const View& view) {
  Document document{.title = Say("diff.title", {{"names", JoinSome(StateTitles(report), 4)}})};
  if (report.states.size() < 2) return document;
  document.sections = {DiffLead(report)};
  // The groups are in the order of their gravest differences.
  std::vector<aicr::Area> areas;
  std::map<aicr::Area, std::vector<const aicr::Difference*>> shown;
  size_t left_out = 0;
  for (const aicr::Difference& difference : report.differences) {
    const bool is_asked_for = difference.excuse == aicr::Excuse::kCounter;
    if (view.brief && !is_asked_for &&
        (difference.severity == Severity::kNormal || shown[difference.area].size() >= kBriefDifferences)) {
      ++left_out;
      continue;
    }
    if (!Has(areas, difference.area)) areas.push_back(difference.area);
    shown[difference.area].push_back(&difference);
  }
  for (const aicr::Area area : areas) {
    document.sections.push_back(
        {Say(TermOf("area", area)), {DifferenceTable(report, shown[area], view.brief)}});
  }
  std::string rest = left_out > 0 ? Say("diff.more", {{"count", left_out}}) : "";
  if (report.counters > 0 && !report.shows_counters)
    rest += " " + Say("diff.counters", {{"count", report.counters}});
  if (!rest.empty())
    document.sections.push_back({"", {Paragraph{.body = {std::string(Trim(rest)), Tone::kMuted}}}});
  return document;
}

}  // namespace gpuplan
