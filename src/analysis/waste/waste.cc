#include "analysis/waste/waste.h"

#include <algorithm>
#include <set>

#include "analysis/cpu/cluster_use.h"
#include "analysis/waste/bookkeeper.h"
#include "analysis/waste/findings.h"
#include "analysis/waste/resolution.h"
#include "base/text.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// Without Pods, kube-state-metrics may still know whose the holders are.
Status NameFromFacts(const ClusterView& view, const WasteRequest& request, std::vector<Holding>& holdings) {
  if (view.cluster.pods_listed || holdings.empty()) return Ok();
  const Time end = FloorTo(request.clock, kLedgerSteps.front());
  Period period{.range = {end - 1h, end, kLedgerSteps.front()}};
  std::set<std::string> namespaces;
  for (const Holding& holding : holdings) namespaces.insert(holding.pod.ns);
  RETURN_IF_ERROR(ReadPodFacts(*view.history, namespaces, period));
  const PastObjects objects(period, view.inputs.objects, request.settings.team_label);
  std::map<std::pair<std::string, std::string>, int64_t> sizes;
  for (Holding& holding : holdings) {
    const Payer payer = objects.PayerOf(holding.pod, end);
    if (!payer.workload.empty()) holding.workload = payer.workload;
    holding.team = payer.team;
    const std::string* contact = FindOrNull(request.settings.contacts, holding.team);
    if (holding.contact.empty() && contact != nullptr) holding.contact = *contact;
    ++sizes[holding.Group()];
  }
  for (Holding& holding : holdings) holding.pods_in_workload = sizes[holding.Group()];
  return Ok();
}

// After a failure the rest is not asked for: each query could take a whole time-out.
Status ReadWindow(const ClusterView& view, const WasteRequest& request, Bookkeeper* bookkeeper,
                  UsageTracker* usage) {
  const Resolution resolution(view.cluster);
  const Interval& window = request.window;
  const Duration step = resolution.LedgerStep(window.Length());
  const Duration piece = resolution.Piece(step);
  for (Time start = FloorTo(window.start, piece); start < window.end; start += piece) {
    const PeriodRequest wanted{Interval{start, start + piece}.Within(window), step, window, request.clock,
                               usage != nullptr};
    ASSIGN_OR_RETURN(const Period period, ReadPeriod(*view.history, wanted));
    const PastObjects objects(period, view.inputs.objects, request.settings.team_label);
    if (bookkeeper != nullptr) bookkeeper->Book(period, objects);
    if (usage != nullptr) usage->Observe(period, objects);
  }
  return Ok();
}

// The filter comes last, so that a server asks the same of the history for every viewer. What is idle is not
// also oversized.
void DropAdvisedAndFiltered(ClusterWaste& waste, const GpuFilter& filter) {
  std::erase_if(waste.idle.holders,
                [&](const IdleHolder& holder) { return !filter.PassesHolder(holder.ns, holder.team); });
  std::erase_if(waste.oversized, [&](const Oversized& each) {
    const Holding& pod = each.FirstPod();
    const auto is_idle = [&](const IdleHolder& holder) {
      return holder.verdict == Verdict::kIdle && holder.ns == pod.pod.ns && holder.workload == pod.workload;
    };
    const auto is_shown = [&](const Holding* holding) {
      const Gpu& gpu = *holding->devices.front().gpu;
      return filter.PassesHolder(holding->pod.ns, holding->team) && filter.PassesNode(gpu.node) &&
             filter.PassesModel(gpu.model);
    };
    return std::ranges::any_of(waste.idle.holders, is_idle) ||
           std::ranges::none_of(each.usage.pods, is_shown);
  });
}

// CPU metrics are only a hint here, so it is no gap if they cannot be read.
void MarkCpuBound(const ClusterView& view, Time clock, std::vector<IdleHolder>& holders) {
  if (holders.empty()) return;
  std::map<PodName, std::vector<CpuUse>> pods;
  for (CpuUse& use : view.history->ReadCpuUse(cpu::UseRange(1h, clock)).value_or(std::vector<CpuUse>())) {
    pods[{use.origin.ns, use.origin.pod}].push_back(std::move(use));
  }
  for (IdleHolder& holder : holders) {
    std::vector<CpuUse> containers;
    for (const std::string& pod : holder.pods) Append(containers, pods[{holder.ns, pod}]);
    const cpu::CpuLimits limits = cpu::LimitsOf(containers);
    if (limits.IsSaturated()) holder.cpu_saturation = cpu::LimitsMessage(limits);
  }
}

void NotePrices(Waste& waste) {
  Notes notes;
  if (std::ranges::any_of(waste.coverage, &Coverage::assumed_prices)) {
    notes.Assume("note.prices-assumed", {{"date", kAssumedPricesDate}});
  }
  std::vector<std::string> unpriced;
  for (const Charge& model : waste.showback.By(Grouping::kModel)) {
    if (model.unpriced_hours > 0) unpriced.push_back(model.account.model.empty() ? "?" : model.account.model);
  }
  if (!unpriced.empty()) {
    notes.Gap("note.unpriced", {{"count", unpriced.size()}, {"names", JoinSome(unpriced)}});
  }
  if (waste.request.spread) notes.Assume("note.spread");
  Append(waste.notes, notes.Take());
}

}  // namespace

bool AllowsRightSizing(const WasteRequest& request) {
  return request.window.Length() >= kLeastHistory &&
         request.clock - request.window.end <= kLedgerSteps.back();
}

Result<std::vector<Usage>> MeasureUsage(const ClusterView& view, const WasteRequest& request,
                                        const std::vector<Holding>& holdings) {
  UsageTracker usage(holdings);
  RETURN_IF_ERROR(ReadWindow(view, request, nullptr, &usage));
  return usage.All();
}

ClusterWaste MeasureWaste(const ClusterView& view, const WasteRequest& request) {
  Notes notes(view.cluster.name);
  auto holdings = std::make_unique<std::vector<Holding>>(FindHoldings(view, request.settings));
  Status read = NameFromFacts(view, request, *holdings);
  ClusterWaste waste{.idle = {.judged = false}};
  if (read) {
    read = FindIdleHolders(*holdings, view, request, notes).map([&](IdleHolders idle) {
      waste.idle = std::move(idle);
    });
  }
  Bookkeeper bookkeeper(view, request);
  UsageTracker usage(*holdings);
  if (read) read = ReadWindow(view, request, &bookkeeper, AllowsRightSizing(request) ? &usage : nullptr);
  if (!read) notes.Gap(read.error().In("reading history"));
  NoteStoreWarnings(*view.history, view.inputs, notes);
  waste.ledger = std::move(bookkeeper).Close(notes);
  if (read && waste.ledger.coverage.coarsest == 0ms && !view.cluster.gpus.empty()) {
    notes.Gap("note.no-history", {{"start", request.window.start}, {"end", request.window.end}});
  }
  if (read) waste.oversized = FindOversized(usage.All(), view, request, notes);
  DropAdvisedAndFiltered(waste, request.filter);
  MarkCpuBound(view, request.clock, waste.idle.holders);
  waste.holdings = std::move(holdings);
  waste.notes = notes.Take();
  return waste;
}

Waste AddUpWaste(std::vector<ClusterWaste> clusters, WasteRequest request) {
  Waste waste{.request = std::move(request)};
  waste.timeline.resize(waste.request.cuts.size() - 1);
  std::vector<Line> lines;
  for (ClusterWaste& cluster : clusters) {
    Append(waste.findings,
           AnnotationFindings(cluster.ledger.coverage.cluster, *cluster.holdings, waste.request.filter));
    waste.holdings.push_back(std::move(cluster.holdings));
    Append(waste.holders, std::move(cluster.idle.holders));
    Append(waste.oversized, std::move(cluster.oversized));
    Append(lines, std::move(cluster.ledger.lines));
    Append(waste.notes, std::move(cluster.notes));
    for (size_t i = 0; i < waste.timeline.size(); ++i) waste.timeline[i] += cluster.ledger.timeline[i];
    waste.coverage.push_back(cluster.ledger.coverage);
    waste.judged |= cluster.ledger.coverage.coarsest > 0ms;
  }
  waste.judged |=
      !waste.holders.empty() || (lines.empty() && std::ranges::none_of(waste.notes, [](const Note& note) {
                                   return note.kind == Note::Kind::kGap;
                                 }));
  waste.judged &= waste.request.window.Length() > 0ms;
  waste.showback = Showback(std::move(lines), waste.request.filter, waste.request.spread);
  std::ranges::stable_sort(waste.holders, std::greater(),
                           [](const IdleHolder& each) { return std::pair(each.cost_per_month, each.gpus); });
  std::ranges::stable_sort(waste.oversized, std::greater(),
                           [](const Oversized& each) { return each.fits.front().saving_per_month; });
  NotePrices(waste);
  std::vector<Finding> findings = WasteFindings(waste);
  Append(findings, std::move(waste.findings));
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  waste.findings = std::move(findings);
  return waste;
}

std::vector<const IdleHolder*> Waste::With(Verdict verdict) const {
  std::vector<const IdleHolder*> found;
  for (const IdleHolder& holder : holders) {
    if (holder.verdict == verdict) found.push_back(&holder);
  }
  return found;
}

bool Waste::Knows(Use use) const {
  return std::ranges::any_of(coverage, [&](const Coverage& each) { return each.Knows(use); });
}

}  // namespace gpuplan
