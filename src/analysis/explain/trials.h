#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/queues/scene.h"

namespace gpuplan {

// Something that might let a job start.
struct Attempt {
  std::vector<QuotaFigure> quotas;
  std::vector<NodeAddition> nodes;
  std::vector<size_t> ended;  // Jobs.
  std::vector<PodId> moved;   // Their nodes are cordoned until they run elsewhere.
  std::optional<Submission> in_its_place;
};

struct Effect {
  std::vector<Evicted> evicts;
  int64_t evicts_others = 0;  // Jobs of anonymous namespaces.
  bool is_placed = true;      // False if the nodes are not known, so that it was only admitted.
};

// Tries things for one job, each on a twin of its own. A large cluster allows fewer tries.
class Trials {
 public:
  Trials(const Scene& its_scene, const Party& its_party);

  // Empty unless the job then starts.
  std::optional<Effect> Try(const Attempt& attempt);

  struct Least {
    int64_t step = 0;
    Effect effect;
  };
  // The least of 1 to `most` that works. Where trying each costs too much, one that works while the one
  // before does not.
  std::optional<Least> FindLeast(int64_t most, const std::function<Attempt(int64_t)>& attempt_at);

  // Each kind of remedy gets the same allowance. Once that is spent, nothing works, and what is found must be
  // dropped.
  void BeginKind();
  [[nodiscard]] bool IsSpent() const { return left_ < 0; }
  [[nodiscard]] bool Affords(int64_t tries) const { return tries <= left_; }

  const Scene& scene;
  const Party& party;

 private:
  bool MoveAway(const std::vector<PodId>& pods, const Objects& setup, Twin& twin,
                std::vector<Eviction>& evictions) const;

  int64_t allowance_ = 0;
  int64_t left_ = 0;
};

}  // namespace gpuplan
