#include "commands/assess/views.h"
#include "commands/outcome.h"

namespace gpuplan {
namespace {

constexpr size_t kBriefGroups = 24;

// A terminal names what is unknown in one line.
std::vector<Block> ObservationBlocks(const std::vector<aicr::Observation>& observations, bool brief) {
  Table table{{{.title = Say("assess.item"), .wraps = true},
               {.title = Say("assess.value"), .wraps = true},
               {Say("assess.scope")},
               {.title = Say("assess.path"), .wraps = true}}};
  std::vector<std::string> unknown;
  for (const aicr::Observation& observation : observations) {
    const aicr::Seen& seen = observation.seen;
    const std::string label = Say(fmt::format("about.{}", observation.id));
    if (brief && !seen.IsKnown()) {
      unknown.push_back(label);
      continue;
    }
    table.rows.push_back({{label,
                           seen.IsKnown() ? SeenInWords(seen) : UnknownCell(),
                           {Say(TermOf("scope", observation.AppliesTo())), Tone::kMuted},
                           {seen.path, Tone::kMuted}}});
  }
  std::vector<Block> blocks;
  if (!table.rows.empty()) blocks.emplace_back(std::move(table));
  if (!unknown.empty()) {
    blocks.emplace_back(
        Paragraph{.body = {Say("assess.unknown", {{"names", Join(unknown, ", ")}}), Tone::kMuted}});
  }
  return blocks;
}

// The report keeps a fixed order, so what matters most is also said above it.
Section AssessLead(const AssessReport& report, const View& view) {
  constexpr size_t kMostFirst = 3;
  const aicr::Snapshot& snapshot = *report.snapshot;
  const auto or_unknown = [](const std::string& text) { return text.empty() ? UnknownCell().text : text; };
  const std::string source =
      snapshot.is_from_objects
          ? Say("assess.without-snapshot")
          : Say("assess.source", {{"name", snapshot.name},
                                  {"time", or_unknown(snapshot.taken ? FormatTime(*snapshot.taken) : "")},
                                  {"version", or_unknown(snapshot.tool_version)}});
  Section lead{"", {Paragraph{.body = {source, Tone::kMuted}}}};
  ItemList first;
  for (const Finding& finding : view.findings) {
    if (finding.severity > Severity::kNormal && first.items.size() < kMostFirst) {
      first.items.push_back({FindingItem(finding).text});
    }
  }
  if (!first.items.empty()) lead.blocks.emplace_back(std::move(first));
  return lead;
}

Block KeyImageBlock(const AssessReport& report) {
  if (report.snapshot->Section("K8s.image") == nullptr) return Paragraph{.body = UnknownCell()};
  if (report.assessment.images.empty()) return Paragraph{.body = Say("assess.none-seen")};
  Table table{{{Say("assess.component")},
               {.title = Say("assess.tag"), .wraps = true},
               {.title = Say("assess.path"), .wraps = true}}};
  table.rows.reserve(report.assessment.images.size());
  for (const aicr::KeyImage& image : report.assessment.images) {
    table.rows.push_back(
        {{std::string(image.component), image.tag, {"K8s.image." + image.image, Tone::kMuted}}});
  }
  return table;
}

Table NodeGroupTable(const aicr::NodeInventory& inventory, aicr::Grouping by, size_t most) {
  Table table{{{Say(TermOf("grouping", by))},
               {Say("column.nodes"), true},
               {Say("column.gpus"), true},
               {.title = Say("assess.out"), .wraps = true},
               {.title = Say("assess.members"), .wraps = true}}};
  for (const aicr::NodeGroup& group : inventory.groups) {
    if (group.by != by || table.rows.size() == most) continue;
    std::vector<std::string> members;
    std::vector<std::string> out;
    for (const size_t at : group.members) {
      members.push_back(inventory.rows[at].name);
      if (inventory.rows[at].IsOut()) out.push_back(members.back());
    }
    table.rows.push_back({{group.name,
                           CountCell(group.nodes),
                           CountCell(group.gpus),
                           {JoinSome(out, 2), Tone::kBad},
                           {JoinSome(members, 2), Tone::kMuted}}});
  }
  return table;
}

Table AssessedNodeTable(const aicr::NodeInventory& inventory) {
  const auto known = [](const std::string& text) {
    return text.empty() ? Span("-", Tone::kMuted) : Span(text);
  };
  Table table{{{Say("column.name")},
               {Say("column.gpus"), true},
               {Say("column.model"), false, 2},
               {Say("about.driver"), false, 2},
               {.title = Say("column.state"), .wraps = true}}};
  std::vector<aicr::Grouping> groupings = AllOf<aicr::Grouping>();
  std::erase_if(groupings,
                [&](auto by) { return std::ranges::count(inventory.groups, by, &aicr::NodeGroup::by) == 0; });
  for (const aicr::Grouping by : groupings) table.columns.push_back({Say(TermOf("grouping", by)), false, 3});
  table.rows.reserve(inventory.rows.size());
  for (const aicr::NodeRow& row : inventory.rows) {
    const std::string state(
        Trim(fmt::format("{} {}", row.cordoned == true ? Say("assess.cordoned") : "", row.health)));
    table.rows.push_back({{row.name,
                           CountCell(row.gpus),
                           known(row.model),
                           known(row.driver),
                           {state, row.IsOut() ? Tone::kBad : Tone::kPlain}}});
    for (const aicr::Grouping by : groupings) table.rows.back().cells.push_back(known(row.Place(by)));
  }
  return table;
}

std::vector<Block> NodeInventoryBlocks(const aicr::NodeInventory& inventory, bool brief) {
  if (inventory.rows.empty()) return {Paragraph{.body = {Say("assess.no-nodes"), Tone::kMuted}}};
  std::vector<Block> blocks;
  for (const aicr::Grouping by : AllOf<aicr::Grouping>()) {
    Table table = NodeGroupTable(inventory, by, brief ? kBriefGroups : inventory.groups.size());
    if (!table.rows.empty()) blocks.emplace_back(std::move(table));
  }
  if (!brief || inventory.rows.size() <= kBriefGroups) {
    blocks.emplace_back(AssessedNodeTable(inventory));
  } else {
    blocks.emplace_back(
        Paragraph{.body = {Say("assess.more-nodes", {{"count", inventory.rows.size()}}), Tone::kMuted}});
  }
  return blocks;
}

std::vector<Block> FlagBlocks(const View& view) {
  constexpr size_t kBriefFlags = 8;
  if (view.findings.empty()) return {Paragraph{.body = Say("assess.no-flags")}};
  const size_t shown = view.brief ? std::min(kBriefFlags, view.findings.size()) : view.findings.size();
  ItemList list;
  list.items.reserve(shown);
  for (size_t i = 0; i < shown; ++i) list.items.push_back(FindingItem(view.findings[i]));
  std::vector<Block> blocks = {std::move(list)};
  if (shown < view.findings.size()) {
    blocks.emplace_back(Paragraph{
        .body = {Say("report.more-findings", {{"count", view.findings.size() - shown}}), Tone::kMuted}});
  }
  return blocks;
}

Section LackingSection(const AssessReport& report) {
  ItemList list;
  for (const std::string_view path : report.assessment.lacking) {
    list.items.push_back({{std::string(path) + ":", Say(fmt::format("lacking.{}", path))}});
  }
  return {Say(report.snapshot->is_from_objects ? "assess.snapshot-would-add" : "assess.not-recorded"),
          {std::move(list)}};
}

Table ReadingTable(const aicr::Entries& readings) {
  Table table{{{Say("assess.path")}, {Say("assess.value")}}};
  table.rows.reserve(readings.size());
  for (const auto& [path, value] : readings) table.rows.push_back({{path, ReplaceAll(value, "\t", " ")}});
  return table;
}

}  // namespace

Document AssessDocument(const AssessReport& report, const View& view) {
  const aicr::Assessment& assessment = report.assessment;
  Document document{.title = Say("assess.title", {{"name", report.name.substr(report.name.rfind('/') + 1)}})};
  std::vector<Section>& sections = document.sections;
  if (report.readings) {
    sections = {{"", {ReadingTable(*report.readings)}}};
    return document;
  }
  sections = {AssessLead(report, view),
              {Say("assess.identity"), ObservationBlocks(assessment.summary, false)},
              {Say("assess.insights")}};
  for (size_t i = 0; i < assessment.insights.size(); ++i) {
    const aicr::Insight& insight = assessment.insights[i];
    sections.push_back({fmt::format("{}. {}", i + 1, Say(fmt::format("insight.{}", insight.id))),
                        ObservationBlocks(insight.observations, view.brief), true});
  }
  Append(sections, {{Say("assess.software")},
                    {Say("assess.images"), {KeyImageBlock(report)}, true},
                    {Say("assess.system"), ObservationBlocks(assessment.system, view.brief), true},
                    {Say("assess.inventory"), NodeInventoryBlocks(assessment.inventory, view.brief)},
                    {Say("assess.flags"), FlagBlocks(view)},
                    {Say("assess.recipe"), {Code{"sh", report.recipe}}}});
  if (report.intent.empty())
    sections.back().blocks.emplace_back(Paragraph{.body = {Say("assess.no-intent"), Tone::kMuted}});
  if (!assessment.lacking.empty()) sections.push_back(LackingSection(report));
  return document;
}

}  // namespace gpuplan
