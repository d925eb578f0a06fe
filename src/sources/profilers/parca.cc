// The JSON gateway of Parca's parca.query.v1alpha1.QueryService.

#include "formats/text/encodings.h"
#include "sources/profilers/profiler.h"

namespace gpuplan::cpu {
namespace {

class Parca : public Profiler {
 public:
  explicit Parca(Endpoint endpoint) : Profiler(std::move(endpoint), "Parca") {}

 protected:
  Result<std::vector<std::string>> LabelNames(const Interval& window) override {
    ASSIGN_OR_RETURN(const JsonDocument types, Get("types"));
    for (const JsonView type : types.Root()["types"].Elements()) {
      if (type["periodType"].String() != "cpu" || type["delta"].Boolean() != true) continue;
      // The agent sees every process, so it is preferred. Time is preferred to a count of the same samples.
      const bool is_better = type["name"].String() == "parca_agent" ||
                             (type["sampleType"].String() == "cpu" && !type_.starts_with("parca_agent:"));
      if (!type_.empty() && !is_better) continue;
      type_ = fmt::format("{}:{}:{}:cpu:{}:delta", type["name"].String(), type["sampleType"].String(),
                          type["sampleUnit"].String(), type["periodUnit"].String());
    }
    if (type_.empty()) return {};
    ASSIGN_OR_RETURN(const JsonDocument labels,
                     Get(fmt::format("labels?profileType={}&{}", PercentEncode(type_), Span("", window))));
    return labels.Root()["labelNames"].Texts();
  }

  Result<std::vector<Total>> Totals(const std::string& selector, const std::vector<std::string>& by,
                                    const Interval& window) override {
    std::string path = fmt::format("query_range?query={}&{}&step={:.0f}s", PercentEncode(type_ + selector),
                                   Span("", window), ToSeconds(window.Length()) / kSteps);
    for (const std::string& label : by) path += "&sumBy=" + PercentEncode(label);
    ASSIGN_OR_RETURN(const JsonDocument reply, Get(path));
    std::vector<Total> totals;
    for (const JsonView series : reply.Root()["series"].Elements()) {
      Total& total = totals.emplace_back(Total{LabelsIn(series["labelset"]["labels"])});
      // Not the mean of valuePerSecond, which overstates a pod that lived for part of the window.
      for (const JsonView sample : series["samples"].Elements()) {
        total.nanoseconds += sample["value"].Number().value_or(0);
      }
    }
    return totals;
  }

  Result<std::string> Merged(const std::string& selector, const Interval& window) override {
    ASSIGN_OR_RETURN(const JsonDocument reply,
                     Get(fmt::format("query?mode=MODE_MERGE&reportType=REPORT_TYPE_PPROF&merge.query={}&{}",
                                     PercentEncode(type_ + selector), Span("merge.", window))));
    std::optional<std::string> bytes = DecodeBase64(reply.Root()["pprof"].String());
    if (!bytes) return Unavailable("its profile is not base64", "Check that the URL leads to Parca.");
    return *std::move(bytes);
  }

 private:
  static constexpr int kSteps = 4;

  static std::string Span(std::string_view prefix, const Interval& window) {
    return fmt::format("{0}start={1}&{0}end={2}", prefix, PercentEncode(FormatTime(window.start)),
                       PercentEncode(FormatTime(window.end)));
  }

  // It answers a query that matches nothing with gRPC's NotFound.
  Result<JsonDocument> Get(const std::string& path) {
    ASSIGN_OR_RETURN(const HttpReply reply, Send({"/api/profiles/" + path}));
    if (reply.status == 404 && path.starts_with("query")) return JsonDocument();
    return Parse(reply);
  }

  std::string type_;
};

}  // namespace

std::unique_ptr<Profiler> OpenParca(Endpoint endpoint) {
  return std::make_unique<Parca>(std::move(endpoint));
}

}  // namespace gpuplan::cpu
