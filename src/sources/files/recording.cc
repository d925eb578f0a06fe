#include "sources/files/recording.h"

#include <algorithm>
#include <tuple>

#include "base/collections.h"

namespace gpuplan {
namespace {

// A series can come in several runs, as in scrapes that were appended to one file.
std::vector<RawSeries> JoinRuns(std::vector<RawSeries> runs) {
  const auto identity = [](const RawSeries& series) { return std::tie(series.name, series.labels); };
  std::ranges::stable_sort(runs, {}, identity);
  std::vector<RawSeries> joined;
  for (RawSeries& run : runs) {
    if (!joined.empty() && identity(joined.back()) == identity(run)) {
      Append(joined.back().points, std::move(run.points));
    } else {
      joined.push_back(std::move(run));
    }
  }
  for (RawSeries& series : joined) std::ranges::stable_sort(series.points, {}, &RawPoint::time);
  return joined;
}

}  // namespace

Recording::Recording(std::vector<std::vector<RawSeries>> files, bool clock_is_set)
    : clock_is_set_(clock_is_set) {
  for (std::vector<RawSeries>& runs : files) {
    File& file = files_.emplace_back(File{JoinRuns(std::move(runs))});
    for (const RawSeries& series : file.series) {
      if (!series.points.empty()) file.end = std::max(file.end, series.points.back().time);
    }
  }
}

std::optional<Time> Recording::EarliestEnd() const {
  std::optional<Time> earliest;
  for (const File& file : files_) {
    if (file.end && (!earliest || file.end < earliest)) earliest = file.end;
  }
  return earliest;
}

std::optional<Time> Recording::LatestEnd() const {
  std::optional<Time> latest;
  for (const File& file : files_) latest = std::max(latest, file.end);
  return latest;
}

void Recording::ForEachSeries(std::string_view metric, Time /*from*/, Time to, const Visit& visit) const {
  for (const File& file : files_) {
    const Time present = clock_is_set_ ? to : std::min(to, file.end.value_or(to));
    const auto name = [](const RawSeries& series) -> std::string_view { return series.name; };
    for (const RawSeries& series : std::ranges::equal_range(file.series, metric, {}, name)) {
      visit(series, present - kLookBack);
    }
  }
}

}  // namespace gpuplan
