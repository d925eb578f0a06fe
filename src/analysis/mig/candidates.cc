#include "analysis/mig/candidates.h"

#include <algorithm>
#include <set>

#include "analysis/waste/right_size.h"

namespace gpuplan::mig {
namespace {

using WorkloadName = std::pair<std::string, std::string>;

Unchanged AsUnchanged(Unsized why) {
  switch (why) {
    case Unsized::kUnused:
      return Unchanged::kUnused;
    case Unsized::kKept:
      return Unchanged::kKept;
    case Unsized::kReservesMemory:
      return Unchanged::kReservesMemory;
    case Unsized::kUnmeasured:
      break;
  }
  return Unchanged::kUnmeasured;
}

// The kubelet may put any pods together on a time-sliced GPU, so each must fit in its own share.
std::optional<SizeId> SmallestFor(const Sizing& sizing, const Stock& stock) {
  if (stock.sharing != Sharing::kTimeSlicing) return stock.geometry.Find(sizing.profile);
  const std::vector<Size>& sizes = stock.geometry.Sizes();
  const auto found =
      std::ranges::find_if(sizes, [&](const Size& size) { return size.PerGpu() <= sizing.sharers; });
  return found != sizes.end() ? stock.geometry.Find(found->name) : std::nullopt;
}

// The ranks of one program talk through NCCL, which runs neither across slices nor twice on one GPU.
bool IsDistributed(const Candidate& candidate) {
  constexpr auto kKinds = std::to_array<std::string_view>(
      {"PyTorchJob", "TFJob", "MPIJob", "XGBoostJob", "PaddleJob", "JAXJob", "TrainJob", "JobSet", "RayJob",
       "Job", "DistributedWorkload", "LeaderWorkerSet"});
  return candidate.pods.size() > 1 &&
         std::ranges::any_of(candidate.First().owners, [&](std::string_view owner) {
           return Has(kKinds, owner.substr(0, owner.find('/')));
         });
}

class Judge {
 public:
  Judge(const std::vector<Stock>& stocks, const ClusterView& view, const WasteRequest& request)
      : view_(view), request_(request) {
    for (const Stock& stock : stocks) {
      for (const StockNode& node : stock.nodes) {
        for (const GpuPod& holder : node.holders) stock_of_[holder.pod] = &stock;
      }
    }
    for (const PendingPod& pod : view.cluster.pending)
      pending_.emplace(pod.holder.pod.ns, pod.holder.Workload());
  }

  void Decide(Candidate& candidate) const {
    const Holding& first = candidate.First();
    const GpuFilter& filter = request_.filter;
    const auto passes = [&](const Holding* pod) {
      const Gpu& gpu = *pod->devices.front().gpu;
      return filter.PassesNode(gpu.node) && filter.PassesModel(gpu.model);
    };
    const bool is_anonymous = view_.inputs.IsAnonymous(first.pod.ns);
    candidate.is_shown = !is_anonymous && filter.PassesHolder(first.pod.ns, first.team) &&
                         std::ranges::any_of(candidate.pods, passes);
    candidate.is_kept = is_anonymous || std::ranges::any_of(candidate.pods, [&](const Holding* pod) {
                          return pod->IsKept(request_.clock);
                        });
    if (candidate.is_shown) candidate.why = Size(candidate);
  }

 private:
  // Null unless all its pods are on usable nodes of one model.
  [[nodiscard]] const Stock* StockOf(const Candidate& candidate) const {
    std::set<const Stock*> stocks;
    for (const Holding* pod : candidate.pods) {
      const Stock* const* stock = FindOrNull(stock_of_, pod->object);
      stocks.insert(stock != nullptr ? *stock : nullptr);
    }
    return stocks.size() == 1 ? *stocks.begin() : nullptr;
  }

  Unchanged Size(Candidate& candidate) const {
    // A program that addresses several devices does not run on one slice, however little it uses them.
    if (std::ranges::any_of(candidate.pods, [](const Holding* pod) { return pod->devices.size() > 1; })) {
      return Unchanged::kMultiGpu;
    }
    if (IsDistributed(candidate)) return Unchanged::kDistributed;
    const Stock* stock = StockOf(candidate);
    if (stock == nullptr) return Unchanged::kNode;
    if (candidate.usage == nullptr) return Unchanged::kUnmeasured;
    const Sizing sizing = SizeForSharing(*candidate.usage, view_, request_);
    if (sizing.why_not) return AsUnchanged(*sizing.why_not);
    const std::optional<SizeId> smallest = SmallestFor(sizing, *stock);
    if (!smallest) return Unchanged::kNeedsItsDevice;
    if (pending_.contains(candidate.First().Group())) return Unchanged::kPending;
    candidate.smallest = smallest;
    return Unchanged::kNoGain;
  }

  const ClusterView& view_;
  const WasteRequest& request_;
  std::map<const Pod*, const Stock*> stock_of_;
  std::set<WorkloadName> pending_;
};

}  // namespace

Candidates::Candidates(const std::vector<Holding>& holdings, const std::vector<Usage>& usages,
                       const std::vector<Stock>& stocks, const ClusterView& view,
                       const WasteRequest& request) {
  std::map<WorkloadName, Candidate> by_name;
  for (const Holding& holding : holdings) by_name[holding.Group()].pods.push_back(&holding);
  for (const Usage& usage : usages) by_name[usage.pods.front()->Group()].usage = &usage;
  const Judge judge(stocks, view, request);
  all_.reserve(by_name.size());
  for (auto& [name, candidate] : by_name) {
    judge.Decide(candidate);
    for (const Holding* pod : candidate.pods) by_pod_[pod->object] = all_.size();
    all_.push_back(std::move(candidate));
  }
}

const Candidate* Candidates::Of(const Pod* pod) const {
  const size_t* at = FindOrNull(by_pod_, pod);
  return at != nullptr ? &all_[*at] : nullptr;
}

void Candidates::Refuse(const Pod* pod) {
  Candidate& candidate = all_[by_pod_.at(pod)];
  if (candidate.smallest) candidate.why = Unchanged::kRefused;
  candidate.smallest.reset();
  candidate.is_refused = true;
}

bool LosesWork(const Pod& pod, const Candidate& candidate) {
  constexpr std::array kServing = {"ReplicaSet", "StatefulSet", "ReplicationController"};
  return !pod.meta.owner || !Has(kServing, pod.meta.owner->kind) ||
         candidate.First().workload.starts_with("Notebook/");
}

}  // namespace gpuplan::mig
