#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sched/replay/floor.h"
#include "sched/replay/run.h"

// What decides when a job may look for nodes.
namespace gpuplan::replay {

struct Ruling {
  size_t job = 0;
  std::vector<Part> parts;  // None if it is evicted, and waits again.
};

class Gate {
 public:
  virtual ~Gate() = default;

  virtual void Submit(size_t job) = 0;
  // Of a job that it has let in.
  virtual void Finish(size_t job) = 0;
  // What follows from those, in order.
  virtual std::vector<Ruling> Settle() = 0;
};

// Its pods, free to go anywhere.
std::vector<Part> PartsOf(const TraceJob& job);

// Each tenant's jobs start strictly in order, as far as its quota goes. With no quotas, all are let in at
// once.
std::unique_ptr<Gate> StaticGate(const Trace& trace, const StaticQuotas& quotas);

// `floor` is null if there are no nodes.
std::unique_ptr<Gate> KueueGate(const Trace& trace, std::span<const TraceNode> nodes, const Regime& regime,
                                Floor* floor);

// It places the pods too. Without nodes, all the GPUs that its queues deserve are on one.
std::unique_ptr<Gate> VolcanoGate(const Trace& trace, std::span<const TraceNode> nodes, const Regime& regime);

}  // namespace gpuplan::replay
