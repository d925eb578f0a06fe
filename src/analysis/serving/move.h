#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/serving/world.h"

namespace gpuplan::serving {

// One change for one pool. Only the members of its kind are set.
struct Move {
  // In the order in which they are taken: what costs nothing comes first.
  enum class Kind {
    kMaxReplicas,
    kMinReplicas,
    kReplicas,
    kQuota,
    kFreeIdle,
    kRoute,
    kMigLayout,
    kPoolLimit,
    kAddNodes,
    kThrottle,
  };

  struct Resize {
    size_t service = 0;
    int64_t from = 0;
    int64_t to = 0;
  };
  struct QuotaRise {
    QuotaFigure figure;  // As it would be.
    int64_t from = 0;
  };
  struct Idler {
    size_t service = 0;
    double units = 0;  // In this pool.
    Duration idle_for{};
  };
  // A free GPU, cut into devices of one resource.
  struct Recut {
    const Gpu* gpu = nullptr;
    std::string resource;
    int64_t devices = 0;
  };
  struct Cap {
    size_t service = 0;
    double load = 0;
  };

  Kind kind = Kind::kAddNodes;
  size_t site = 0;
  std::string pool;

  std::vector<Resize> resizes;
  std::vector<QuotaRise> quotas;
  std::vector<Idler> idlers;
  std::vector<Recut> recuts;
  std::vector<Cap> caps;
  size_t from = 0;  // The services of a route.
  size_t to = 0;
  int64_t count = 0;      // Nodes, or the percentage that is routed.
  std::string like;       // The node that new ones are like.
  std::string node_pool;  // The one whose limit is raised.

  [[nodiscard]] bool AddsNodes() const { return kind == Kind::kAddNodes || kind == Kind::kPoolLimit; }
  [[nodiscard]] bool Touches(size_t some_site, const World& world) const {
    return site == some_site || (kind == Kind::kRoute && world.services[to].site == some_site);
  }
  // Equal only for moves that do the same.
  [[nodiscard]] std::string Signature() const;
};
constexpr auto NamesOf(Move::Kind) {
  return std::array{"max-replicas", "min-replicas", "replicas",   "quota",     "free-idle",
                    "route",        "mig-layout",   "pool-limit", "add-nodes", "throttle"};
}

using Moves = std::vector<Move>;

// Every service's demand, once the moves are made.
std::vector<Demand> DemandsAfter(const Moves& moves, const World& world);
// One site's nodes, pools and quotas, likewise.
Objects SetupAfter(const Moves& moves, size_t site, const World& world);

}  // namespace gpuplan::serving
