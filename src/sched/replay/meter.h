#pragma once

#include <set>
#include <vector>

#include "sched/replay/run.h"

namespace gpuplan::replay {

// Adds up what is held and waited for as a replay's clock moves on.
class Meter {
 public:
  // It writes to `played`.
  Meter(const Trace& trace, Played& played);

  // All are changes, in thousandths of a GPU.
  void Hold(const TraceJob& job, int64_t change);
  void Run(int64_t change) { running_ += change; }
  void Want(int64_t change) { wanted_ += change; }

  // What is there now lasts until then.
  void AdvanceTo(Time time, double fragmented);
  void Close();

 private:
  struct Tenant {
    int64_t held = 0;
    int64_t* peak = nullptr;
  };

  void Widen();

  Played& played_;
  NameMap<Tenant> tenants_;
  std::vector<Tenant*> tenant_of_origin_;
  std::vector<Tenant*> grown_;  // Since the clock last moved.
  int64_t held_ = 0;
  int64_t running_ = 0;
  int64_t wanted_ = 0;
};

}  // namespace gpuplan::replay
