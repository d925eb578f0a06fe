#include "sched/replay/gate.h"

namespace gpuplan::replay {
std::unique_ptr<Gate> VolcanoGate(const Trace&, std::span<const TraceNode>, Objects) { return nullptr; }
}
