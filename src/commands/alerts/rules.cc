#include "commands/alerts/rules.h"

#include <map>
#include <set>

#include "analysis/health.h"
#include "analysis/waste/idle.h"
#include "analysis/waste/period.h"
#include "analysis/waste/resolution.h"
#include "base/text.h"
#include "commands/alerts/teams.h"
#include "fleet/node_health.h"
#include "formats/metrics/exporters.h"
#include "formats/metrics/kube_state.h"
#include "formats/metrics/promql.h"
#include "formats/metrics/subject.h"
#include "model/catalogue.h"
#include "model/xid.h"
#include "report/words.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

std::string Lines(const std::vector<std::string>& parts, std::string_view operation) {
  return Join(parts, fmt::format("\n{} ", operation));
}

std::string Nested(const std::string& expression) {
  return Contains(expression, "\n") ? fmt::format("(\n  {}\n)", ReplaceAll(expression, "\n", "\n  "))
                                    : "(" + expression + ")";
}

std::string Relabelled(const std::string& expression, const std::string& from, const std::string& to) {
  return from == to ? expression
                    : fmt::format(R"pq(label_replace({}, "{}", "$1", "{}", "(.+)"))pq", expression, to, from);
}

std::string PromDuration(Duration duration) {
  if (duration % 1h == 0ms) return fmt::format("{}h", duration / 1h);
  if (duration % 1min == 0ms) return fmt::format("{}m", duration / 1min);
  return duration % 1s == 0ms ? fmt::format("{}s", duration / 1s) : fmt::format("{}ms", duration.count());
}

// The rules for one exporter's series.
class RuleWriter {
 public:
  RuleWriter(const AlertBrief& brief, const LabelScheme& scheme)
      : brief_(brief),
        scheme_(scheme),
        rule_(brief.settings.thresholds),
        holder_(scheme.ns + "," + scheme.pod) {
    const GpuMetric* sample = FindGpuMetric(scheme.metric);
    for (const auto& [signal, samples] : brief.view.inputs.latest) {
      for (const Sample& each : samples) {
        const GpuMetric* metric = FindGpuMetric(each.subject.metric);
        if (metric != nullptr && sample != nullptr && metric->exporter == sample->exporter) {
          metrics_.try_emplace(signal, metric);
        }
      }
    }
    // A healthy GPU may have no series for it.
    if (scheme.metric.starts_with("DCGM_")) {
      metrics_.try_emplace(Signal::kLastXid, FindGpuMetric("DCGM_FI_DEV_XID_ERRORS"));
    }
    for (const Signal signal : kActivitySignals) {
      if (Metric(signal) != nullptr) activity_.push_back(Metric(signal));
    }
  }

  void Write(std::vector<AlertRule>& rules, Notes& notes) const {
    if (activity_.empty() || scheme_.gpu.empty()) return;
    const Arguments metric = {{"metric", activity_.front()->name}, {"label", scheme_.pod}};
    if (scheme_.pod.empty()) {
      notes.Gap("note.alerts-no-holders", metric);
    } else {
      if (!scheme_.names_holders) notes.Warn("note.alerts-holder-guessed", metric);
      rules.push_back(Alert("GpuHolderIdle", "idle", Idle(), std::nullopt, "warning"));
    }
    const std::string whose = Join(Identity(), ",");
    if (const std::string faults = Faults(); !faults.empty()) {
      rules.push_back(Alert("GpuFault", "fault", fmt::format("max by({}) {}", whose, Nested(faults)),
                            std::nullopt, "critical"));
    }
    if (const std::string hangs = Hangs(); !hangs.empty()) {
      rules.push_back(Alert("GpuHangSuspected", "hang", fmt::format("max by({}) {}", whose, Nested(hangs)),
                            kShortestHang, "warning"));
    } else {
      notes.Warn("note.alerts-no-hangs", metric);
    }
    rules.push_back(
        PlatformAlert("GpuTelemetryMissing", ListsNodes() ? "missing" : "stopped", SilentNodes(), 10min));
    rules.push_back(
        PlatformAlert("GpuTelemetryAbsent", "absent", fmt::format("absent{}", Nested(AnyActivity())), 10min));
    if (!Stale().empty()) {
      rules.push_back(PlatformAlert("GpuTelemetryStale", "stale",
                                    fmt::format("count by({}) {}", scheme_.node, Nested(Stale())),
                                    std::nullopt));
    }
  }

 private:
  [[nodiscard]] const GpuMetric* Metric(Signal signal) const {
    const GpuMetric* const* metric = FindOrNull(metrics_, signal);
    return metric != nullptr ? *metric : nullptr;
  }

  [[nodiscard]] std::string Select(const GpuMetric* metric, std::vector<std::string> matchers = {}) const {
    // On a slice the plain figure can be a constant 0, which says nothing.
    if (metric->name == "DCGM_FI_DEV_GPU_UTIL" && HasSlices()) matchers.emplace_back("GPU_I_ID=\"\"");
    return promql::Select(metric->name, brief_.view.inputs.selector, std::move(matchers));
  }

  [[nodiscard]] bool HasSlices() const { return std::ranges::any_of(brief_.view.cluster.gpus, &Gpu::mig); }

  [[nodiscard]] std::string Held(const GpuMetric* metric) const {
    return Select(metric, {scheme_.pod + "!=\"\"",
                           scheme_.pod == "pod" ? "pod!~" + promql::Quote(ExporterPattern()) : ""});
  }

  [[nodiscard]] std::vector<std::string> Identity() const {
    std::vector<std::string> labels = {scheme_.node, scheme_.gpu, scheme_.ns, scheme_.pod};
    std::erase(labels, "");
    return labels;
  }

  // One line for each activity metric, joined by "or".
  [[nodiscard]] std::string ForEachActivity(const std::function<std::string(const GpuMetric*)>& line) const {
    std::vector<std::string> lines;
    lines.reserve(activity_.size());
    for (const GpuMetric* metric : activity_) lines.push_back(line(metric));
    return Lines(lines, "or");
  }

  [[nodiscard]] std::string AnyActivity(const std::vector<std::string>& matchers = {}) const {
    return ForEachActivity([&](const GpuMetric* metric) { return Select(metric, matchers); });
  }

  [[nodiscard]] std::string BusyLately() const {
    return ForEachActivity([&](const GpuMetric* metric) {
      return fmt::format("max_over_time({}[{}]) >= {}", Select(metric), PromDuration(rule_.idle_for),
                         NumberText(rule_.idle_below / metric->scale));
    });
  }

  // `condition` gets each model's power series and the watts that `limit` gives for it.
  [[nodiscard]] std::string ByModel(
      std::optional<double> (*limit)(const Gpu&),
      const std::function<std::string(const std::string&, double)>& condition) const {
    const GpuMetric* power = Metric(Signal::kPowerWatts);
    std::vector<std::string> lines;
    for (const std::string& model : power != nullptr ? scheme_.models : std::vector<std::string>()) {
      const std::vector<Gpu>& gpus = brief_.view.cluster.gpus;
      const auto gpu = std::ranges::find(gpus, ModelName(model), &Gpu::model);
      const std::optional<double> watts = gpu != gpus.end() ? limit(*gpu) : std::nullopt;
      if (watts) {
        lines.push_back(condition(Select(power, {scheme_.model + "=" + promql::Quote(model)}), *watts));
      }
    }
    return Lines(lines, "or");
  }

  [[nodiscard]] std::string Faults() const {
    std::vector<std::string> lines;
    if (const GpuMetric* xid = Metric(Signal::kLastXid)) {
      for (const int code : kHardwareXids) lines.push_back(fmt::format("{} == {}", Select(xid), code));
    }
    if (const GpuMetric* failed = Metric(Signal::kRowRemapFailure)) lines.push_back(Select(failed) + " == 1");
    if (const GpuMetric* healthy = Metric(Signal::kHealthy)) lines.push_back(Select(healthy) + " == 0");
    return Lines(lines, "or");
  }

  [[nodiscard]] std::string Hangs() const {
    const GpuMetric* busy = Metric(Signal::kUtilization);
    const std::string cool = ByModel(IdleWatts, [](const std::string& power, double watts) {
      return fmt::format("{} > 0 <= {}", power, watts);
    });
    if (busy == nullptr || cool.empty()) return "";
    return fmt::format("{} >= {}\nand on({}) {}", Select(busy), NumberText(kFullyBusy / busy->scale),
                       scheme_.gpu, Nested(cool));
  }

  [[nodiscard]] std::string Stale() const {
    const GpuMetric* energy = Metric(Signal::kEnergyJoules);
    if (energy == nullptr) return "";
    return fmt::format("{0} > 0\nand {0} == {0} offset {1}", Select(energy), PromDuration(kStaleWindow));
  }

  // The pods of these devices that are left alone: until a time, or while they are no more than their
  // minimum.
  [[nodiscard]] std::vector<std::string> Exemptions() const {
    const auto pods_in = [&](const std::string& ns, const std::string& pattern) {
      const std::string matching =
          AnyActivity({scheme_.ns + "=" + promql::Quote(ns), promql::AnyOf(scheme_.pod, {pattern})});
      return fmt::format("group by({}) {}", holder_, Nested(matching));
    };
    std::vector<std::string> exemptions;
    const auto keep = [&](const std::string& ns, const std::string& pattern, Time until) {
      exemptions.push_back(
          fmt::format("{}\nand on() vector(time()) < {:.0f}", pods_in(ns, pattern), ToUnixSeconds(until)));
    };
    for (const Namespace& ns : brief_.view.inputs.objects.namespaces) {
      if (const std::optional<Time> until = KeepOn(ns.meta).until; until > brief_.clock) {
        keep(ns.meta.name, ".+", until.value_or(Time()));
      }
    }
    std::map<std::tuple<std::string, std::string, Time>, std::vector<const Holding*>> kept;
    std::map<std::pair<std::string, std::string>, std::vector<const Holding*>> serving;
    for (const Holding& holding : brief_.holdings) {
      if (holding.IsKept(brief_.clock)) {
        kept[{holding.pod.ns, holding.workload, holding.keep.until.value_or(Time())}].push_back(&holding);
      }
      if (holding.min_replicas) serving[holding.Group()].push_back(&holding);
    }
    for (const auto& [key, pods] : kept) keep(std::get<0>(key), PodPattern(pods), std::get<2>(key));
    for (const auto& [key, pods] : serving) {
      const int64_t least =
          std::max(pods.front()->min_replicas.value_or(0), pods.front()->at_minimum ? std::ssize(pods) : 0);
      exemptions.push_back(
          fmt::format("{0}\nand on() count({0}) <= {1}", pods_in(key.first, PodPattern(pods)), least));
    }
    return exemptions;
  }

  // An exporter's label can outlive its pod.
  [[nodiscard]] std::string Finished() const {
    const FactMetric& phase = MetricOf(Fact::kPodFinished);
    std::string pods =
        promql::Select(phase.name, brief_.view.inputs.selector, {phase.filters.front().Matcher()}) + " == 1";
    const std::string prefix = brief_.objects.renamed_pods ? "exported_" : "";
    return Relabelled(Relabelled(pods, prefix + "namespace", scheme_.ns), prefix + "pod", scheme_.pod);
  }

  // A pod qualifies if each of its devices had a recent sample at every point of the time. The ranges are a
  // millisecond short, so that they hold the same number of points whenever they are evaluated.
  [[nodiscard]] std::string Idle() const {
    const int64_t points = (rule_.idle_for + kSpellStep - 1ms) / kSpellStep + 1;
    const std::string seen = ForEachActivity([&](const GpuMetric* metric) {
      return fmt::format("count_over_time((max by({},{},GPU_I_ID) (present_over_time({}[{}])))[{}:{}])",
                         holder_, scheme_.gpu, Held(metric), PromDuration(rule_.longest_gap - 1ms),
                         PromDuration(points * kSpellStep - 1ms), PromDuration(kSpellStep));
    });
    std::vector<std::string> parts = {fmt::format("min by({}) {} >= {}", holder_, Nested(seen), points),
                                      Nested(BusyLately())};
    const std::string working = ByModel(WorkingWatts, [&](const std::string& power, double watts) {
      return fmt::format("avg_over_time({}[{}]) > {}", power,
                         PromDuration(std::min<Duration>(rule_.idle_for, 24h)), watts);
    });
    std::vector<std::string> doubts;
    if (!working.empty()) {
      doubts.push_back(
          fmt::format("{}\nunless on({}) {}", Nested(working), scheme_.gpu, Nested(BusyLately())));
    }
    for (const std::string& doubt : {Faults(), Stale()}) {
      if (!doubt.empty()) doubts.push_back(doubt);
    }
    for (std::string& doubt : doubts) doubt = Nested(doubt);
    if (!doubts.empty()) {
      parts.push_back(Nested(
          fmt::format("{}\nand on({}) {}", Nested(AnyActivity()), scheme_.gpu, Nested(Lines(doubts, "or")))));
    }
    if (brief_.objects.pods) parts.push_back(Nested(Finished()));
    for (const std::string& exemption : Exemptions()) parts.push_back(Nested(exemption));
    return Lines(parts, fmt::format("unless on({})", holder_));
  }

  // Only if the exporter's label has the names that kube-state-metrics has, and no other exporter covers
  // some.
  [[nodiscard]] bool ListsNodes() const {
    const std::vector<Sample>* samples = FindOrNull(brief_.view.inputs.latest, activity_.front()->signal);
    const auto names_node = [&](const Sample& sample) {
      return !sample.subject.hosts.empty() &&
             FindObject(brief_.view.inputs.objects.nodes, "", sample.subject.hosts.front()) != nullptr;
    };
    return brief_.objects.nodes && brief_.view.inputs.schemes.size() == 1 && scheme_.node != "instance" &&
           samples != nullptr && std::ranges::any_of(*samples, names_node);
  }

  [[nodiscard]] std::string SilentNodes() const {
    std::string expected = ForEachActivity(
        [&](const GpuMetric* metric) { return fmt::format("present_over_time({}[1h])", Select(metric)); });
    if (ListsNodes()) {
      const FactMetric& offers = MetricOf(Fact::kNodeAllocatable);
      expected =
          promql::Select(offers.name, brief_.view.inputs.selector, {offers.filters.front().Matcher()}) +
          " > 0";
      expected = Relabelled(expected, brief_.objects.renamed_nodes ? "exported_node" : "node", scheme_.node);
    }
    return fmt::format("group by({0}) {1}\nunless on({0}) {2}", scheme_.node, Nested(expected),
                       Nested(AnyActivity()));
  }

  [[nodiscard]] AlertRule Described(std::string name, std::string_view id, std::string expression,
                                    std::optional<Duration> pending) const {
    const auto label = [](const std::string& key) {
      return key.empty() ? "" : fmt::format("{{{{ $labels.{} }}}}", key);
    };
    const Arguments arguments = {{"namespace", label(scheme_.ns)},
                                 {"pod", label(scheme_.pod)},
                                 {"node", label(scheme_.node)},
                                 {"gpu", label(scheme_.gpu)},
                                 {"value", "{{ $value }}"},
                                 {"idleFor", rule_.idle_for},
                                 {"idleBelow", Ratio{rule_.idle_below}},
                                 {"metric", activity_.front()->name}};
    return {.name = std::move(name),
            .expression = std::move(expression),
            .pending = pending,
            .labels = {{"cluster", TemplateLiteral(brief_.view.cluster.name)}},
            .annotations = {{"summary", Say(fmt::format("alert.{}.summary", id), arguments)},
                            {"description", Say(fmt::format("alert.{}.description", id), arguments)}}};
  }

  [[nodiscard]] AlertRule Alert(std::string name, std::string_view id, std::string expression,
                                std::optional<Duration> pending, std::string_view severity) const {
    AlertRule rule = Described(std::move(name), id, std::move(expression), pending);
    rule.labels.Add("severity", severity);
    for (const auto& [usual, own] : {std::pair("namespace", scheme_.ns), {"pod", scheme_.pod}}) {
      if (!own.empty() && own != usual) rule.labels.Add(usual, fmt::format("{{{{ $labels.{} }}}}", own));
    }
    rule.labels.Add("team", TeamTemplate(brief_, scheme_));
    return rule;
  }

  [[nodiscard]] AlertRule PlatformAlert(std::string name, std::string_view id, std::string expression,
                                        std::optional<Duration> pending) const {
    AlertRule rule = Described(std::move(name), id, std::move(expression), pending);
    rule.labels.Add("severity", "warning");
    rule.labels.Add("team", TemplateLiteral(brief_.settings.platform_team));
    return rule;
  }

  const AlertBrief& brief_;
  const LabelScheme& scheme_;
  const Thresholds& rule_;
  std::string holder_;  // The labels that name a pod.
  std::map<Signal, const GpuMetric*> metrics_;
  std::vector<const GpuMetric*> activity_;
};

// A capture is input like any other, so its label names are checked before they become part of a query.
bool IsWellFormed(const LabelScheme& scheme) {
  const auto is_name = [](const std::string& label) {
    return std::ranges::all_of(label, [](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; });
  };
  return is_name(scheme.pod) && is_name(scheme.ns) && is_name(scheme.node) && is_name(scheme.gpu) &&
         is_name(scheme.model);
}

}  // namespace

std::vector<AlertRule> WriteAlertRules(const AlertBrief& brief, Notes& notes) {
  std::vector<AlertRule> rules;
  for (LabelScheme scheme : brief.view.inputs.schemes) {
    // A scrape that was saved to a file has not been through Prometheus, which always adds this label.
    if (scheme.node.empty()) scheme.node = "instance";
    if (IsWellFormed(scheme)) RuleWriter(brief, scheme).Write(rules, notes);
  }
  return rules;
}

}  // namespace gpuplan
