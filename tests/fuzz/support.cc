#include "fuzz/support.h"

#include <cstdio>
#include <cstdlib>

namespace gpuplan::fuzz {

void Require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

void RequireCause(const Error& error) { Require(!error.message.empty(), "an error has a cause"); }

Readings ReadEverything(History& history, Time clock) {
  const Range range{clock - std::chrono::hours(1), clock, std::chrono::minutes(30)};
  Readings latest;
  for (size_t i = 0; i < NamesOf(Signal()).size(); ++i) {
    const auto signal = static_cast<Signal>(i);
    Result<std::vector<Sample>> samples = history.Latest(signal, clock);
    if (Succeeded(samples) && !samples->empty()) latest[signal] = *std::move(samples);
    Succeeded(history.Read(signal, range, {}));
  }
  for (size_t i = 0; i < NamesOf(Fact()).size(); ++i) {
    Succeeded(history.ReadFacts(static_cast<Fact>(i), range, {}));
  }
  for (size_t i = 0; i < NamesOf(Measure()).size(); ++i) {
    Succeeded(history.ReadLoad(static_cast<Measure>(i), range));
  }
  Succeeded(history.ReadCpuUse(range));
  return latest;
}

Result<std::string_view> Trickle::Next() {
  const std::string_view next = rest_.substr(0, step_);
  rest_.remove_prefix(next.size());
  chunk_ = std::vector(next.begin(), next.end());
  return std::string_view(chunk_.data(), chunk_.size());
}

}  // namespace gpuplan::fuzz
