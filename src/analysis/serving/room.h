#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/serving/trials.h"

// The ways in which a pool that is out of room could get some.
namespace gpuplan::serving {

// A service that lacks replicas at the goal for want of room.
struct Lack {
  size_t service = 0;
  int64_t replicas = 0;
  SharedShape pod;
};

class RoomFinder {
 public:
  explicit RoomFinder(const World& world) : world_(world) {}

  // The workloads that are past the idle rule on nodes that suit the pod, the largest first.
  std::vector<Move::Idler> Idlers(const Lack& lack);
  // Free GPUs that could be cut into what it asks for.
  [[nodiscard]] std::vector<Move::Recut> Recuts(const Lack& lack) const;
  // Nodes like the largest that suits it, as many as would hold all that is lacking. Empty if none suits.
  [[nodiscard]] std::optional<Move> Nodes(const Lack& lack, const std::vector<Lack>& all) const;

  std::vector<Note> notes;

 private:
  const std::map<size_t, Duration>& IdleServices(size_t site);

  const World& world_;
  std::map<size_t, std::map<size_t, Duration>>
      idle_;  // By site. It takes history, so only where it is needed.
};

}  // namespace gpuplan::serving
