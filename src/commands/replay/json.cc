#include "commands/replay/views.h"

namespace gpuplan::replay {
namespace {

constexpr std::string_view kFiguresOutline = R"(
    jobs unstartedJobs preemptions: integer, waitedJobs: integer?,
    allocation meanWaitSeconds p95WaitSeconds worstWaitSeconds totalWaitSeconds gpuHours lostGpuHours slowdown
    peakGpus peakDemandGpus racksPerJob inOneRackRatio: number?)";

Json WaitJson(const std::optional<Waits>& waits, double Waits::* figure) {
  return waits ? Json(*waits.*figure) : Json();
}

// A fill has no time, and no peak.
Json::Object FiguresJson(const Figures& figures) {
  const auto if_timed = [&](double figure) { return figures.peak_gpus ? Json(figure) : Json(); };
  return {{"jobs", figures.jobs},
          {"unstartedJobs", figures.Unstarted()},
          {"waitedJobs", figures.waits ? Json(figures.waits->waited) : Json()},
          {"allocation", figures.allocation},
          {"meanWaitSeconds", WaitJson(figures.waits, &Waits::mean)},
          {"p95WaitSeconds", WaitJson(figures.waits, &Waits::p95)},
          {"worstWaitSeconds", WaitJson(figures.waits, &Waits::worst)},
          {"totalWaitSeconds", WaitJson(figures.waits, &Waits::total)},
          {"gpuHours", if_timed(figures.gpu_hours)},
          {"preemptions", figures.preemptions},
          {"lostGpuHours", if_timed(figures.lost_gpu_hours)},
          {"slowdown", figures.slowdown},
          {"peakGpus", figures.peak_gpus},
          {"peakDemandGpus", if_timed(figures.peak_demand_gpus)},
          {"racksPerJob", figures.racks},
          {"inOneRackRatio", figures.in_one_rack}};
}

Json::Object TenantFiguresJson(const Figures& figures) {
  Json::Object json = {{"name", figures.tenant}};
  Append(json, FiguresJson(figures));
  return json;
}

Json::Array TimelineJson(const PolicyResult& result) {
  const Timeline& timeline = result.timeline;
  Json::Array steps;
  steps.reserve(timeline.steps.size());
  for (const Timeline::Step& step : timeline.steps) {
    steps.emplace_back(
        Json::Object{{"time", FormatTime(timeline.start + timeline.step * std::ssize(steps))},
                     {"heldGpus", step.held},
                     {"waitingGpus", step.waiting},
                     {"fragmentedGpus", result.fragmentation ? Json(step.fragmented) : Json()}});
  }
  return steps;
}

Json::Array CurveJson(const std::vector<Filled::Level>& curve) {
  Json::Array points;
  points.reserve(curve.size());
  for (const Filled::Level& level : curve) {
    points.emplace_back(Json::Object{{"arrivedRatio", static_cast<double>(points.size()) / 100},
                                     {"allocation", level.allocated},
                                     {"fragmentation", level.fragmented}});
  }
  return points;
}

Json::Object PolicyTotalsJson(const PolicyResult& result) {
  Json::Object json = {{"name", result.name},
                       {"quotas", Json::OrNull(result.regime)},
                       {"admission", NameOf(result.kind)},
                       {"placement", result.policy ? Json(NameOf(*result.policy)) : Json()},
                       {"capacityGpus", result.capacity},
                       {"fragmentation", result.fragmentation}};
  Append(json, FiguresJson(result.all));
  Append(json, {{"fairness", result.fairness},
                {"deadlocks", result.deadlocks},
                {"partialGpuHours", result.partial_gpu_hours}});
  return json;
}

Json::Object PolicyResultJson(const PolicyResult& result) {
  Json::Object json = PolicyTotalsJson(result);
  Append(json, {{"tenants", Json::ArrayOf(result.tenants, TenantFiguresJson)},
                {"timeline", TimelineJson(result)},
                {"allocationBySeed", Json::ArrayOf(result.allocations)},
                {"curve", CurveJson(result.curve)}});
  return json;
}

Json::Object PurchaseRowJson(const Purchase& purchase, const PurchaseRow& row) {
  Json::Object json = {{"nodes", row.nodes},
                       {"gpus", row.gpus},
                       {"costPerMonth", purchase.CostOf(row)},
                       {"currency", purchase.currency},
                       {"meetsTarget", purchase.request.target_wait ? Json(row.meets_target) : Json()}};
  Append(json, FiguresJson(row.figures));
  return json;
}

Json PurchaseJson(const Purchase& purchase) {
  const PurchaseRequest& request = purchase.request;
  return Json::Object{
      {"model", request.shape.model},
      {"gpusPerNode", request.shape.gpus},
      {"placement", NameOf(request.policy)},
      {"targetWaitSeconds", request.target_wait ? Json(ToSeconds(*request.target_wait)) : Json()},
      {"rows",
       Json::ArrayOf(purchase.rows, [&](const PurchaseRow& row) { return PurchaseRowJson(purchase, row); })}};
}

}  // namespace

std::string PoliciesOutline() {
  return fmt::format(R"(
    policies: [{{
      name admission: string, quotas placement: string?, capacityGpus fragmentation fairness: number?, {0},
      deadlocks: integer, partialGpuHours: number,
      tenants: [{{name: string, {0}}}],
      timeline: [{{time: string, heldGpus waitingGpus: number, fragmentedGpus: number?}}],
      allocationBySeed: [number], curve: [{{arrivedRatio allocation fragmentation: number}}]}}])",
                     kFiguresOutline);
}

Json PoliciesJson(const std::vector<PolicyResult>& policies) {
  return Json::ArrayOf(policies, PolicyResultJson);
}

std::string ReplayOutline() {
  return fmt::format(R"(
    trace: {{jobs tenants: integer, from to: string?, recordedMeanWaitSeconds recordedP95WaitSeconds: number?}},
    nodes gpus reservedGpus: integer, fill: {{ratio: number, seeds: integer}}?, {},
    purchase: {{
      model placement: string, gpusPerNode: integer, targetWaitSeconds: number?,
      rows: [{{nodes gpus: integer, costPerMonth: number?, currency: string, meetsTarget: boolean?, {}}}]}}?)",
                     PoliciesOutline(), kFiguresOutline);
}

Json::Object ReplayJson(const ReplayReport& report) {
  return {
      {"trace", Json::Object{{"jobs", report.jobs},
                             {"tenants", report.tenants},
                             {"from", report.submitted ? Json(FormatTime(report.submitted->start)) : Json()},
                             {"to", report.submitted ? Json(FormatTime(report.submitted->end)) : Json()},
                             {"recordedMeanWaitSeconds", WaitJson(report.recorded, &Waits::mean)},
                             {"recordedP95WaitSeconds", WaitJson(report.recorded, &Waits::p95)}}},
      {"nodes", report.nodes},
      {"gpus", report.gpus},
      {"reservedGpus", report.reserve},
      {"fill", report.fill ? Json(Json::Object{{"ratio", *report.fill}, {"seeds", report.seeds}}) : Json()},
      {"policies", PoliciesJson(report.policies)},
      {"purchase", report.purchase ? PurchaseJson(*report.purchase) : Json()}};
}

DataTable ReplayTable(const ReplayReport& report) {
  DataTable table{report.purchase
                      ? std::vector<std::string>{"nodes", "gpus", "costPerMonth", "currency", "meetsTarget"}
                      : std::vector<std::string>{"name", "fragmentation", "fairness", "deadlocks",
                                                 "preemptions", "lostGpuHours"}};
  Append(table.keys,
         {"allocation", "jobs", "unstartedJobs", "meanWaitSeconds", "p95WaitSeconds", "worstWaitSeconds"});
  if (report.purchase) {
    for (const PurchaseRow& row : report.purchase->rows) table.AddRow(PurchaseRowJson(*report.purchase, row));
  } else {
    for (const PolicyResult& result : report.policies) table.AddRow(PolicyTotalsJson(result));
  }
  return table;
}

}  // namespace gpuplan::replay
