#include "analysis/queues/place_in_line.h"

namespace gpuplan {

NameMap<std::vector<size_t>> LinesOf(const Twin& twin) {
  const auto entry_of = [&](size_t id) { return &twin.Kueue()[twin.Jobs()[id].entry]; };
  NameMap<std::vector<size_t>> lines;
  for (size_t id = 0; id < twin.Jobs().size(); ++id) {
    if (twin.StateOf(twin.Jobs()[id]) == TwinJob::State::kQueued && entry_of(id)->queue != nullptr) {
      lines[entry_of(id)->queue->spec.meta.name].push_back(id);
    }
  }
  for (auto& [queue, line] : lines) std::ranges::sort(line, kueue::QueueOrder(), entry_of);
  return lines;
}

NameMap<std::vector<size_t>> VolcanoLinesOf(const Twin& twin) {
  const volcano::Board& board = twin.Volcano();
  NameMap<std::vector<size_t>> lines;
  for (const auto& [id, gang] : board.gangs) {
    const TwinJob& job = twin.Jobs()[id];
    if (gang.queue && (job.is_podless || !job.lacks.empty())) lines[gang.Spec().queue].push_back(id);
  }
  for (auto& [queue, line] : lines) {
    std::ranges::sort(
        line, [&](size_t a, size_t b) { return board.GoesBefore(board.gangs.at(a), board.gangs.at(b)); });
  }
  return lines;
}

NameMap<std::vector<size_t>> PendingLinesOf(const Twin& twin) {
  NameMap<std::vector<size_t>> lines;
  for (const size_t id : twin.PlacementOrder()) {
    const TwinJob& job = twin.Jobs()[id];
    const bool has_pods =
        std::ranges::any_of(job.lacks, [](const TwinJob::Lack& lack) { return lack.waiting.count > 0; });
    if (has_pods) lines[GpuResourceIn(RequestsOf(job, twin))].push_back(id);
  }
  return lines;
}

}  // namespace gpuplan
