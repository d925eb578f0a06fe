// Times a forecast with actions, from loaded objects and history to its JSON. Usage: gpuplan_bench_forecast
// [OTHER_PODS]

#include <chrono>

#include <fmt/core.h>

#include "base/text.h"
#include "commands/forecast/views.h"
#include "demo/engines.h"
#include "demo/manifests.h"
#include "demo/telemetry.h"
#include "formats/dump.h"
#include "formats/metrics/engines.h"
#include "row.h"
#include "sources/history/sample_store.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

constexpr int kServices = 2000;
constexpr double kTargetSeconds = 2;

// Each has a seeded size, load and limit. A fifth have a quota, and a tenth no autoscaler.
demo::Service ServiceNumbered(int number, const std::string& group) {
  const auto draw = [&](uint64_t what) { return demo::Noise(what, static_cast<uint64_t>(number)); };
  const int units = std::array{1, 1, 1, 2, 2, 4, 4, 8}.at(static_cast<size_t>(draw(1) * 8));
  const int pods = 2 + static_cast<int>(draw(2) * 7);
  return {
      .ns = fmt::format("team-{}", number % 5 == 0 ? number : number % 200),
      .name = fmt::format("service-{}", number),
      .group = group,
      .pods = pods,
      .units = units,
      .utilization = 0.5 + 0.3 * draw(3),
      .memory = 0.88,
      .max_replicas = number % 10 == 1 ? 0 : pods + static_cast<int>(draw(4) * 2 * pods),
      .cores = units * (4 + static_cast<int>(draw(5) * 8)),
      .quota = number % 5 == 0 ? units * (pods + static_cast<int>(draw(6) * pods)) : 0,
      .server = {fmt::format("model-{}", number), true, 24, 0.45 + 0.2 * draw(3), number % 2 == 0 ? 0.7 : 0}};
}

// 5,000 nodes of 8 GPUs in four pools, nine tenths of them held.
demo::ClusterPlan LargeFleet(int other_pods) {
  demo::ClusterPlan plan{"large", 4};
  for (const char* product : {"H100 80GB HBM3", "H200", "A100-SXM4-80GB", "L40S"}) {
    const std::string group = fmt::format("g{}", plan.groups.size());
    plan.groups.push_back({group, fmt::format("NVIDIA {}", product), 81559, 700, 1250, 8});
    for (int i = 0; i < kServices / 4; ++i) {
      plan.services.push_back(ServiceNumbered(static_cast<int>(plan.services.size()), group));
    }
    plan.services.push_back(
        {"research", "train-" + group, demo::Behaviour::kTraining, group, "", 200, 8, 0.95, 0.9});
  }
  for (int made = 0; made < other_pods; made += 50) {
    plan.services.push_back({.ns = "web", .name = fmt::format("web-{}", made), .pods = 50});
  }
  return plan;
}

// It has each measure in steps already, as a store's answer would.
class LoadedStore : public SampleStore {
 public:
  explicit LoadedStore(const demo::SampleCluster& cluster) : cluster_(cluster) {
    const Range range = LoadRange(24h, demo::kNow, kCoarseSteps);
    for (const EngineMetric& metric : EngineMetrics()) {
      for (size_t step = 0; step < range.Count(); ++step) AddStep(metric, range.EndOf(step));
    }
  }

  [[nodiscard]] std::string Name() const override { return "bench"; }
  Result<std::vector<LoadSeries>> ReadLoad(Measure measure, const Range& /*range*/) override {
    return load_[measure];
  }

  // Each GPU's present reading, following the day's traffic.
  Stretch PastUtilization() {
    Stretch stretch{Signal::kUtilization, Range::Covering(24h, demo::kNow, kCoarseSteps)};
    for (const Sample& sample : Latest(Signal::kUtilization, demo::kNow).value_or(std::vector<Sample>())) {
      Series& series = stretch.series.emplace_back(Series{sample.subject});
      for (size_t step = 0; step < stretch.range.Count(); ++step) {
        const double mean = std::min(1.0, sample.value * demo::Traffic(stretch.range.EndOf(step)));
        series.steps.push_back({stretch.range.EndOf(step), mean, mean});
      }
    }
    return stretch;
  }

 protected:
  void ForEachSeries(std::string_view metric, Time from, Time to, const Visit& visit) const override {
    for (const RawSeries& series : demo::Scrape(cluster_, metric, from, to)) visit(series, to - kLookBack);
  }

 private:
  void AddStep(const EngineMetric& metric, Time end) {
    const std::vector<RawSeries> scrape =
        demo::ScrapeEngines(cluster_, metric.name, end - demo::kScrapeInterval, end);
    std::vector<LoadSeries>& all = load_[metric.measure];
    for (size_t i = 0; i < scrape.size(); ++i) {
      const Labels& labels = scrape[i].labels;
      if (i == all.size()) {
        all.push_back({{.ns = std::string(labels["namespace"]),
                        .pod = std::string(labels["pod"]),
                        .model = std::string(labels["model_name"])}});
      }
      const double value =
          scrape[i].points.back().value / (IsCounter(metric.measure) ? ToSeconds(demo::kScrapeInterval) : 1);
      all[i].steps.push_back({end, value, value});
    }
  }

  const demo::SampleCluster& cluster_;
  std::map<Measure, std::vector<LoadSeries>> load_;
};

Result<ClusterInputs> InputsOf(const demo::SampleCluster& cluster, History& history) {
  std::string text;
  demo::ForEachObject(cluster, [&](const Json& object) { text += ToJsonText(object, 0) + "\n"; });
  StringSource bytes(text);
  Notes notes;
  tl::expected<Dump, DumpError> dump = ReadDump(bytes, {"bench"}, Detail::kScheduling, notes);
  if (!dump) return Failure(dump.error().error);
  ClusterInputs inputs{cluster.plan.name, std::move(dump->objects)};
  inputs.objects.Normalize();
  for (const Signal signal : {Signal::kUtilization, Signal::kMemoryUsedMiB, Signal::kMemoryFreeMiB}) {
    ASSIGN_OR_RETURN(inputs.latest[signal], history.Latest(signal, demo::kNow));
  }
  return inputs;
}

Status TimeForecast(int other_pods) {
  const demo::SampleCluster cluster(LargeFleet(other_pods));
  const auto store = std::make_shared<LoadedStore>(cluster);
  ASSIGN_OR_RETURN(ClusterInputs inputs, InputsOf(cluster, *store));
  const Settings settings;
  const auto loaded = JoinLoaded(std::move(inputs), {}, settings, demo::kNow);
  const std::vector<ClusterView> views = {
      {loaded->inputs, loaded->cluster, store, {store->PastUtilization()}}};
  const serving::Request request{.linear = {.scenario = {0.3, settings.thresholds.utilization_limit}},
                                 .window = 24h};
  std::vector<double> seconds;
  serving::Report report;
  for (int run = 0; run < 5; ++run) {
    report = {};
    const auto start = std::chrono::steady_clock::now();
    ASSIGN_OR_RETURN(report, serving::ForecastWorkloads(views, settings, demo::kNow, request));
    ToJsonText(ForecastJson(report, nullptr));  // Writing the result is part of the time.
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  const auto breaking = std::ranges::count_if(report.entries, [](const serving::Entry& entry) {
    return entry.prospect && entry.prospect->headroom.risk >= Severity::kRisk;
  });
  fmt::print(stderr, "{} GPUs, {} pods, {} workloads of which {} break; {} actions, which {} the growth\n",
             loaded->cluster.gpus.size(), cluster.pods.size(), report.entries.size(), breaking,
             report.advice.actions.size(), report.advice.absorbs ? "absorb" : "do not absorb");
  const double median = seconds[seconds.size() / 2];
  bench::Report("A forecast with actions, after loading", fmt::format("{:.2f} s", median),
                fmt::format("Under {} s", kTargetSeconds), median < kTargetSeconds && report.advice.absorbs);
  return Ok();
}

}  // namespace
}  // namespace gpuplan

int main(int argc, char** argv) {
  const gpuplan::Status done = gpuplan::TimeForecast(argc > 1 ? gpuplan::ParseIndex(argv[1]).value_or(0) : 0);
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
