#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sched/twin.h"

// Volcano's queues in the terms that all queues are reported in.
namespace gpuplan {

// What a queue has of one resource, with the queues below it. What only the nodes would tell may be empty.
struct VolcanoShare {
  std::optional<int64_t> nominal;  // Under proportion, its share by weight if every queue wanted all.
  int64_t guarantee = 0;           // What it gets at once, whatever the others hold.
  std::optional<int64_t> ceiling;
  int64_t used = 0;
  int64_t borrowed = 0;
  double lent = 0;
  std::optional<double> deserved;  // The plugin's figure at this moment.
};

class VolcanoShares {
 public:
  // Why a queue does not get back what it has lent.
  enum class Hindrance { kAction, kPlugins, kUnreclaimable, kOvercommit };

  explicit VolcanoShares(const Twin& twin);

  // Those just below a queue, or at the top. Volcano's own two are left out until someone uses them.
  [[nodiscard]] std::vector<size_t> Below(std::optional<size_t> queue) const;
  // Each tree from its top down.
  [[nodiscard]] const std::vector<size_t>& Listed() const { return listed_; }
  // Empty at the top.
  [[nodiscard]] std::optional<size_t> ParentOf(size_t queue) const;
  // The GPU resources of the nodes, and all that a queue names.
  [[nodiscard]] std::vector<std::string> ResourceNames() const;
  // By queue.
  [[nodiscard]] std::vector<VolcanoShare> Of(const std::string& resource) const;
  [[nodiscard]] std::optional<Hindrance> HindranceTo(size_t queue) const;

  const volcano::QueueTree tree;

 private:
  // The most that a queue can hold, and the most that it keeps when others reclaim.
  struct Reach {
    double holds = 0;
    double keeps = 0;
  };
  using Reaches = std::map<std::optional<size_t>, Reach>;

  void List(size_t queue);
  [[nodiscard]] double Ceiling(size_t queue, Id resource) const;
  [[nodiscard]] double SureOf(size_t queue, Id resource, const Reaches& own, const Reaches& below) const;
  void SpreadLoans(std::optional<size_t> parent, double pool, std::vector<VolcanoShare>& shares) const;

  const Twin& twin_;
  volcano::QueueTree contested_;  // As it would be divided if every listed queue wanted all.
  std::optional<Hindrance> of_settings_;
  std::optional<double> overcommit_;  // Its factor, if it keeps jobs from being enqueued.
  std::vector<size_t> listed_;
};
constexpr auto NamesOf(VolcanoShares::Hindrance) {
  return std::array{"action", "plugins", "unreclaimable", "overcommit"};
}

// Whether it is Volcano's, and its queue holds more than it deserves of a GPU resource.
bool BorrowsInVolcano(const TwinJob& job, const Twin& twin);

}  // namespace gpuplan
