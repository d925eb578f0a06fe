#include "commands/forecast/views.h"
#include "commands/twin_support.h"
#include "report/words.h"

namespace gpuplan {
namespace {

Json HeadroomJson(const serving::Headroom& headroom) {
  return Json::Object{{"breaksAtGrowth", headroom.breaks_at},
                      {"constraint", NameOrNull(headroom.constraint)},
                      {"risk", NameOf(headroom.risk)}};
}

Json::Object EntryName(const serving::Entry& entry) {
  return {{"id", entry.Id()},
          {"cluster", entry.cluster},
          {"namespace", entry.service.ns},
          {"workload", entry.service.name}};
}

Json CapacityJson(const serving::Service& service, const serving::Sizing& sizing) {
  const auto rate_at = [&](double load) {
    return sizing.capacity && load > 0 ? Json(*sizing.capacity * sizing.load / load) : Json(sizing.capacity);
  };
  return Json::Object{{"method", NameOf(sizing.evidence)},
                      {"limit", NameOrNull(sizing.limit)},
                      {"low", sizing.capacity},
                      {"likely", rate_at(sizing.likely_load)},
                      {"high", rate_at(sizing.least_load)},
                      {"fullReplicas", sizing.load},
                      {"fewestFullReplicas", sizing.least_load},
                      {"usedRatio", ShareOf(sizing.load, service.running - service.broken)}};
}

Json AutoscalerJson(const serving::Service& service) {
  if (service.scaler == serving::Scaler::kNone) return {};
  const Autoscaler& autoscaler = service.autoscaler;
  const bool has_limit = autoscaler.max_replicas < limits::kPodsPerSet;
  return Json::Object{{"kind", NameOf(service.scaler)},
                      {"minReplicas", autoscaler.min_replicas},
                      {"maxReplicas", has_limit ? Json(autoscaler.max_replicas) : Json()},
                      {"paused", autoscaler.is_paused},
                      {"late", service.scales_late}};
}

Json RolloutJson(const serving::Rollout& rollout) {
  return Json::Object{{"fits", rollout.outcome == serving::Rollout::Outcome::kFits},
                      {"outcome", NameOf(rollout.outcome)},
                      {"surge", rollout.surge},
                      {"unavailable", rollout.unavailable},
                      {"hasRoom", rollout.has_room}};
}

Json ReadinessJson(const serving::Readiness& readiness) {
  return Json::Object{{"pods", readiness.pods},
                      {"medianSeconds", SecondsJson(readiness.median)},
                      {"longestSeconds", SecondsJson(readiness.longest)}};
}

// All are null for a workload that does not serve, or whose load is unknown.
Json::Object ProspectFields(const serving::Entry& entry) {
  const serving::Prospect prospect = entry.prospect.value_or(serving::Prospect());
  const std::optional<serving::Break>& breaks = prospect.breaks;
  Json::Object json = {
      {"growth", entry.service.growth},
      {"capacity", CapacityJson(entry.service, entry.service.Sized())},
      {"neededReplicas", prospect.needed},
      {"wantedReplicas", prospect.wanted},
      {"placedReplicas", prospect.placed},
      {"replicaLimit", breaks ? Json(breaks->replicas) : Json()},
      {"breaksAtGrowth", prospect.headroom.breaks_at},
      {"constraint", NameOrNull(prospect.headroom.constraint)},
      {"blocker",
       breaks && !breaks->reasons.empty() ? Json(NameOf(breaks->reasons.front().blocker)) : Json()},
      {"why", entry.prospect ? Say(prospect.why) : ""},
      {"risk", NameOf(prospect.headroom.risk)},
      {"confidence", NameOf(prospect.confidence)},
      {"secondsToSaturation", SecondsJson(prospect.saturates_in)},
      {"withActions", HeadroomJson(prospect.with_actions)},
      {"timeToReady", prospect.readiness ? ReadinessJson(*prospect.readiness) : Json()},
      {"minReplicasBeforehand", prospect.min_replicas},
      {"rollingUpdate", prospect.rollout ? RolloutJson(*prospect.rollout) : Json()}};
  if (entry.prospect) return json;
  for (auto& [key, value] : json) value = {};
  return json;
}

Json EntryJson(const serving::Entry& entry) {
  const serving::Service& service = entry.service;
  const std::optional<serving::Traffic>& traffic = service.traffic;
  Json::Object json = EntryName(entry);
  Append(json,
         {{"pool", service.pool},
          {"role", NameOf(service.role)},
          {"roleBasis", NameOf(service.basis)},
          {"roleReason", Say(RoleReason(service))},
          {"model", Json::OrNull(service.model)},
          {"engine", traffic ? Json(NameOf(traffic->engine)) : Json()},
          {"replicas", service.replicas},
          {"runningReplicas", service.running},
          {"podsPerReplica", service.pods_per_replica},
          {"unitsPerReplica", service.units_per_replica},
          {"autoscaler", AutoscalerJson(service)},
          {"requestsPerSecond", traffic ? Json(traffic->demand_now) : Json()},
          {"peakRequestsPerSecond", service.peak_rate},
          {"utilization",
           service.activity.busy_now ? Json(ShareOf(*service.activity.busy_now, service.holding)) : Json()}});
  Append(json, ProspectFields(entry));
  return json;
}

Json LoadChartJson(const serving::Entry& entry) {
  const LoadChart chart = LoadChartOf(entry);
  const auto measured = [](const LoadSample& sample) {
    return Json::Object{{"time", FormatTime(sample.time)}, {"value", sample.value}};
  };
  const auto expected = [](const TrendPoint& point) {
    return Json::Object{{"time", FormatTime(point.time)}, {"value", point.value}, {"upper", point.upper}};
  };
  return Json::Object{{"id", entry.Id()},
                      {"unit", chart.is_rate ? "requests-per-second" : "busy-replicas"},
                      {"peak", chart.peak},
                      {"grownPeak", chart.grown_peak},
                      {"capacityNow", chart.capacity_now},
                      {"limit", chart.limit},
                      {"hopefulLimit", chart.hopeful_limit},
                      {"limitWithActions", chart.limit_with_actions},
                      {"past", Json::ArrayOf(chart.past, measured)},
                      {"forecast", Json::ArrayOf(chart.future, expected)}};
}

// Each says what it changes, from what and to what.
Json::Array ChangesJson(const serving::Move& move, const serving::Report& report) {
  Json::Array changes;
  const auto add = [&](size_t service, Json::Object more) {
    Json::Object json = EntryName(report.entries[service]);
    Append(json, std::move(more));
    changes.emplace_back(std::move(json));
  };
  for (const auto& [service, from, to] : move.resizes) add(service, {{"from", from}, {"to", to}});
  for (const auto& [service, units, idle_for] : move.idlers) {
    add(service, {{"units", units}, {"idleSeconds", SecondsJson(idle_for)}});
  }
  for (const auto& [service, load] : move.caps) {
    const serving::Sizing& sizing = report.entries[service].service.Sized();
    add(service, {{"requestsPerSecond", sizing.capacity ? Json(load * *sizing.capacity) : Json()},
                  {"peakRatio", ShareOf(load, sizing.load)}});
  }
  for (const auto& [figure, from] : move.quotas) {
    const std::string_view resource = figure.resource;
    changes.emplace_back(Json::Object{{"quotaKind", figure.kind},
                                      {"quota", figure.name},
                                      {"flavor", Json::OrNull(figure.flavor)},
                                      {"resource", resource},
                                      {"from", AmountJson(resource, from)},
                                      {"to", AmountJson(resource, figure.amount)}});
  }
  for (const auto& [gpu, resource, devices] : move.recuts) {
    changes.emplace_back(
        Json::Object{{"node", gpu->node}, {"gpuIndex", gpu->index}, {"resource", resource}, {"to", devices}});
  }
  if (move.kind == serving::Move::Kind::kRoute) add(move.from, {{"target", report.entries[move.to].Id()}});
  if (move.AddsNodes()) {
    changes.emplace_back(
        Json::Object{{"node", move.like}, {"nodePool", Json::OrNull(move.node_pool)}, {"nodes", move.count}});
  }
  return changes;
}

Json LossJson(const serving::Report& report) {
  if (report.losses.empty()) return {};
  const Severity risk = report.forecast.Risk().value_or(Severity::kNormal);
  const bool is_certain = report.IsEachMeasured();
  // What was not measured might not survive.
  const auto holds_below = [&](Severity bound) {
    return risk >= bound ? Json(false) : (is_certain ? Json(true) : Json());
  };
  return Json::Object{{"lost", Json::ArrayOf(report.losses,
                                             [](const serving::Loss& loss) {
                                               return Json::Object{{"kind", NameOf(loss.kind)},
                                                                   {"name", loss.name}};
                                             })},
                      {"survivesPeak", holds_below(Severity::kCritical)},
                      {"survivesGrowth", holds_below(Severity::kRisk)}};
}

}  // namespace

Message RoleReason(const serving::Service& service) {
  constexpr std::array kIds = {
      "role-basis.configuration", "role-basis.owner-kind",   "role-basis.request-metrics",
      "role-basis.autoscaler",    "role-basis.model-server", "role-basis.manifest",
      "role-basis.none"};
  return {kIds.at(static_cast<size_t>(service.basis)),
          {{"kind", service.Kind()},
           {"engine", service.traffic ? NameOf(service.traffic->engine) : ""},
           {"scaler", TermOf("scaler", service.scaler)}}};
}

Json::Object VerdictFields(const PoolForecast& pool, const serving::Report& report) {
  const serving::PoolVerdict* verdict = report.VerdictOf(pool);
  if (verdict == nullptr) return {{"method", "linear"}};
  const serving::Entry* limiter = report.LimiterOf(pool);
  const Projection linear = verdict->linear.value_or(Projection());
  return {{"method", "workload"},
          {"limitedBy", limiter != nullptr ? Json(limiter->Id()) : Json()},
          {"why", limiter != nullptr && limiter->prospect ? Json(Say(limiter->prospect->why)) : Json()},
          {"autoscaledNodes", verdict->launched_nodes},
          {"secondsToSaturation", SecondsJson(verdict->saturates_in)},
          {"likelySecondsToSaturation", SecondsJson(verdict->likely_saturates_in)},
          {"withActions", pool.Judged() ? HeadroomJson(verdict->with_actions) : Json()},
          {"linear",
           verdict->linear ? HeadroomJson({0, linear.breaks_at, linear.constraint, linear.risk}) : Json()},
          {"disagreement", verdict->disagreement ? Json(Say(*verdict->disagreement)) : Json()}};
}

Json TriedActionJson(const serving::TriedAction& action, const serving::Report& report) {
  const serving::Move& move = action.move;
  const bool is_route = action.type == ActionType::kRoute;
  const serving::Entry* target = is_route ? &report.entries[move.to] : nullptr;
  const serving::PoolVerdict* verdict = FindOrNull(report.verdicts, action.cluster + "/" + move.pool);
  return Json::Object{
      {"type", NameOf(action.type)},
      {"cluster", action.cluster},
      {"pool", move.pool},
      {"constraint", verdict != nullptr ? NameOrNull(verdict->headroom.constraint) : Json()},
      {"description", Say(action.description)},
      {"target",
       is_route ? Json(Json::Object{{"cluster", target->cluster}, {"pool", target->service.pool}}) : Json()},
      {"addedUnits", action.added_units},
      {"trafficRatio", is_route ? Json(static_cast<double>(move.count) / 100) : Json(action.shed)},
      {"absorbsGrowth", action.absorbs_growth},
      {"confidence", NameOf(action.confidence)},
      {"urgency", NameOf(action.is_recommended ? Urgency::kImmediate : Urgency::kLater)},
      {"id", action.id},
      {"kind", NameOf(move.kind)},
      {"recommended", action.is_recommended},
      {"taken", action.is_taken},
      {"triedWith", Json::ArrayOf(action.tried_with)},
      {"costPerMonth", action.cost_per_month},
      {"changes", ChangesJson(move, report)}};
}

Json::Object WorkloadFields(const serving::Report& report, const serving::Entry* charted) {
  const Json plan = Json::Object{{"absorbs", report.advice.absorbs},
                                 {"costPerMonth", report.advice.cost_per_month},
                                 {"currency", report.currency},
                                 {"riskWithActions", NameOrNull(report.RiskWithActions())}};
  return {{"horizonSeconds", SecondsJson(report.horizon)},
          {"without", LossJson(report)},
          {"plan", report.KnowsWorkloads() && report.IsJudged() ? plan : Json()},
          {"workloads",
           Json::LazyArrayOf(report.ranking, [&report](size_t at) { return EntryJson(report.entries[at]); })},
          {"history", charted != nullptr ? LoadChartJson(*charted) : Json()}};
}

}  // namespace gpuplan
