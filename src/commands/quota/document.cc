#include "commands/outcome.h"
#include "commands/quota/views.h"
#include "commands/twin_support.h"

namespace gpuplan {
namespace {

constexpr size_t kBriefQueueRows = 30;
constexpr size_t kBriefWaitingJobs = 5;

// A column of zeros is easier to read without them.
Span UnlessZero(double figure) { return figure > 0 ? NumberCell(figure) : Span("-", Tone::kMuted); }

Row QueueLine(const QueueRow& row, bool names_resource) {
  const auto if_known = [&](Span cell) { return row.knows_use ? std::move(cell) : UnknownCell(); };
  std::vector<std::string> remarks;
  if (row.kind != "ClusterQueue" && !row.volcano) remarks.push_back(row.kind);
  if (row.volcano && row.weight) {
    remarks.push_back(Say("quota.weight", {{"count", row.volcano->spec.weight}}));
  }
  if (row.volcano && !row.volcano->spec.IsOpen()) {
    remarks.emplace_back(NameOf(row.volcano->spec.state.value_or(volcano::QueueState::kUnknown)));
  }
  if (names_resource) remarks.push_back(row.resource.substr(row.resource.find('/') + 1));
  const std::string name = remarks.empty() ? row.name : fmt::format("{} ({})", row.name, Join(remarks, ", "));
  const Span none("-", Tone::kMuted);
  return {{name, row.KnowsNominal() ? CountCell(row.total.nominal) : UnknownCell(),
           if_known(CountCell(row.total.used)), if_known(UnlessZero(static_cast<double>(row.total.borrowed))),
           if_known(UnlessZero(row.total.lent)),
           if_known(row.fair_share > 0 ? PercentCell(row.fair_share) : none),
           row.knows_use && row.total.used == 0 ? none : PercentCell(row.use.Utilization()),
           if_known(UnlessZero(static_cast<double>(row.pending))),
           row.longest_wait ? Span(FormatDuration(*row.longest_wait), Tone::kWatch) : if_known(none)},
          row.depth + 1};
}

Section QueuesSection(const QuotaReport& report, Duration window, const View& view) {
  const std::vector<QueueRow>& queues = report.queues;
  if (queues.empty()) {
    return {"",
            {Paragraph{.body = Say(report.namespaces.empty() ? "quota.none" : "quota.none-in",
                                   {{"names", Join(report.namespaces, ", ")}})}}};
  }
  Table table{{{Say("column.queue")},
               {Say("column.nominal"), true},
               {Say("column.used"), true},
               {Say("column.borrowed"), true, 1},
               {Say("column.lent"), true, 2},
               {.title = Say("column.fair-share"),
                .numeric = true,
                .drop_order = 3,
                .legend = Say("quota.share-legend")},
               {.title = Say("column.utilization"),
                .numeric = true,
                .legend = Say("quota.utilization-legend", {{"window", window}})},
               {Say("column.pending"), true},
               {Say("column.waited"), true}}};
  const bool has_several = std::ranges::any_of(
      queues, [&](const QueueRow& row) { return row.resource != queues.front().resource; });
  const std::string* cluster = nullptr;
  for (const QueueRow& row : queues) {
    if (cluster == nullptr || *cluster != row.cluster) table.rows.push_back({{row.cluster}});
    cluster = &row.cluster;
    table.rows.push_back(QueueLine(row, has_several));
  }
  Section section = ShortSection("word.nothing", std::move(table), view, kBriefQueueRows);
  if (std::ranges::any_of(queues, &QueueRow::IsVolcanoLeaf)) {
    section.blocks.emplace_back(Paragraph{.body = {Say("quota.volcano-help"), Tone::kMuted}});
  }
  return section;
}

Section WaitingJobsSection(const QuotaReport& report, const std::string& explain, const View& view) {
  ItemList list;
  for (const WaitingJob& job : report.waiting) {
    if (view.brief && list.items.size() == kBriefWaitingJobs) break;
    const Standing& standing = job.standing;
    const std::string about =
        standing.waited
            ? Say("quota.waiting-job", {{"size", SizeWords(standing.size)}, {"time", *standing.waited}})
            : SizeWords(standing.size);
    list.items.push_back({{job.cluster + "/" + job.name.Text() + ":", about}, {Say(standing.summary)}});
    if (list.items.size() > 1) continue;
    list.items.back().command = fmt::format("{} --cluster {} -n {} {}", explain, ShellQuote(job.cluster),
                                            ShellQuote(job.name.ns), ShellQuote(job.name.workload));
  }
  const size_t more = report.waiting.size() - list.items.size();
  Section section{Say("simulate.waiting"), {std::move(list)}};
  if (more > 0) {
    section.blocks.emplace_back(Paragraph{.body = {Say("simulate.more", {{"count", more}}), Tone::kMuted}});
  }
  if (report.others_waiting > 0) {
    section.blocks.emplace_back(Paragraph{.body = Say("explain.others", {{"count", report.others_waiting}})});
  }
  return section;
}

// A terminal has room to say how each check went, and why only where it failed.
Section ChecklistSection(const std::vector<QuotaCheck>& checks, const View& view) {
  constexpr std::array kTones = {Tone::kGood, Tone::kBad, Tone::kMuted};
  Table table{{{Say("column.cluster")}}};
  for (const QuotaCheck::Name name : AllOf<QuotaCheck::Name>()) {
    table.columns.push_back({Say(TermOf("checklist-name", name))});
  }
  ItemList details;
  for (const QuotaCheck& check : checks) {
    if (check.name == QuotaCheck::Name::kTelemetry) table.rows.push_back({{check.cluster}});
    table.rows.back().cells.emplace_back(Say(TermOf("checklist-status", check.status)),
                                         kTones.at(static_cast<size_t>(check.status)));
    if (view.brief && check.status != QuotaCheck::Status::kFailed) continue;
    details.items.push_back(
        {{fmt::format("{}, {}:", check.cluster, Say(TermOf("checklist-name", check.name))),
          Say(check.detail)}});
  }
  Section section{Say("quota.checklist"), {std::move(table)}};
  if (!details.items.empty()) section.blocks.emplace_back(std::move(details));
  return section;
}

Section FlavorsSection(const std::vector<FlavorSupply>& flavors) {
  Table table{{{Say("column.cluster")},
               {Say("column.flavor")},
               {Say("column.resource")},
               {Say("column.nominal"), true},
               {Say("column.on-nodes"), true},
               {Say("column.at-pool-limits"), true}}};
  for (const FlavorSupply& each : flavors) {
    table.rows.push_back(
        {{each.cluster, each.flavor, each.resource, CountCell(each.nominal), CountCell(each.supply.now),
          each.supply.has_no_limit ? Say("simulate.no-limit") : CountCell(each.supply.at_limit)}});
  }
  return {Say("quota.supply"), {std::move(table)}};
}

Section RoomSection(const std::vector<FreeRoom>& rooms) {
  Table table{{{Say("column.cluster")},
               {Say("column.model")},
               {Say("column.gpus"), true},
               {Say("column.free"), true},
               {Say("column.largest-pod"), true}}};
  for (const FreeRoom& room : rooms) {
    table.rows.push_back({{room.cluster, room.model.empty() ? room.resource : room.model,
                           CountCell(room.total), CountCell(room.free),
                           room.nodes_for_it > 1 ? fmt::format("{} × {}", room.largest_pod, room.nodes_for_it)
                                                 : std::to_string(room.largest_pod)}});
  }
  return {Say("quota.room"), {std::move(table)}};
}

}  // namespace

Document QuotaDocument(const QuotaReport& report, Duration window, const std::string& explain,
                       const View& view) {
  Document document{.title = Say("quota.title"), .sections = {QueuesSection(report, window, view)}};
  std::vector<Section>& sections = document.sections;
  if (!report.waiting.empty() || report.others_waiting > 0) {
    sections.push_back(WaitingJobsSection(report, explain, view));
  }
  ItemList findings;
  for (const Finding& finding : view.findings) {
    findings.items.push_back(FindingItem(finding));
    if (view.brief && finding.severity < Severity::kRisk) findings.items.back().details.clear();
  }
  if (!findings.items.empty()) sections.push_back({Say("report.findings"), {std::move(findings)}});
  if (!view.brief && !report.flavors.empty()) sections.push_back(FlavorsSection(report.flavors));
  if (!view.brief && !report.room.empty()) sections.push_back(RoomSection(report.room));
  sections.push_back(ChecklistSection(report.checks, view));
  if (view.brief) sections.push_back({"", {Paragraph{.body = {Say("quota.more"), Tone::kMuted}}}});
  return document;
}

}  // namespace gpuplan
