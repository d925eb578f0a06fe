#include "analysis/serving/sheets.h"

#include "base/numbers.h"

namespace gpuplan::serving {
namespace {

// Each request passes through every stage of a pipeline, so only the busiest is counted. Of equals, one that
// computes comes before one that only hands requests on.
void ChooseStages(const std::vector<LoadSeries>& requests, const Directory& directory,
                  std::vector<Sheets>& all) {
  constexpr double kWeightOfRelay = 0.9;
  struct Stages {
    NameMap<double> requests;
    bool is_pipeline = false;  // Otherwise they are the models of one Triton, each with requests of its own.
  };
  std::map<std::pair<size_t, Engine>, Stages> found;
  for (const auto& [subject, steps] : requests) {
    const std::optional<size_t> service = subject.stage.empty() ? std::nullopt : directory.Find(subject);
    if (!service) continue;
    Stages& stages = found[{*service, subject.engine}];
    stages.is_pipeline |= subject.is_relay || subject.engine != Engine::kTriton;
    double& sum = stages.requests[subject.stage];
    for (const Step& step : steps) sum += step.mean * (subject.is_relay ? kWeightOfRelay : 1);
  }
  for (const auto& [key, stages] : found) {
    if (!stages.is_pipeline) continue;
    all[key.first][key.second].stage =
        std::ranges::max_element(stages.requests, {}, [](const auto& each) { return each.second; })->first;
  }
}

}  // namespace

void Column::Add(const LoadSeries& series, const Range& range) {
  cells_.resize(range.Count());
  // The models of one server follow each other, and it is one replica.
  const std::string& server = series.subject.pod.empty() ? series.subject.address : series.subject.pod;
  if (servers_ == 0 || server != last_server_) ++servers_;
  last_server_ = server;
  size_t at = 0;
  for (const Step& step : series.steps) {
    if (!range.Holds(step.end)) continue;
    if (step.end != range.EndOf(at)) {
      at = range.IndexOf(step.end);
    }  // Mostly it is the next, and needs no division.
    Cell& cell = cells_[at++];
    cell.sum += step.mean;
    cell.servers += std::exchange(cell.last_server, servers_) != servers_ ? 1 : 0;
  }
}

std::optional<double> Column::Sum(size_t step) const {
  return Servers(step) > 0 ? std::optional(cells_[step].sum) : std::nullopt;
}

std::optional<double> Column::PerServer(size_t step) const {
  return ShareOf(Sum(step).value_or(0), Servers(step));
}

Result<SheetsOfSite> ReadSheets(History& history, const Directory& directory, const Range& range,
                                size_t services, const std::vector<Measure>& measures) {
  SheetsOfSite all{std::vector<Sheets>(services)};
  for (const Measure measure : measures) {
    ASSIGN_OR_RETURN(const std::vector<LoadSeries> answer, history.ReadLoad(measure, range));
    if (measure == Measure::kRequests) ChooseStages(answer, directory, all.by_service);
    for (const LoadSeries& series : answer) {
      const LoadSubject& subject = series.subject;
      const std::optional<size_t> service = directory.Find(subject);
      if (!service) {
        if (subject.pod.empty() && !IsProxy(subject.engine)) all.strays.emplace(NameOf(subject.engine));
        continue;
      }
      Sheet& sheet = all.by_service[*service][subject.engine];
      if (!sheet.stage.empty() && !subject.stage.empty() && subject.stage != sheet.stage) continue;
      sheet[measure].Add(series, range);
      if (!subject.model.empty()) sheet.models.insert(subject.model);
      sheet.names_servers &= !subject.pod.empty() || subject.workload.empty();
    }
  }
  return all;
}

}  // namespace gpuplan::serving
