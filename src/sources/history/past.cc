#include "sources/history/past.h"

namespace gpuplan {

std::vector<Stretch> ReadPast(History& history, const ClusterInputs& inputs,
                              const std::vector<PastNeed>& needs, Time clock, Notes& notes) {
  std::vector<Stretch> past;
  for (const PastNeed& need : needs) {
    const Range range = Range::Covering(need.window, clock, need.steps);
    const auto is_same = [&](const Stretch& each) {
      return each.signal == need.signal && each.range == range;
    };
    if (std::ranges::any_of(past, is_same) ||
        (need.only_if != nullptr && !need.only_if(need.signal, inputs.latest))) {
      continue;
    }
    Result<std::vector<Series>> series = history.Read(need.signal, range, {.samples = need.samples});
    if (!series) {
      notes.Gap(series.error().In("reading history"));
      break;
    }
    past.push_back({need.signal, range, *std::move(series)});
  }
  NoteStoreWarnings(history, inputs, notes);
  return past;
}

}  // namespace gpuplan
