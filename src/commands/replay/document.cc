#include <cmath>

#include "commands/outcome.h"
#include "commands/replay/views.h"
#include "commands/twin_support.h"
#include "report/words.h"

namespace gpuplan::replay {
namespace {

Column Figure(const char* title, int drop_order = 0) { return {Say(title), true, drop_order}; }

Span FaultCell(int64_t count) { return {CountCell(count).text, count > 0 ? Tone::kBad : Tone::kPlain}; }

// Columns that would be all zero or all unknown are left out.
class SparseTable {
 public:
  explicit SparseTable(size_t rows) { table_.rows.resize(rows); }

  template <typename Rows>
  void Add(Column column, const Rows& rows, const auto& cell) {
    std::vector<Span> cells;
    cells.reserve(rows.size());
    for (const auto& row : rows) cells.push_back(cell(row));
    const bool is_optional = column.drop_order > 0;
    const auto says_nothing = [](const Span& each) {
      return each.text == "0" || each.text == UnknownCell().text;
    };
    if (is_optional && std::ranges::all_of(cells, says_nothing)) return;
    table_.columns.push_back(std::move(column));
    for (size_t i = 0; i < cells.size(); ++i) table_.rows[i].cells.push_back(std::move(cells[i]));
  }

  Table Take() && { return std::move(table_); }

 private:
  Table table_;
};

template <typename Rows>
void AddOutcomeColumns(const Rows& rows, const auto& figures_of, SparseTable& table) {
  const auto add = [&](Column column, const auto& cell) {
    table.Add(std::move(column), rows, [&](const auto& row) { return cell(std::invoke(figures_of, row)); });
  };
  add(Figure("replay.mean-wait"), [](const Figures& each) { return WaitCell(each.waits, &Waits::mean); });
  add(Figure("replay.p95-wait"), [](const Figures& each) { return WaitCell(each.waits, &Waits::p95); });
  add(Figure("replay.worst-wait", 4),
      [](const Figures& each) { return WaitCell(each.waits, &Waits::worst); });
  add(Figure("replay.unstarted", 1), [](const Figures& each) { return FaultCell(each.Unstarted()); });
  add(Figure("replay.lost", 2),
      [](const Figures& each) { return CountCell(std::llround(std::ceil(each.lost_gpu_hours))); });
  add(Figure("replay.one-rack", 5), [](const Figures& each) { return PercentCell(each.in_one_rack); });
}

// The one that leaves the fewest jobs out, and of those the first with the least waiting.
const PolicyResult& BestOf(const std::vector<PolicyResult>& policies) {
  return *std::ranges::min_element(policies, {}, [](const PolicyResult& result) {
    return std::pair(result.all.Unstarted(), result.all.waits ? result.all.waits->mean : 0);
  });
}

Paragraph ReplayConclusion(const std::vector<PolicyResult>& policies) {
  const PolicyResult& first = policies.front();
  const PolicyResult& best = BestOf(policies);
  const Arguments arguments = {{"name", best.name},
                               {"wait", WaitCell(best.all.waits, &Waits::mean).text},
                               {"p95", WaitCell(best.all.waits, &Waits::p95).text},
                               {"other", first.name},
                               {"before", WaitCell(first.all.waits, &Waits::mean).text},
                               {"count", first.all.Unstarted() - best.all.Unstarted()}};
  if (!best.all.waits) return {Say("replay.none-start")};
  if (&best == &first) return {Say(policies.size() > 1 ? "replay.first-is-best" : "replay.waits", arguments)};
  return {
      Say(best.all.Unstarted() < first.all.Unstarted() ? "replay.starts-more" : "replay.best", arguments)};
}

Paragraph ReplaySetting(const ReplayReport& report) {
  std::string text = Say(
      report.nodes > 0 ? "replay.setting" : "replay.setting-no-nodes",
      {{"jobs", report.jobs}, {"tenants", report.tenants}, {"nodes", report.nodes}, {"gpus", report.gpus}});
  if (report.reserve > 0) text += " " + Say("replay.reserve", {{"count", report.reserve}});
  if (report.recorded) {
    text += " " + Say("replay.recorded", {{"wait", WaitCell(report.recorded, &Waits::mean).text},
                                          {"p95", WaitCell(report.recorded, &Waits::p95).text}});
  }
  return {.body = text};
}

BarChart WaitBars(const std::vector<std::pair<std::string, std::optional<Waits>>>& rows, double target) {
  BarChart chart{.most = std::max(1.0, target), .marker = target, .marker_label = Say("replay.p95-wait")};
  chart.bars.reserve(rows.size());
  for (const auto& [label, waits] : rows) {
    chart.bars.push_back({label, waits ? waits->p95 : 0, WaitCell(waits, &Waits::p95)});
    chart.most = std::max(chart.most, chart.bars.back().value);
  }
  return chart;
}

StackChart TimelineChart(const PolicyResult& result) {
  const Timeline& timeline = result.timeline;
  StackChart chart{.cuts = {timeline.start},
                   .layers = {{Say("replay.held"), "busy"}, {Say("replay.waiting"), "idle"}},
                   .unit = Say("unit.gpu")};
  for (const Timeline::Step& step : timeline.steps) {
    chart.cuts.push_back(chart.cuts.back() + timeline.step);
    chart.layers[0].values.push_back(step.held);
    chart.layers[1].values.push_back(step.waiting);
  }
  return chart;
}

Table TenantsTable(const std::vector<Figures>& tenants) {
  SparseTable table(tenants.size());
  table.Add({Say("replay.tenant")}, tenants, [](const Figures& each) { return each.tenant; });
  table.Add(Figure("replay.jobs"), tenants, [](const Figures& each) { return CountCell(each.jobs); });
  table.Add(Figure("replay.allocation", 3), tenants,
            [](const Figures& each) { return FinePercentCell(each.allocation); });
  table.Add(Figure("replay.peak", 6), tenants,
            [](const Figures& each) { return NumberCell(each.peak_gpus); });
  AddOutcomeColumns(tenants, std::identity(), table);
  return std::move(table).Take();
}

// A terminal has room for only one figure of each tenant under each policy.
Section TenantWaitsSection(const std::vector<PolicyResult>& policies, const View& view) {
  Table table{{{Say("replay.tenant")}, Figure("replay.jobs")}};
  for (const Figures& tenant : policies.front().tenants) {
    table.rows.push_back({{tenant.tenant, CountCell(tenant.jobs)}});
  }
  for (const PolicyResult& result : policies) {
    table.columns.push_back({result.name, true, std::max(0, static_cast<int>(table.columns.size()) - 3)});
    for (size_t i = 0; i < result.tenants.size(); ++i) {
      table.rows[i].cells.push_back(WaitCell(result.tenants[i].waits, &Waits::p95));
    }
  }
  return ShortSection("replay.tenant-waits", std::move(table), view);
}

std::vector<Section> PolicySections(const std::vector<PolicyResult>& policies, const View& view) {
  if (view.brief && policies.front().tenants.size() == 1) return {};
  if (view.brief && policies.size() > 1) return {TenantWaitsSection(policies, view)};
  if (view.brief) return {ShortSection("replay.by-tenant", TenantsTable(policies.front().tenants), view)};
  std::vector<Section> sections = {{Say("replay.by-tenant")}};
  for (const PolicyResult& result : policies) {
    Section& section = sections.emplace_back(Section{result.name, {}, true});
    if (!result.timeline.steps.empty()) section.blocks.emplace_back(TimelineChart(result));
    section.blocks.emplace_back(TenantsTable(result.tenants));
  }
  return sections;
}

Section PurchaseSection(const Purchase& purchase) {
  const PurchaseRequest& request = purchase.request;
  const std::vector<PurchaseRow>& rows = purchase.rows;
  SparseTable table(rows.size());
  const auto met = std::ranges::find(rows, true, &PurchaseRow::meets_target);
  table.Add(Figure("replay.new-nodes"), rows, [&](const PurchaseRow& row) {
    return Span(CountCell(row.nodes).text, met != rows.end() && &row == &*met ? Tone::kGood : Tone::kPlain);
  });
  table.Add(Figure("unit.gpu"), rows, [](const PurchaseRow& row) { return CountCell(row.gpus); });
  table.Add(Figure("replay.cost"), rows, [&](const PurchaseRow& row) {
    return MoneyCell(purchase.CostOf(row), purchase.currency, false);
  });
  table.Add(Figure("replay.allocation", 3), rows,
            [](const PurchaseRow& row) { return FinePercentCell(row.figures.allocation); });
  AddOutcomeColumns(rows, &PurchaseRow::figures, table);
  Section section{Say("replay.purchase", {{"gpus", request.shape.gpus}, {"model", request.shape.model}})};
  if (request.target_wait) {
    const PurchaseRow& row = met != rows.end() ? *met : rows.back();
    section.blocks.emplace_back(
        Paragraph{Say(met == rows.end() ? "replay.target-missed" : "replay.target-met",
                      {{"count", row.nodes}, {"wait", *request.target_wait}})});
  }
  section.blocks.emplace_back(std::move(table).Take());
  std::vector<std::pair<std::string, std::optional<Waits>>> bars;
  bars.reserve(rows.size());
  for (const PurchaseRow& row : rows) bars.emplace_back(fmt::format("+{}", row.nodes), row.figures.waits);
  section.blocks.emplace_back(WaitBars(bars, ToSeconds(request.target_wait.value_or(Duration()))));
  return section;
}

LineChart FillChart(const std::vector<PolicyResult>& policies, double Filled::Level::* figure) {
  const auto arrived = [](size_t percent) {
    return Say("replay.arrived", {{"share", Ratio{static_cast<double>(percent) / 100}}});
  };
  LineChart chart{.first_label = arrived(0), .last_label = arrived(policies.front().curve.size() - 1)};
  for (const PolicyResult& result : policies) {
    LineChart::Line& line = chart.lines.emplace_back(LineChart::Line{result.name});
    for (const Filled::Level& level : result.curve) {
      line.points.emplace_back(line.points.size(), level.*figure);
    }
  }
  return chart;
}

std::vector<Section> FillSections(const ReplayReport& report, const View& view) {
  const std::vector<PolicyResult>& policies = report.policies;
  const auto allocation = [](const PolicyResult& result) { return result.all.allocation.value_or(0); };
  const PolicyResult& best = *std::ranges::max_element(policies, {}, allocation);
  SparseTable table(policies.size());
  table.Add({Say("replay.policy")}, policies, [](const PolicyResult& each) { return each.name; });
  table.Add(Figure("replay.allocation"), policies,
            [&](const PolicyResult& each) { return FinePercentCell(allocation(each)); });
  table.Add(Figure("replay.seed-range", 1), policies, [](const PolicyResult& each) {
    const auto [least, most] = std::ranges::minmax(each.allocations);
    return each.allocations.size() > 1 ? Span(fmt::format("{:.1f}–{:.1f}%", 100 * least, 100 * most))
                                       : UnknownCell();
  });
  table.Add(Figure("replay.fragmentation"), policies,
            [](const PolicyResult& each) { return FinePercentCell(each.fragmentation); });
  table.Add(Figure("replay.unplaced"), policies, [&](const PolicyResult& each) {
    return CountCell(std::llround((1 - allocation(each)) * static_cast<double>(report.gpus)));
  });
  const std::string lead =
      Say("replay.fill-best", {{"name", best.name}, {"share", FinePercentCell(allocation(best)).text}});
  const std::string how =
      Say("replay.fill-setting", {{"share", Ratio{report.fill.value_or(0)}}, {"count", report.seeds}});
  std::vector<Section> sections = {
      {"", {Paragraph{lead, how}, ReplaySetting(report), std::move(table).Take()}}};
  if (view.brief) return sections;
  sections.front().blocks.emplace_back(FillChart(policies, &Filled::Level::allocated));
  return sections;
}

}  // namespace

Span FinePercentCell(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.1f}%", 100 * *ratio) : UnknownCell();
}

Span WaitCell(const std::optional<Waits>& waits, double Waits::* figure) {
  return waits ? FormatDuration(std::chrono::seconds(std::llround(*waits.*figure))) : UnknownCell();
}

Table PoliciesTable(const std::vector<PolicyResult>& policies) {
  SparseTable table(policies.size());
  table.Add({Say("replay.policy")}, policies, [](const PolicyResult& each) { return each.name; });
  table.Add(Figure("replay.allocation", 3), policies,
            [](const PolicyResult& each) { return FinePercentCell(each.all.allocation); });
  table.Add(Figure("replay.fragmentation", 3), policies,
            [](const PolicyResult& each) { return FinePercentCell(each.fragmentation); });
  AddOutcomeColumns(policies, &PolicyResult::all, table);
  table.Add(Figure("replay.deadlocks", 1), policies,
            [](const PolicyResult& each) { return FaultCell(each.deadlocks); });
  table.Add(Figure("replay.fairness", 6), policies, [](const PolicyResult& each) {
    return each.fairness ? Span(fmt::format("{:.2f}", *each.fairness)) : UnknownCell();
  });
  return std::move(table).Take();
}

std::vector<Section> FindingSections(const std::vector<Finding>& findings, bool brief) {
  constexpr size_t kFewFindings = 3;
  if (findings.empty()) return {};
  ItemList list;
  for (const Finding& finding : findings) {
    if (!brief || list.items.size() < kFewFindings) list.items.push_back(FindingItem(finding));
  }
  const size_t more = findings.size() - list.items.size();
  Section section{Say("report.findings"), {std::move(list)}};
  if (more > 0) {
    section.blocks.emplace_back(Paragraph{.body = {Say("simulate.more", {{"count", more}}), Tone::kMuted}});
  }
  return {std::move(section)};
}

Document ReplayDocument(const ReplayReport& report, const View& view) {
  if (report.fill) return {.title = Say("replay.fill-title"), .sections = FillSections(report, view)};
  Document document{
      .title = Say("replay.title"),
      .sections = {
          {"", {ReplayConclusion(report.policies), ReplaySetting(report), PoliciesTable(report.policies)}}}};
  std::vector<std::pair<std::string, std::optional<Waits>>> bars;
  bars.reserve(report.policies.size());
  for (const PolicyResult& result : report.policies) bars.emplace_back(result.name, result.all.waits);
  if (bars.size() > 1) document.sections.front().blocks.emplace_back(WaitBars(bars, 0));
  if (report.purchase) document.sections.push_back(PurchaseSection(*report.purchase));
  Append(document.sections, FindingSections(view.findings, view.brief));
  Append(document.sections, PolicySections(report.policies, view));
  return document;
}

}  // namespace gpuplan::replay
