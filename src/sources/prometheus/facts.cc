#include "sources/prometheus/facts.h"

#include <cmath>

#include "base/text.h"
#include "formats/metrics/kube_state.h"
#include "formats/metrics/promql.h"
#include "sources/prometheus/step_reader.h"

namespace gpuplan {
namespace {

constexpr std::string_view kSamePod = "on(namespace,pod,exported_namespace,exported_pod)";

class FactQueries {
 public:
  FactQueries(const std::optional<Selector>& cluster, const Wanted& wanted, const std::string& range)
      : cluster_(cluster), wanted_(wanted), range_(range) {}

  [[nodiscard]] std::string Text(Fact fact, std::string_view function) const {
    if (fact == Fact::kNodeRequested) return RequestedShare();
    std::string text = Reduced(fact, function);
    if (const std::optional<double> usual = MetricOf(fact).usual) {
      text = fmt::format("({} != {})", text, *usual);
    }
    if (fact != Fact::kPodFinished) return text;
    return fmt::format("{} and {} {}", text, kSamePod, Reduced(Fact::kPodRequests, "max_over_time"));
  }

 private:
  static std::string Hint(std::string_view label, const std::vector<std::string>& names) {
    std::vector<std::string> patterns;
    patterns.reserve(names.size());
    for (const std::string& name : names) patterns.push_back(promql::Literal(name));
    return HintMatcher(label, patterns);
  }

  [[nodiscard]] std::string Reduced(Fact fact, std::string_view function) const {
    const FactMetric& metric = MetricOf(fact);
    const std::vector<std::string> identity = metric.Identity();
    std::vector<std::string> matchers;
    matchers.reserve(metric.filters.size() + 2);
    for (const LabelFilter& filter : metric.filters) matchers.push_back(filter.Matcher());
    if (Has(identity, "namespace")) matchers.push_back(Hint("namespace", wanted_.namespaces));
    if (Has(identity, "node")) matchers.push_back(Hint("node", wanted_.nodes));
    const std::string samples = promql::Select(metric.name, cluster_, matchers) + range_;
    // The names of an object's own labels are not known, so copies of those series are left in.
    if (metric.has_labels) return fmt::format("{}({})", function, samples);
    return fmt::format("max by({})({}({}))", Join(identity, ","), function, samples);
  }

  // Added up in the store, since every container of the cluster has a series. Sums over time weigh a pod by
  // how long it was there.
  [[nodiscard]] std::string RequestedShare() const {
    return fmt::format(
        "sum by(node,exported_node,resource)({} unless {} ({} > 0.5)) / on(node,exported_node,resource) {}"
        " and on(node,exported_node) {}",
        Reduced(Fact::kNodeRequested, "sum_over_time"), kSamePod,
        Reduced(Fact::kPodFinished, "avg_over_time"), Reduced(Fact::kNodeSize, "sum_over_time"),
        Reduced(Fact::kNodeAllocatable, "max_over_time"));
  }

  const std::optional<Selector>& cluster_;
  const Wanted& wanted_;
  const std::string& range_;
};

}  // namespace

std::string HintMatcher(std::string_view label, const std::vector<std::string>& patterns) {
  constexpr size_t kLongestHint = 1500;  // A query may hold it three times, and proxies stop at 8 kB.
  const std::string matcher = promql::AnyOf(label, patterns);
  return patterns.empty() || matcher.size() > kLongestHint ? "" : matcher;
}

Result<std::vector<FactSeries>> QueryFacts(QueryEngine& engine, const std::optional<Selector>& cluster,
                                           Fact fact, const Range& range, const Wanted& wanted) {
  const bool is_share = fact == Fact::kNodeRequested || MetricOf(fact).usual;
  const StepQuery query{.text =
                            [&](std::string_view function, const std::string& samples) {
                              return FactQueries(cluster, wanted, samples).Text(fact, function);
                            },
                        .max = !is_share,
                        .samples = wanted.samples && !is_share};
  ASSIGN_OR_RETURN(StepsByLabels answer, StepReader(engine).Read(query, range));
  const FactMetric& metric = MetricOf(fact == Fact::kNodeRequested ? Fact::kNodeSize : fact);
  std::vector<FactSeries> all;
  for (auto& [labels, steps] : answer) {
    std::erase_if(steps, [](const Step& step) { return !std::isfinite(step.max) || step.max < 0; });
    std::optional<FactSubject> subject = metric.Decode(labels);
    if (subject && !steps.empty()) all.push_back({*std::move(subject), std::move(steps)});
  }
  return all;
}

}  // namespace gpuplan
