#include "base/program.h"
#include "commands/forecast/views.h"
#include "commands/outcome.h"
#include "commands/status/views.h"
#include "commands/waste/views.h"
#include "report/words.h"

namespace gpuplan::status {
namespace {

constexpr size_t kRelatedInBrief = 2;
constexpr size_t kRelatedInFull = 6;
constexpr size_t kMostTeams = 8;
constexpr size_t kMostPools = 12;

Span FirstBreakCell(const Picture& picture) {
  if (const PoolForecast* first = picture.FirstToBreak()) {
    const std::optional<double> headroom = first->projection.breaks_at;
    return headroom ? GrowthCell(*headroom) : Say("status.no-limit");
  }
  return picture.forecast && picture.forecast->IsEachMeasured() ? Say("status.no-limit") : UnknownCell();
}

Span IdleCostCell(const Picture& picture) {
  const std::optional<double> cost = picture.IdleCostPerMonth();
  Span cell = MoneyCell(cost, picture.currency, false);
  if (cost && !picture.areas.at(Area::kWaste).complete) {
    cell.text = Say("status.at-least", {{"amount", cell.text}});
  }
  return cell;
}

Figures HeadlineFigures(const Picture& picture) {
  const std::string window = picture.waste ? FormatDuration(picture.waste->request.window.Length()) : "";
  return {{{Say("column.gpus"), AmountCell(picture.gpus.gpus, 0)},
           {Say("column.held"), PercentCell(picture.gpus.AllocatedRatio())},
           {picture.waste ? Say("status.busy", {{"window", window}}) : Say("column.busy"),
            PercentCell(picture.BusyRatio())},
           {Say("status.idle-rate"), IdleCostCell(picture)},
           {Say("status.waiting"), CountCell(picture.waiting_jobs)},
           {Say("status.first-break"), FirstBreakCell(picture)}}};
}

std::string RelatedLine(Tie tie, const Finding& finding, const Finding& lead) {
  const std::string text =
      finding.subject == lead.subject ? Word(finding).message : FindingItem(finding).text.body.text;
  return Say(TermOf("tie", tie), {{"text", text}});
}

Item MatterItem(const Matter& matter, const std::string& command, const View& view) {
  const Finding& finding = matter.lead.finding;
  Item item = FindingItem(finding);
  const std::string fix = item.details.back();
  item.details.clear();
  const size_t shown = std::min(matter.related.size(), view.brief ? kRelatedInBrief : kRelatedInFull);
  for (const auto& [tie, concern] : std::span(matter.related).first(shown)) {
    item.details.push_back(RelatedLine(tie, concern.finding, finding));
  }
  if (shown < matter.related.size()) {
    item.details.push_back(Say("status.more-related", {{"count", matter.related.size() - shown}}));
  }
  if (matter.lead.actions.empty()) item.details.push_back(fix);
  for (const Message& action : matter.lead.actions) {
    item.details.push_back(Say("report.fix", {{"text", action}}));
  }
  item.command = command;
  return item;
}

Section MattersSection(const Briefing& briefing, const View& view) {
  ItemList list{.numbered = true, .spaced = true};
  for (size_t at = 0; at < briefing.picture.matters.size(); ++at) {
    list.items.push_back(MatterItem(briefing.picture.matters[at], briefing.commands[at], view));
  }
  return {Say("status.attention"), {std::move(list)}};
}

// Apart from the matters, so that a reader who will not act on them can stop before it.
Section EvidenceSection(const Picture& picture) {
  ItemList list{.numbered = true};
  for (const Matter& matter : picture.matters) {
    list.items.push_back({.text = {.body = Word(matter.lead.finding).evidence}});
  }
  return {Say("column.evidence"), {std::move(list)}};
}

Section AreasSection(const Briefing& briefing) {
  Table table{{{Say("column.area")},
               {Say("column.risk")},
               {Say("report.findings"), true},
               {Say("column.checked")},
               {Say("column.command"), false, 1}}};
  for (const auto& [area, state] : briefing.picture.areas) {
    const std::optional<Severity> risk = state.Risk();
    const char* checked = state.complete ? "status.checked" : "status.partly-checked";
    table.rows.push_back(
        {{Say(TermOf("area", area)), SeverityCell(risk), risk ? CountCell(state.findings) : "",
          Say(risk ? checked : "word.no"), ProgramName() + " " + CommandOf(area).name}});
  }
  return {Say("status.areas"), {std::move(table)}};
}

Section SpendingSection(const Waste& waste, const std::string& currency) {
  Table table{{{Say("column.team")},
               {Say("column.gpu-hours"), true},
               {Say("column.busy"), true},
               {Say("column.idle-cost"), true},
               {Say("column.cost"), true}}};
  const auto add = [&](Span name, const Charge& charge) {
    table.rows.push_back(
        {{std::move(name), AmountCell(charge.hours.Total(), 0), AmountCell(charge.hours[Use::kBusy], 0),
          MoneyCell(charge.IdleCost(), currency, false), MoneyCell(charge.Cost(), currency, false)}});
  };
  std::optional<Charge> rest;
  std::vector<Charge> nobodys;
  for (const Charge& charge : waste.showback.By(Grouping::kTeam)) {
    if (charge.account.party != Bearer::kHolder) {
      nobodys.push_back(charge);
    } else if (table.rows.size() < kMostTeams) {
      add(charge.account.team, charge);
    } else {
      (rest ? *rest : rest.emplace()).Add(charge);
    }
  }
  if (rest) add({Say("status.other-teams"), Tone::kMuted}, *rest);
  for (const Charge& charge : nobodys) {
    add({Say(TermOf("party", charge.account.party)), Tone::kMuted}, charge);
  }
  add(Say("column.total"), waste.showback.Total());
  return {Say("status.spending", {{"window", waste.request.window.Length()}}),
          {LedgerChart(waste), std::move(table)}};
}

Section HeadroomSection(const serving::Report& report) {
  BarChart chart = BreakingPoints(report.forecast);
  chart.bars.resize(std::min(chart.bars.size(), kMostPools));
  return {Say("status.headroom"), {std::move(chart)}};
}

}  // namespace

std::string Conclusion(const Briefing& briefing) {
  const Picture& picture = briefing.picture;
  if (picture.gpus.gpus == 0 && picture.matters.empty()) {
    return Say("status.no-gpus", {{"command", briefing.doctor_command}});
  }
  const size_t all = picture.matters.size() + briefing.left_out;
  if (all > 0) {
    return Say(briefing.left_out > 0 ? "status.some-of-many" : "status.some",
               {{"count", all}, {"shown", picture.matters.size()}});
  }
  const bool is_complete =
      std::ranges::all_of(picture.areas, [](const auto& each) { return each.second.complete; });
  return Say(is_complete ? "status.all-well" : "status.well-so-far", {{"command", briefing.doctor_command}});
}

Document BriefingDocument(const Briefing& briefing, const View& view) {
  const Picture& picture = briefing.picture;
  Document document{.title = Say("status.title", {{"count", picture.fleet->clusters.size()}})};
  Section top;
  if (picture.gpus.gpus > 0) top.blocks.emplace_back(HeadlineFigures(picture));
  top.blocks.emplace_back(Paragraph{
      Conclusion(briefing), {picture.prices_assumed ? Say("waste.prices-assumed") : "", Tone::kMuted}});
  document.sections.push_back(std::move(top));
  if (!picture.matters.empty()) document.sections.push_back(MattersSection(briefing, view));
  if (!view.brief && picture.waste && picture.gpus.gpus > 0) {
    document.sections.push_back(SpendingSection(*picture.waste, picture.currency));
  }
  if (!view.brief && picture.forecast) document.sections.push_back(HeadroomSection(*picture.forecast));
  document.sections.push_back(AreasSection(briefing));
  if (!view.brief && !picture.matters.empty()) document.sections.push_back(EvidenceSection(picture));
  if (view.brief && !picture.matters.empty()) {
    document.sections.push_back(
        {.blocks = {
             Paragraph{.body = {Say(briefing.left_out > 0 ? "status.more-and-details" : "status.details",
                                    {{"count", picture.matters.size() + briefing.left_out}}),
                                Tone::kMuted}}}});
  }
  return document;
}

}  // namespace gpuplan::status
