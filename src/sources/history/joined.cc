#include "sources/history/joined.h"

namespace gpuplan {

Result<std::vector<Sample>> JoinedHistory::Latest(Signal signal, Time at) {
  return FromAll<Sample>([&](History& store) { return store.Latest(signal, at); });
}

Result<std::vector<Series>> JoinedHistory::Read(Signal signal, const Range& range, const Wanted& wanted) {
  return FromAll<Series>([&](History& store) { return store.Read(signal, range, wanted); });
}

// Requests are added up, so a second store's copy of them would count twice.
Result<std::vector<FactSeries>> JoinedHistory::ReadFacts(Fact fact, const Range& range,
                                                         const Wanted& wanted) {
  for (const std::unique_ptr<MetricStore>& store : stores_) {
    Result<std::vector<FactSeries>> series = store->ReadFacts(fact, range, wanted);
    if (!series || !series->empty()) return series;
  }
  return std::vector<FactSeries>();
}

std::vector<std::string> JoinedHistory::TakeWarnings() {
  std::vector<std::string> warnings;
  for (const std::unique_ptr<MetricStore>& store : stores_) Append(warnings, store->TakeWarnings());
  return warnings;
}

}  // namespace gpuplan
