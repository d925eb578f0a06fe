#include "analysis/waste/object_survey.h"

#include <algorithm>
#include <map>

#include "analysis/waste/resolution.h"

namespace gpuplan {

Result<ObjectSurvey> SurveyObjects(History& history, Time clock, const Settings& settings) {
  const Duration step = kLedgerSteps.front();
  const Range range{FloorTo(clock, step) - 3 * step, FloorTo(clock, step), step};
  std::map<Fact, std::vector<FactSeries>> facts;
  for (const Fact fact : {Fact::kNodeAllocatable, Fact::kNodeLabels, Fact::kNamespaceLabels,
                          Fact::kPodRequests, Fact::kPodLabels}) {
    ASSIGN_OR_RETURN(facts[fact], history.ReadFacts(fact, range, {}));
  }
  const auto has_label = [&](Fact fact, std::string_view key) {
    return std::ranges::any_of(
        facts[fact], [&](const FactSeries& series) { return !LabelOf(series.subject.labels, key).empty(); });
  };
  const auto is_renamed = [&](Fact fact) {
    return !facts[fact].empty() && facts[fact].front().subject.renamed;
  };
  ObjectSurvey survey{.nodes = !facts[Fact::kNodeAllocatable].empty(),
                      .pods = !facts[Fact::kPodRequests].empty(),
                      .pod_teams = has_label(Fact::kPodLabels, settings.team_label),
                      .namespace_teams = has_label(Fact::kNamespaceLabels, settings.team_label),
                      .renamed_nodes = is_renamed(Fact::kNodeAllocatable),
                      .renamed_pods = is_renamed(Fact::kPodRequests) || is_renamed(Fact::kPodLabels) ||
                                      is_renamed(Fact::kNamespaceLabels)};
  for (const Price& price : settings.prices.prices) {
    for (const auto& [key, value] : price.node_labels.Entries()) {
      if (!has_label(Fact::kNodeLabels, key) && !Has(survey.price_labels_missing, key)) {
        survey.price_labels_missing.emplace_back(key);
      }
    }
  }
  return survey;
}

}  // namespace gpuplan
