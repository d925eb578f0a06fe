#include "sources/history/joined.h"

namespace gpuplan {

Result<std::vector<Sample>> JoinedHistory::Latest(Signal signal, Time at) {
  return FromAll<Sample>([&](History& store) { return store.Latest(signal, at); });
}

Result<std::vector<Series>> JoinedHistory::Read(Signal signal, const Range& range, const Wanted& wanted) {
  return FromAll<Series>([&](History& store) { return store.Read(signal, range, wanted); });
}

Result<std::vector<FactSeries>> JoinedHistory::ReadFacts(Fact fact, const Range& range,
                                                         const Wanted& wanted) {
  return FromFirst<FactSeries>([&](History& store) { return store.ReadFacts(fact, range, wanted); });
}

Result<std::vector<LoadSeries>> JoinedHistory::ReadLoad(Measure measure, const Range& range) {
  return FromFirst<LoadSeries>([&](History& store) { return store.ReadLoad(measure, range); });
}

Result<std::vector<CpuUse>> JoinedHistory::ReadCpuUse(const Range& range) {
  return FromFirst<CpuUse>([&](History& store) { return store.ReadCpuUse(range); });
}

std::vector<std::string> JoinedHistory::TakeWarnings() {
  std::vector<std::string> warnings;
  for (const std::unique_ptr<MetricStore>& store : stores_) Append(warnings, store->TakeWarnings());
  return warnings;
}

}  // namespace gpuplan
