#include "sources/prometheus/step_reader.h"

#include <algorithm>
#include <cmath>

#include "base/collections.h"

namespace gpuplan {
namespace {

constexpr std::chrono::seconds kShortestStep{30};

// Sets one figure of the steps that the first query gave.
void Fill(const std::vector<RawSeries>& answer, StepsByLabels& all, void (*set)(Step&, double)) {
  for (const RawSeries& series : answer) {
    std::vector<Step>* steps = FindOrNull(all, series.labels);
    if (steps == nullptr) continue;
    auto step = steps->begin();
    for (const RawPoint& point : series.points) {
      while (step != steps->end() && step->end < point.time) ++step;
      if (step != steps->end() && step->end == point.time) set(*step, point.value);
    }
  }
}

}  // namespace

tl::expected<StepsByLabels, QueryError> StepReader::Ask(const StepQuery& query, const Range& range) {
  // In Prometheus 2 a range includes both its ends, which would count a sample in two steps.
  const auto ask = [&](std::string_view function) {
    return engine_.QueryRange(query.text(function, fmt::format("[{}ms]", range.step.count() - 1)), range);
  };
  QueryEngine::Answer answer = ask(query.max ? "max_over_time" : "avg_over_time");
  if (!answer) return tl::unexpected(answer.error());
  StepsByLabels all;
  for (RawSeries& series : *answer) {
    std::vector<Step> steps;
    steps.reserve(series.points.size());
    for (const RawPoint& point : std::exchange(series.points, {})) {
      if (point.time && range.Holds(*point.time)) steps.push_back({*point.time, point.value, point.value});
    }
    all[std::move(series.labels)] = std::move(steps);
  }
  if (query.max && query.mean && !all.empty()) {
    if (answer = ask("avg_over_time"); !answer) return tl::unexpected(answer.error());
    Fill(*answer, all, [](Step& step, double mean) { step.mean = mean; });
  }
  if (query.samples && !all.empty()) {
    if (answer = ask("count_over_time"); !answer) return tl::unexpected(answer.error());
    Fill(*answer, all, [](Step& step, double count) {
      step.samples = count >= 1 && count < 1e9 ? std::llround(count) : 1;
    });
  }
  return all;
}

// `longest` shrinks with each refusal, so that the later pieces are not refused too.
Result<StepsByLabels> StepReader::ReadWithin(const StepQuery& query, const Range& range, Duration& longest) {
  StepsByLabels all;
  for (Time start = range.start; start < range.end;) {
    const Range piece{start,
                      std::min(range.end, start + std::max<int64_t>(1, longest / range.step) * range.step),
                      range.step};
    tl::expected<StepsByLabels, QueryError> steps = Ask(query, piece);
    if (!steps && (!steps.error().too_large || (piece.Count() == 1 && range.step <= kShortestStep))) {
      return Failure(steps.error().error);
    }
    if (!steps) {
      longest = (piece.end - piece.start) / 2;
      if (piece.Count() > 1) continue;
      StepQuery counted = query;
      counted.samples = query.samples || query.mean;  // To weigh the halves.
      ASSIGN_OR_RETURN(steps, ReadWithin(counted, {piece.start, piece.end, piece.step / 2}, longest));
      for (auto& [labels, halves] : *steps) halves = Coarsened(halves, piece);
    }
    all.merge(*steps);
    for (auto& [labels, more] : *steps) Append(all[labels], std::move(more));
    start = piece.end;
  }
  return all;
}

Result<StepsByLabels> StepReader::Read(const StepQuery& query, const Range& range) {
  Duration longest = kLongestQuery;
  return ReadWithin(query, range, longest);
}

}  // namespace gpuplan
