#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sched/placement/hosts.h"

namespace gpuplan {

// Where the pods are that one pod wants to be near, apart from, or spread against.
class Neighbours {
 public:
  // `objects` gives the labels of namespaces.
  Neighbours(const PodShape& shape, const Hosts& hosts, const Objects& objects);

  // A pod has come, or with a sign of -1 gone.
  void Count(const Resident& other, int64_t sign);

  [[nodiscard]] bool AllowsSpread(const Node& node) const;
  [[nodiscard]] bool HasCompany(const Node& node) const;
  [[nodiscard]] bool HasRivals(const Node& node) const { return rivals_.At(node) > 0; }

  // The weights of the affinities that hold there, less those of the anti-affinities.
  [[nodiscard]] int64_t Attraction(const Node& node) const { return attraction_.At(node); }
  // For each host, under the soft constraints; lower is better. Empty where a topology label is missing.
  [[nodiscard]] std::vector<std::optional<int64_t>> Crowding(std::span<const HostId> hosts) const;

 private:
  // Counts by topology label and its value.
  class Tally {
   public:
    void Add(const std::string& key, const Node& node, int64_t amount);
    [[nodiscard]] int64_t At(const std::string& key, const Node& node) const;
    [[nodiscard]] int64_t At(const Node& node) const;
    [[nodiscard]] int64_t Total() const { return total_; }

   private:
    NameMap<NameMap<int64_t>> counts_;
    int64_t total_ = 0;
  };

  struct Spread {
    const SpreadConstraint* rule;
    std::vector<bool> counts_host;
    NameMap<int64_t> pods;  // In each domain that counts.
    int64_t itself = 0;
    mutable std::optional<int64_t> fewest;
  };

  [[nodiscard]] bool IsPeer(const PeerSelector& peers, const PodShape& of, const PodShape& other) const;
  [[nodiscard]] bool IsCompany(const PodShape& other) const;
  void AddSpread(const SpreadConstraint& rule);

  const PodShape& shape_;
  const Hosts& hosts_;
  const Objects& objects_;
  std::vector<const PeerSelector*> company_terms_;
  Tally company_;
  Tally rivals_;
  Tally attraction_;
  std::vector<Spread> spreads_;
};

}  // namespace gpuplan
