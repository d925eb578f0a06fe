#include "server/metrics.h"

#include "analysis/inventory.h"
#include "analysis/quota/quota_report.h"
#include "analysis/serving/report.h"
#include "analysis/waste/waste.h"
#include "formats/text/encodings.h"

namespace gpuplan {
namespace {

class Exposition {
 public:
  void Begin(std::string_view name, std::string_view help, std::string_view type = "gauge") {
    name_ = name;
    text_ += fmt::format("# HELP gpuplan_{0} {1}\n# TYPE gpuplan_{0} {2}\n", name, help, type);
  }

  void Add(std::initializer_list<Labels::Entry> labels, std::optional<double> value) {
    if (!value) return;
    std::vector<std::string> pairs;
    for (const auto& [key, text] : labels) {
      pairs.push_back(fmt::format(
          "{}=\"{}\"", key,
          ReplaceAll(ReplaceAll(ReplaceAll(ValidUtf8(text), "\\", "\\\\"), "\"", "\\\""), "\n", "\\n")));
    }
    text_ += fmt::format("gpuplan_{}{} {}\n", name_, pairs.empty() ? "" : "{" + Join(pairs, ",") + "}",
                         NumberText(*value));
  }

  std::string Take() && { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

// The result is null if the command failed, and lasts as long as the outcome.
template <typename T>
std::pair<std::shared_ptr<const Outcome>, const T*> ResultOf(Service& service, std::string_view name,
                                                             const Given& flags = {}) {
  const auto outcome = service.Ask(*std::ranges::find(Commands(), name, &Command::name), flags, Viewer());
  if (!outcome) return {};
  return {*outcome, (*outcome)->answer.template ResultAs<T>()};
}

void AddStates(const Inventory& inventory, Exposition& out) {
  out.Begin("gpus", "Physical GPUs by state.");
  for (const Inventory::Part& part : inventory.clusters) {
    std::map<std::string_view, StateCounts> by_model;
    for (const Gpu* gpu : part.gpus) ++by_model[gpu->model][gpu->state];
    for (const auto& [model, counts] : by_model) {
      for (const State state : AllOf<State>()) {
        out.Add({{"cluster", part.cluster->name}, {"model", model}, {"state", NameOf(state)}}, counts[state]);
      }
    }
  }
}

void AddPools(const Forecast& forecast, Exposition& out) {
  out.Begin("pool_headroom_ratio",
            "The growth at which the pool breaks. Absent if nothing breaks it, or it cannot be judged.");
  for (const PoolForecast& pool : forecast.pools) {
    out.Add({{"cluster", pool.census.cluster}, {"pool", pool.census.pool.name}}, pool.projection.breaks_at);
  }
  out.Begin("pool_risk", "At the default growth: 0 normal, 1 watch, 2 risk, 3 critical.");
  for (const PoolForecast& pool : forecast.pools) {
    if (pool.Judged()) {
      out.Add({{"cluster", pool.census.cluster}, {"pool", pool.census.pool.name}},
              static_cast<int>(pool.projection.risk));
    }
  }
}

void AddIdleHolders(const Waste& waste, Exposition& out) {
  const std::vector<const IdleHolder*> idle = waste.With(Verdict::kIdle);
  out.Begin("idle_holders", "Workloads that are past the idle rule.");
  for (const Coverage& each : waste.coverage) {
    const auto count = std::ranges::count(idle, each.cluster, &IdleHolder::cluster);
    if (count > 0 || each.with_activity > Duration::zero()) out.Add({{"cluster", each.cluster}}, count);
  }
  const auto add_each = [&](double (*figure)(const IdleHolder&)) {
    for (const IdleHolder* holder : idle) {
      out.Add({{"cluster", holder->cluster},
               {"namespace", holder->ns},
               {"workload", holder->workload},
               {"team", holder->team}},
              figure(*holder));
    }
  };
  out.Begin("idle_holder_gpus", "The GPUs that such a workload leaves idle.");
  add_each([](const IdleHolder& holder) { return holder.gpus; });
  out.Begin("idle_holder_seconds", "For how long it has.");
  add_each([](const IdleHolder& holder) { return ToSeconds(holder.idle_for); });
}

void AddQueues(const QuotaReport& report, Exposition& out) {
  using Figure = std::optional<double>;
  const auto add = [&](const char* name, const char* help, bool is_of_use,
                       Figure (*figure)(const QueueRow&)) {
    out.Begin(name, help);
    for (const QueueRow& row : report.queues) {
      if (is_of_use && !row.knows_use) continue;
      out.Add({{"cluster", row.cluster}, {"kind", row.kind}, {"queue", row.name}, {"resource", row.resource}},
              figure(row));
    }
  };
  add("queue_nominal", "The quota of a queue, or of a cohort with all below it.", false,
      [](const QueueRow& row) -> Figure { return row.total.nominal; });
  add("queue_used", "What its admitted jobs hold.", true,
      [](const QueueRow& row) -> Figure { return row.total.used; });
  add("queue_borrowed", "The part of that beyond its quota.", true,
      [](const QueueRow& row) -> Figure { return row.total.borrowed; });
  add("queue_pending", "What its waiting jobs ask for.", true,
      [](const QueueRow& row) -> Figure { return row.pending; });
  add("queue_longest_wait_seconds", "Of those jobs.", true, [](const QueueRow& row) -> Figure {
    return row.longest_wait ? Figure(ToSeconds(*row.longest_wait)) : Figure();
  });
  add("queue_utilization_ratio", "The mean activity of its holders' GPUs, over the last day at most.", true,
      [](const QueueRow& row) { return row.use.Utilization(); });
}

}  // namespace

std::string FleetMetrics(Service& service) {
  Exposition out;
  if (const auto [keep, inventory] = ResultOf<Inventory>(service, "inventory"); inventory != nullptr) {
    AddStates(*inventory, out);
  }
  if (const auto [keep, report] = ResultOf<serving::Report>(service, "forecast"); report != nullptr) {
    AddPools(report->forecast, out);
  }
  // The idle rule does not depend on the window, and a short one costs least.
  if (const auto [keep, waste] = ResultOf<Waste>(service, "waste", {{"window", {"1h"}}}); waste != nullptr) {
    AddIdleHolders(*waste, out);
  }
  if (const auto [keep, report] = ResultOf<QuotaReport>(service, "quota"); report != nullptr) {
    AddQueues(*report, out);
  }
  return std::move(out).Take();
}

std::string OwnMetrics(const ServiceStatus& status, const std::map<unsigned, uint64_t>& replies_by_status) {
  Exposition out;
  out.Begin("build_info", "The version.");
  out.Add({{"version", GPUPLAN_VERSION}}, 1);
  out.Begin("cluster_up", "1 if the last refresh read the cluster, and 0 if it is stale or unread.");
  for (const auto& [name, is_up] : status.clusters_up) out.Add({{"cluster", name}}, is_up ? 1 : 0);
  out.Begin("data_timestamp_seconds", "When the oldest cluster that is served was read.");
  if (status.oldest_read) out.Add({}, ToUnixSeconds(*status.oldest_read));
  out.Begin("refreshes_total", "Refreshes.", "counter");
  out.Add({}, status.generation);
  out.Begin("refresh_failures_total", "Refreshes that left a cluster stale or unread.", "counter");
  out.Add({}, status.failures);
  out.Begin("refresh_duration_seconds", "How long the last one took.");
  out.Add({}, ToSeconds(status.last_refresh_took));
  out.Begin("history_cache_bytes", "The size of the history that is held.");
  out.Add({}, status.cache_bytes);
  out.Begin("http_replies_total", "Replies by status code.", "counter");
  for (const auto& [code, count] : replies_by_status) out.Add({{"code", std::to_string(code)}}, count);
  return std::move(out).Take();
}

}  // namespace gpuplan
