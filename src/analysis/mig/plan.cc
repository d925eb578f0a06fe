#include "analysis/mig/plan.h"

#include <algorithm>
#include <memory>
#include <set>

#include "analysis/mig/changes.h"
#include "analysis/mig/findings.h"
#include "analysis/waste/waste.h"
#include "sched/mig/solve.h"

namespace gpuplan::mig {
namespace {

struct Draft {
  Changes changes;
  std::vector<ModelResult> models;  // By stock.
  std::vector<SparedNode> spared;
};

Draft DraftFor(const std::vector<Stock>& stocks, const Candidates& candidates, const ClusterView& view,
               Time clock) {
  Draft draft;
  for (const Stock& stock : stocks) {
    Posed posed = Pose(stock, candidates, view, clock);
    const Solution solution = Solve(posed.problem);
    const size_t drains_before = draft.changes.drains.size();
    AddChanges(stock, candidates, posed, solution.seats, draft.changes);
    draft.models.push_back({.model = stock.model,
                            .sharing = stock.sharing,
                            .drains = static_cast<int64_t>(draft.changes.drains.size() - drains_before),
                            .gap = solution.gap,
                            .is_best = solution.is_best});
    // Where nothing is or could be divided, it does not matter which nodes may be drained.
    const auto is_divisible = [](const Group& group) { return group.smallest != kWhole; };
    const auto is_divided = [](const Site& site) { return site.offered[kWhole] < site.gpus; };
    if (std::ranges::any_of(posed.problem.groups, is_divisible) ||
        std::ranges::any_of(posed.problem.sites, is_divided)) {
      Append(draft.spared, std::move(posed.spared));
    }
  }
  return draft;
}

// The figures come from the cluster and its changed copy, not from the solver.
void CountFreed(const Stock& stock, const Trial& trial, const ClusterView& view, const PriceList& prices,
                ModelResult& result) {
  for (const StockNode& node : stock.nodes) {
    const std::string& name = node.node->meta.name;
    int64_t before = node.offered[kWhole];
    for (const GpuPod& holder : node.holders) before -= holder.size == kWhole ? holder.units : 0;
    const bool offers_whole = trial.NodeNamed(name).meta.labels[kProductLabel] == stock.product;
    const int64_t after = offers_whole ? trial.Free(name, kGpuResource) : 0;
    result.gpus += node.gpus;
    result.free_before += before;
    result.free_after += after;
    if (after == before || !result.saving_per_month) continue;
    const std::optional<double> price = MonthlyPrice(*node.first_gpu, view, prices);
    *result.saving_per_month += price.value_or(0) * static_cast<double>(after - before);
    if (!price) result.saving_per_month.reset();
  }
}

void NotePricing(const Stock& stock, const ModelResult& result, const ClusterView& view,
                 const PriceList& prices, std::vector<Note>& notes) {
  if (result.Freed() == 0) return;
  const bool is_assumed = std::ranges::any_of(stock.nodes, [&](const StockNode& node) {
    const Price* price = prices.Find(view.cluster.name, stock.model, node.node->meta.labels);
    return price != nullptr && price->assumed;
  });
  if (is_assumed) {
    notes.push_back({Note::Kind::kAssumption, "", {"note.prices-assumed", {{"date", kAssumedPricesDate}}}});
  }
}

std::vector<UnchangedWorkload> ListUnchanged(const Candidates& candidates, const Changes& changes) {
  std::set<const Candidate*> resized;
  for (const Resize& resize : changes.resizes) resized.insert(candidates.Of(resize.pods.front()));
  std::vector<UnchangedWorkload> unchanged;
  for (const Candidate& each : candidates.All()) {
    if (!each.is_shown || resized.contains(&each)) continue;
    unchanged.push_back({each.First().pod.ns, each.First().workload, std::ssize(each.pods), each.why});
  }
  return unchanged;
}

// Slices that are offered already would change their name with the strategy.
Sharing ChooseStrategy(const Cluster& cluster, std::optional<Sharing> asked, Notes& notes) {
  const std::optional<Sharing> in_use = StrategyInUse(cluster);
  if (in_use && asked && in_use != asked)
    notes.Warn("note.mig-strategy-in-use", {{"strategy", NameOf(*in_use)}});
  return FirstOf(in_use, asked).value_or(Sharing::kMixed);
}

bool NeedsStrategy(const Changes& changes, Sharing strategy) {
  return std::ranges::any_of(changes.drains, [&](const Drain& drain) {
    return !drain.cut.empty() && drain.node->meta.labels["nvidia.com/mig.strategy"] != NameOf(strategy);
  });
}

bool HasPeaksToRead(const std::vector<Holding>& holdings) {
  return std::ranges::any_of(holdings, [](const Holding& pod) { return !pod.devices.front().IsShared(); });
}

std::vector<Usage> ReadUsages(const ClusterView& view, const WasteRequest& request,
                              const std::vector<Holding>& holdings, Notes& notes) {
  if (!HasPeaksToRead(holdings)) return {};
  Result<std::vector<Usage>> usages = request.window.Length() > Duration::zero()
                                          ? MeasureUsage(view, request, holdings)
                                          : std::vector<Usage>();
  NoteStoreWarnings(*view.history, view.inputs, notes);
  if (!usages) notes.Gap(usages.error().In("reading history"));
  if (usages && usages->empty()) notes.Gap("note.mig-no-peaks");
  return std::move(usages).value_or(std::vector<Usage>());
}

// What the twin refuses is left alone in the next draft. Null if it refuses every one.
std::unique_ptr<Trial> DraftUntilAccepted(const std::vector<Stock>& stocks, Candidates& candidates,
                                          const ClusterView& view, Time clock, Draft& draft) {
  constexpr int kMostDrafts = 6;
  for (int drafts = 0; drafts < kMostDrafts; ++drafts) {
    draft = DraftFor(stocks, candidates, view, clock);
    auto trial = std::make_unique<Trial>(view.inputs.objects, draft.changes);
    for (ModelResult& model : draft.models) model.is_best &= drafts == 0;
    if (trial->Refused().empty()) return trial;
    for (const Pod* pod : trial->Refused()) candidates.Refuse(pod);
  }
  return nullptr;
}

void FillPlan(const ClusterView& view, const PlanRequest& request, Notes& notes, ClusterPlan& plan) {
  const WasteRequest& waste = request.waste;
  const Sharing strategy = ChooseStrategy(view.cluster, request.strategy, notes);
  const std::vector<Holding> holdings = FindHoldings(view, waste.settings);
  const std::vector<Usage> usages = ReadUsages(view, waste, holdings, notes);
  const std::vector<Stock> stocks = TakeStock(view, request, strategy, plan.spared);
  Candidates candidates(holdings, usages, stocks, view, waste);
  Draft draft;
  const std::unique_ptr<Trial> trial = DraftUntilAccepted(stocks, candidates, view, waste.clock, draft);
  if (!trial) {
    notes.Gap("note.mig-refused");
    return;
  }
  plan.changes = std::move(draft.changes);
  plan.models = std::move(draft.models);
  Append(plan.spared, std::move(draft.spared));
  for (size_t i = 0; i < stocks.size(); ++i) {
    CountFreed(stocks[i], *trial, view, waste.settings.prices, plan.models[i]);
    NotePricing(stocks[i], plan.models[i], view, waste.settings.prices, plan.notes);
  }
  plan.unchanged = ListUnchanged(candidates, plan.changes);
  if (NeedsStrategy(plan.changes, strategy)) plan.new_strategy = strategy;
  plan.standard_configs = StandardConfigs(view.inputs.objects);
  plan.findings = PlanFindings(plan, stocks, candidates, *trial, view.inputs.objects);
  plan.judged = !HasPeaksToRead(holdings) || !usages.empty() || !plan.changes.drains.empty();
}

}  // namespace

ClusterPlan PlanSharing(const ClusterView& view, const PlanRequest& request) {
  ClusterPlan plan{.cluster = view.cluster.name};
  Notes notes(view.cluster.name);
  if (view.cluster.pods_listed && view.inputs.objects.Listed("Node")) {
    FillPlan(view, request, notes, plan);
  } else {
    notes.Gap("note.mig-no-objects");
  }
  Append(plan.notes, notes.Take());
  return plan;
}

}  // namespace gpuplan::mig
