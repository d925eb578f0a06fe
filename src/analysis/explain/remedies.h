#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/explain/trials.h"

// The least change of each kind that makes a job start in the twin.
namespace gpuplan {

struct Remedy {
  // Those that the job's owner can do alone come first.
  enum class Kind {
    kOtherFlavor,
    kOtherNodes,
    kFewerGpus,
    kFewerPods,
    kFreeIdle,
    kMovePods,
    kHigherPriority,
    kMoreQuota,
    kAddNodes
  };

  Kind kind = Kind::kFewerGpus;
  Message description;
  Effect effect;
  std::optional<int64_t> count;  // Of GPUs in a pod, pods or nodes, as it would be.
  std::string name;              // Of the flavor, priority class or model node.
  Labels node_selector;
  std::vector<Toleration> tolerations;
  std::vector<QuotaFigure> quotas;
  std::vector<JobName> jobs;     // To end.
  std::vector<const Pod*> pods;  // To move.
};
constexpr auto NamesOf(Remedy::Kind) {
  return std::array{"other-flavor", "other-nodes",     "fewer-gpus", "fewer-pods", "free-idle",
                    "move-pods",    "higher-priority", "more-quota", "add-nodes"};
}

struct Wish {
  const Submission& submission;
  std::string queue;              // Empty outside the queues.
  std::vector<SharedShape> pods;  // One of each kind that it lacks.
  int64_t lacking_pods = 0;
  std::vector<size_t> in_the_way;  // Jobs.
};

std::vector<Remedy> OtherPlaces(const Wish& wish, Trials& trials);
std::vector<Remedy> FewerGpus(const Wish& wish, Trials& trials);
std::vector<Remedy> FewerPods(const Wish& wish, Trials& trials);
std::vector<Remedy> HigherPriority(const Wish& wish, Trials& trials);

std::vector<Remedy> MoreQuota(const Wish& wish, Trials& trials);

std::vector<Remedy> FreeIdle(const Wish& wish, Trials& trials);
std::vector<Remedy> MovePods(const Wish& wish, Trials& trials);
std::vector<Remedy> AddNodes(const Wish& wish, Trials& trials);

}  // namespace gpuplan
