#include "analysis/serving/quota_rises.h"

#include "analysis/simulate/quota_figures.h"
#include "sched/kueue/from_job.h"

namespace gpuplan::serving {
namespace {

class QuotaSums {
 public:
  explicit QuotaSums(const Twin& twin)
      : twin_(twin), quotas_(twin.Quotas().Quotas()), figures_(QuotaFiguresOf(twin.Setup())) {}

  void Add(const QuotaShortage& shortage, const Job& replica) {
    Resources asked;
    for (const PodSet& pods : replica.pod_sets) {
      const SharedSpec spec = WithDefaults(pods.spec, replica.meta.ns, twin_.Setup(), Defaulting::kApiServer);
      const SharedShape shape = ShapeOfPod(replica.meta.ns, pods.labels, spec, twin_.Setup());
      const int64_t count = Times(pods.count, shortage.replicas);
      AddToNamespace(*shape, count, shortage.service->pool);
      for (const auto& [name, amount] : shape->requests) asked[name] += Times(amount, count);
      asked["pods"] += count;
    }
    AddToQueue(shortage, replica, asked);
  }

  [[nodiscard]] std::map<std::string, std::vector<Move::QuotaRise>> Rises() const {
    std::map<std::string, std::vector<Move::QuotaRise>> rises;
    for (const auto& [address, sum] : sums_) {
      if (sum.asked <= sum.left) continue;
      Move::QuotaRise& rise = rises[sum.pool].emplace_back(Move::QuotaRise{sum.figure, sum.figure.amount});
      rise.figure.amount = std::min(rise.from + sum.asked - sum.left, limits::kResourceAmount);
    }
    return rises;
  }

 private:
  struct Sum {
    QuotaFigure figure;
    int64_t left = 0;
    std::string pool;
    int64_t asked = 0;
  };

  void Ask(const Sum& start, int64_t amount) {
    if (amount <= 0) return;
    int64_t& asked = sums_.try_emplace(start.figure.Address(), start).first->second.asked;
    asked = std::min(asked + amount, limits::kResourceAmount);
  }

  void AddToNamespace(const PodShape& pod, int64_t count, const std::string& pool) {
    for (const ResourceQuota& quota : quotas_) {
      if (quota.meta.ns != pod.ns || !Covers(quota, *pod.spec)) continue;
      for (const auto& [key, hard] : quota.hard) {
        const QuotaFigure figure{"ResourceQuota", quota.meta.ns + "/" + quota.meta.name, "", key, hard};
        Ask({figure, hard - Amount(quota.used, key), pool}, Times(QuotaUseOf(key, pod), count));
      }
    }
  }

  // In the flavors that it has now, else in its queue's first.
  void AddToQueue(const QuotaShortage& shortage, const Job& replica, const Resources& requests) {
    const auto workloads = kueue::WorkloadsFor(replica, twin_.Setup());
    const kueue::LocalQueue* local =
        workloads && !workloads->empty()
            ? FindObject(twin_.Setup().local_queues, replica.meta.ns, workloads->front().queue)
            : nullptr;
    if (local == nullptr) return;
    NameMap<std::string> flavors = FlavorsOf(shortage.jobs);
    const Resources charged = kueue::ChargedFor(requests, twin_.Kueue().State().config);
    for (const QuotaFigure& figure : figures_) {
      if (figure.kind != "ClusterQueue" || figure.name != local->cluster_queue ||
          flavors.try_emplace(figure.resource, figure.flavor).first->second != figure.flavor) {
        continue;
      }
      Ask({figure, Available(figure), shortage.service->pool}, Amount(charged, figure.resource));
    }
  }

  [[nodiscard]] NameMap<std::string> FlavorsOf(const std::vector<size_t>& jobs) const {
    NameMap<std::string> flavors;
    for (const size_t id : jobs) {
      const TwinJob& job = twin_.Jobs()[id];
      if (!job.workload || !twin_.Kueue()[job.entry].HoldsQuota()) continue;
      for (const kueue::PodSetAssignment& pods : twin_.Kueue().AdmissionOf(job.entry).pod_sets) {
        for (const kueue::FlavorUse& use : pods.uses) flavors[use.resource] = use.flavor;
      }
      break;
    }
    return flavors;
  }

  [[nodiscard]] int64_t Available(const QuotaFigure& figure) const {
    const kueue::Board& board = twin_.Kueue().State();
    const kueue::Queue* queue = FindOrNull(board.queues, figure.name);
    const Id* flavor = board.flavor_names.Find(figure.flavor);
    const Id* resource = board.resources.Find(figure.resource);
    if (queue == nullptr || queue->node == nullptr || flavor == nullptr || resource == nullptr) return 0;
    const std::vector<kueue::QuotaTree::Pair>& pairs = queue->node->tree->pairs;
    const auto slot = std::ranges::find(pairs, kueue::QuotaTree::Pair{*flavor, *resource});
    return slot != pairs.end() ? queue->node->Available(static_cast<kueue::Slot>(slot - pairs.begin())) : 0;
  }

  const Twin& twin_;
  const std::vector<ResourceQuota> quotas_;
  const std::vector<QuotaFigure> figures_;
  NameMap<Sum> sums_;
};

}  // namespace

std::map<std::string, std::vector<Move::QuotaRise>> QuotaRisesFor(const std::vector<QuotaShortage>& shortages,
                                                                  const Twin& twin) {
  if (shortages.empty()) return {};
  QuotaSums sums(twin);
  for (const QuotaShortage& shortage : shortages) {
    if (const std::optional<Job>& replica = shortage.service->replica) sums.Add(shortage, *replica);
  }
  return sums.Rises();
}

}  // namespace gpuplan::serving
