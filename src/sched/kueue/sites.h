#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sched/names.h"

namespace gpuplan::kueue {

// So many pods in one site.
struct Seat {
  Id site = 0;
  int64_t count = 0;
};
using Seats = std::vector<Seat>;

// The leaves of all topologies: a host, or nodes that pool their room. Flavors that share a host share its
// site, and so see each other's use. A site keeps its number and its use when the nodes are read again.
class Sites {
 public:
  struct Address {
    std::vector<std::string> levels;
    std::vector<std::string> values;
  };

  enum class Layer { kCapacity, kUsed, kTentative };

  Id SiteOf(std::string_view flavor, Address address);
  [[nodiscard]] const Address& AddressOf(Id site) const { return addresses_[site]; }

  void ClearCapacity();
  void Add(Layer layer, Id site, const Asks& asks, int64_t times);
  void Add(Layer layer, const Seats& seats, const Asks& pod, int64_t sign);

  // How many more such pods it holds; with `emptied`, once all that was admitted is gone.
  [[nodiscard]] int64_t Room(Id site, const Asks& pod, bool emptied) const;

 private:
  struct Stock {
    int64_t capacity = 0;
    int64_t used = 0;
    int64_t tentative = 0;  // By the earlier pod sets of a workload that is being placed.
  };

  NameTable keys_;
  std::vector<Address> addresses_;
  std::vector<std::vector<Stock>> stocks_;  // By site, then resource.
};

}  // namespace gpuplan::kueue
