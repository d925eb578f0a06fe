#include "base/numbers.h"
#include "commands/outcome.h"
#include "commands/waste/views.h"
#include "report/words.h"

namespace gpuplan {
namespace {

constexpr size_t kMostRowsInBrief = 10;
constexpr size_t kMostWorkloadsInReport = 200;

Paragraph Aside(std::string_view id, const Arguments& arguments = {}) {
  return {.body = {Say(id, arguments), Tone::kMuted}};
}

Span GpusCell(double gpus) { return fmt::format("{:g}", std::round(gpus * 100) / 100); }

class WasteWriter {
 public:
  WasteWriter(const Waste& waste, const WasteView& asked, const View& view)
      : waste_(waste), asked_(asked), view_(view), currency_(waste.request.settings.prices.currency) {}

  Document Write() && {
    document_.title = asked_.month.empty()
                          ? Say("waste.title", {{"window", asked_.window}})
                          : Say("waste.month-title", {{"month", asked_.month}, {"zone", asked_.time_zone}});
    const bool is_filtered_away = !waste_.request.filter.IsEmpty() && waste_.findings.empty() &&
                                  waste_.showback.Total().hours.Total() <= 0;
    if (!waste_.judged || is_filtered_away) {
      document_.sections.push_back(
          {.blocks = {Paragraph{.body = Say(waste_.judged ? "inventory.none-match" : "waste.unjudged")}}});
      return std::move(document_);
    }
    const bool shows_advice = !view_.brief || !asked_.IsShowback();
    Section lead;
    if (asked_.month.empty()) lead.blocks.emplace_back(IdleHeadline());
    lead.blocks.emplace_back(CostHeadline());
    document_.sections.push_back(std::move(lead));
    if (shows_advice && asked_.month.empty()) AddAdvice();
    AddLedger();
    AddShowback();
    if (shows_advice && !asked_.month.empty()) AddAdvice();
    AddCoverage();
    if (!view_.brief && !view_.findings.empty()) {
      ItemList list;
      for (const Finding& finding : view_.findings) list.items.push_back(FindingItem(finding));
      document_.sections.push_back({Say("report.findings"), {std::move(list)}});
    }
    if (view_.brief) document_.sections.push_back({.blocks = Hints()});
    return std::move(document_);
  }

 private:
  [[nodiscard]] Paragraph IdleHeadline() const {
    const std::vector<const IdleHolder*> idle = waste_.With(Verdict::kIdle);
    Arguments arguments = {{"count", idle.size()}, {"idleFor", waste_.request.settings.thresholds.idle_for}};
    if (idle.empty()) {
      return {{Say(view_.complete ? "waste.none-idle" : "waste.none-seen-idle", arguments), Tone::kGood}};
    }
    double gpus = 0;
    double cost = 0;
    for (const IdleHolder* holder : idle) {
      gpus += holder->gpus;
      cost += holder->cost_per_month.value_or(0);
    }
    Append(arguments, {{"gpus", gpus}, {"money", Money{cost, currency_}}});
    const bool is_priced =
        std::ranges::all_of(idle, [](const IdleHolder* each) { return each->cost_per_month.has_value(); });
    return {
        {Say("waste.some-idle", arguments), Tone::kWatch},
        Say(is_priced ? "waste.idle-cost" : (cost > 0 ? "waste.idle-cost-at-least" : "waste.cost-unknown"),
            arguments)};
  }

  [[nodiscard]] Paragraph CostHeadline() const {
    const Charge& total = waste_.showback.Total();
    const Arguments arguments = {
        {"hours", AmountCell(total.hours.Total()).text},
        {"money", Money{static_cast<double>(total.cents) / 100, currency_}},
        {"idleMoney", Money{static_cast<double>(total.idle_cents) / 100, currency_}},
        {"busy", Ratio{ShareOf(total.hours[Use::kBusy], total.hours.Total()).value_or(0)}},
        {"unpriced", AmountCell(total.unpriced_hours).text}};
    std::string text = Say(total.Cost() ? "waste.total" : "waste.total-unpriced", arguments);
    if (std::ranges::any_of(waste_.coverage, &Coverage::assumed_prices)) {
      text += " " + Say("waste.prices-assumed");
    }
    if (waste_.request.spread) text += " " + Say("waste.spread");
    return {.body = text};
  }

  // In brief, a long table is cut.
  void AddTable(std::string title, Table table, size_t most = std::numeric_limits<size_t>::max()) {
    if (table.rows.empty()) return;
    if (view_.brief && !asked_.by) most = kMostRowsInBrief;
    const size_t hidden = table.rows.size() - std::min(table.rows.size(), most);
    table.rows.resize(table.rows.size() - hidden);
    document_.sections.push_back({std::move(title), {std::move(table)}});
    if (hidden > 0) {
      document_.sections.back().blocks.emplace_back(Aside("waste.more-rows", {{"count", hidden}}));
    }
  }

  [[nodiscard]] static Span WhyCell(const IdleHolder& holder) {
    if (holder.verdict == Verdict::kKept) {
      return Say("waste.kept-until", {{"time", holder.keep_until.value_or(Time())}});
    }
    if (holder.verdict == Verdict::kContradicted) {
      return Say("waste.draws", {{"watts", holder.watts.value_or(0)}});
    }
    return holder.verdict == Verdict::kStandby ? Span(Say("waste.standby")) : Span(holder.contact);
  }

  void AddHolders(std::string_view title, std::initializer_list<Verdict> verdicts) {
    const bool is_advice = *verdicts.begin() <= Verdict::kPartlyIdle;
    Table table{{{Say("column.cluster"), false, 2},
                 {Say("column.workload")},
                 {Say("column.team"), false, 1},
                 {Say("column.gpus"), true},
                 {Say("column.idle-for"), true},
                 {Say("column.per-month"), true},
                 {Say(is_advice ? "column.contact" : "column.why"), false, is_advice ? 3 : 0}}};
    for (const IdleHolder& holder : waste_.holders) {
      if (!Has(verdicts, holder.verdict)) continue;
      std::string gpus = GpusCell(holder.gpus).text;
      if (holder.verdict == Verdict::kPartlyIdle) gpus += "/" + GpusCell(holder.held_gpus).text;
      table.rows.push_back({{holder.cluster, holder.ns + "/" + holder.workload, holder.team, gpus,
                             FormatDuration(std::chrono::floor<std::chrono::minutes>(holder.idle_for)) +
                                 (holder.or_longer ? "+" : ""),
                             MoneyCell(holder.cost_per_month, currency_, false), WhyCell(holder)}});
    }
    AddTable(Say(title), std::move(table));
  }

  void AddAdvice() {
    AddHolders("waste.idle-holders", {Verdict::kIdle});
    AddHolders("waste.partly-idle", {Verdict::kPartlyIdle});
    Table table{{{Say("column.cluster"), false, 2},
                 {Say("column.workload")},
                 {Say("column.team"), false, 3},
                 {Say("column.has"), false, 1},
                 {Say("column.fits")},
                 {Say("column.saving"), true}}};
    const auto devices = [](int64_t count, const std::string& model, const std::string& profile) {
      return fmt::format("{} × {}", count, profile.empty() ? model : profile);
    };
    for (const Oversized& each : waste_.oversized) {
      const Holding& pod = each.FirstPod();
      const HeldDevice& held = pod.devices.front();
      const Fit& fit = each.fits.front();
      table.rows.push_back({{each.cluster, pod.pod.ns + "/" + pod.workload, pod.team,
                             devices(std::ssize(pod.devices), held.gpu->model,
                                     held.AsSlice() != nullptr ? held.AsSlice()->profile : ""),
                             devices(fit.devices, fit.model, fit.profile),
                             MoneyCell(fit.saving_per_month, currency_, false)}});
    }
    AddTable(Say("waste.oversized"), std::move(table));
    AddHolders("waste.excused", {Verdict::kStandby, Verdict::kKept, Verdict::kContradicted});
  }

  void AddLedger() {
    const Hours& hours = waste_.showback.Total().hours;
    Table table{{{Say("column.state")}, {Say("column.gpu-hours"), true}, {Say("column.share"), true}}};
    for (const Use use : AllOf<Use>()) {
      const std::optional<double> known = waste_.Knows(use) ? std::optional(hours[use]) : std::nullopt;
      table.rows.push_back({{Say(TermOf("use", use)), AmountCell(known),
                             known ? PercentCell(ShareOf(*known, hours.Total())) : ""}});
    }
    document_.sections.push_back({Say("waste.ledger"), {std::move(table), LedgerChart(waste_)}});
  }

  [[nodiscard]] static std::vector<Span> NameCells(const Account& account, Grouping grouping) {
    if (grouping == Grouping::kModel) return {account.model.empty() ? UnknownCell() : account.model};
    const auto named = [&](const std::string& name) {
      return account.party == Bearer::kHolder ? Span(name)
                                              : Span(Say(TermOf("party", account.party)), Tone::kMuted);
    };
    if (grouping == Grouping::kTeam) return {named(account.team)};
    if (grouping == Grouping::kNamespace) return {named(account.ns), account.cluster};
    std::vector<Span> cells = {
        named(account.ns + "/" + (account.workload.empty() ? Say("waste.deleted-pods") : account.workload)),
        account.cluster, account.team};
    if (grouping == Grouping::kLine) {
      cells.emplace_back(std::string(Trim(account.model + " " + account.price_name)));
    }
    return cells;
  }

  [[nodiscard]] Row ChargeRow(std::vector<Span> cells, const Charge& charge) const {
    const bool cents = asked_.IsShowback() || !view_.brief;
    Append(cells,
           {AmountCell(charge.hours.Total()), AmountCell(charge.held_hours),
            AmountCell(charge.hours[Use::kBusy]), AmountCell(charge.hours[Use::kIdle]),
            MoneyCell(charge.IdleCost(), currency_, cents), MoneyCell(charge.Cost(), currency_, cents)});
    return {std::move(cells)};
  }

  void AddCharges(Grouping grouping) {
    constexpr std::array kTitles = {"column.team", "column.namespace", "column.workload", "column.model",
                                    "column.workload"};
    Table table{{{Say(kTitles.at(static_cast<size_t>(grouping)))},
                 {Say("column.cluster"), false, 2},
                 {Say("column.team"), false, 5},
                 {Say("column.model"), false, 1}}};
    const size_t names = NameCells({}, grouping).size();
    table.columns.resize(names);
    Append(table.columns, {{Say("column.gpu-hours"), true},
                           {Say("column.held"), true, 4},
                           {Say("column.busy"), true},
                           {Say("column.idle"), true},
                           {Say("column.idle-cost"), true, 3},
                           {Say("column.cost"), true}});
    // What is left out is one row, so that the rest still add up.
    size_t most = view_.brief && !asked_.IsShowback() ? kMostRowsInBrief : kMostWorkloadsInReport;
    if (asked_.by == grouping || (grouping == Grouping::kTeam && asked_.IsShowback())) {
      most = std::numeric_limits<size_t>::max();
    }
    Charge others;
    size_t hidden = 0;
    const auto label = [&](std::string text) {
      std::vector<Span> cells(names);
      cells.front() = std::move(text);
      return cells;
    };
    for (const Charge& charge : waste_.showback.By(grouping)) {
      if (charge.account.party == Bearer::kHolder && table.rows.size() >= most) {
        others.Add(charge);
        ++hidden;
      } else {
        table.rows.push_back(ChargeRow(NameCells(charge.account, grouping), charge));
      }
    }
    if (hidden > 0) {
      table.rows.insert(table.rows.begin() + static_cast<ptrdiff_t>(most),
                        ChargeRow(label(Say("waste.others", {{"count", hidden}})), others));
    }
    table.rows.push_back(ChargeRow(label(Say("column.total")), waste_.showback.Total()));
    document_.sections.push_back({Say(TermOf("waste-by", grouping)), {std::move(table)}});
  }

  void AddShowback() {
    if (view_.brief || asked_.by) return AddCharges(asked_.by.value_or(Grouping::kTeam));
    for (const Grouping grouping :
         {Grouping::kTeam, Grouping::kModel, Grouping::kNamespace, Grouping::kWorkload}) {
      AddCharges(grouping);
    }
  }

  void AddCoverage() {
    Table table{{{Say("column.cluster")},
                 {Say("column.measured"), true},
                 {Say("column.objects"), true},
                 {Say("column.resolution"), true}}};
    const double window = ToHours(waste_.request.window.Length());
    for (const Coverage& each : waste_.coverage) {
      const std::string step = FormatDuration(each.finest) +
                               (each.finest == each.coarsest ? "" : "–" + FormatDuration(each.coarsest));
      table.rows.push_back({{each.cluster, PercentCell(ToHours(each.with_activity) / window),
                             PercentCell(ToHours(each.with_objects) / window),
                             each.coarsest > Duration::zero() ? step : UnknownCell()}});
    }
    document_.sections.push_back({Say("waste.coverage"), {std::move(table)}});
  }

  [[nodiscard]] std::vector<Block> Hints() const {
    std::vector<Block> hints;
    if (!AllowsRightSizing(waste_.request) && !asked_.IsShowback()) {
      hints.emplace_back(Aside("waste.sizing-hint"));
    }
    hints.emplace_back(Aside("waste.details-hint", {{"count", view_.findings.size()}}));
    return hints;
  }

  const Waste& waste_;
  const WasteView& asked_;
  const View& view_;
  const std::string& currency_;
  Document document_;
};

}  // namespace

StackChart LedgerChart(const Waste& waste) {
  StackChart chart{.cuts = waste.request.cuts, .unit = Say("column.gpus")};
  for (const Use use : AllOf<Use>()) {
    StackChart::Layer& layer =
        chart.layers.emplace_back(StackChart::Layer{Say(TermOf("use", use)), std::string(NameOf(use))});
    for (size_t i = 0; i < waste.timeline.size(); ++i) {
      layer.values.push_back(waste.timeline[i][use] / ToHours(chart.cuts[i + 1] - chart.cuts[i]));
    }
  }
  return chart;
}

Document WasteDocument(const Waste& waste, const WasteView& asked, const View& view) {
  return WasteWriter(waste, asked, view).Write();
}

}  // namespace gpuplan
