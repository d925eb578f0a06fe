#include <cmath>
#include <set>

#include "base/numbers.h"
#include "commands/waste/views.h"

namespace gpuplan {
namespace {

double Rounded(double amount, double per_unit = 1e6) { return std::round(amount * per_unit) / per_unit; }
Json CentsJson(std::optional<double> amount) { return amount ? Json(Rounded(*amount, 100)) : Json(); }

Json::Object HoursJson(const Hours& hours, const auto& source) {
  Json::Object json = {{"gpuHours", Rounded(hours.Total())}};
  for (const Use use : AllOf<Use>()) {
    json.emplace_back(fmt::format("{}GpuHours", NameOf(use)),
                      source.Knows(use) ? Json(Rounded(hours[use])) : Json());
  }
  return json;
}

Json HeldDeviceJson(const HeldDevice& held) {
  return Json::Object{{"node", Json::OrNull(held.gpu->node)},
                      {"index", held.gpu->index},
                      {"uuid", Json::OrNull(held.gpu->uuid)},
                      {"profile", held.AsSlice() != nullptr ? Json(held.AsSlice()->profile) : Json()},
                      {"pod", held.holder->pod.name},
                      {"holderInferred", held.holder->inferred}};
}

Json::Object IdleFields(const IdleHolder& holder, const WasteRequest& request) {
  std::set<std::string> models;
  int64_t slices = 0;
  int64_t replicas = 0;
  for (const HeldDevice& held : holder.devices) {
    models.insert(held.gpu->model);
    slices += held.AsSlice() != nullptr && !held.IsShared() ? 1 : 0;
    replicas += held.IsShared() ? held.holder->units : 0;
  }
  return {{"cluster", holder.cluster},
          {"namespace", holder.ns},
          {"workload", holder.workload},
          {"team", holder.team},
          {"contact", Json::OrNull(holder.contact)},
          {"model", Json::OrNull(Join({models.begin(), models.end()}, " "))},
          {"gpus", Rounded(holder.gpus)},
          {"heldGpus", Rounded(holder.held_gpus)},
          {"slices", slices},
          {"replicas", replicas},
          {"idleSeconds", std::chrono::floor<std::chrono::seconds>(holder.idle_for).count()},
          {"idleSince", FormatTime(request.clock - holder.idle_for)},
          {"idleOrLonger", holder.or_longer},
          {"costPerMonth", CentsJson(holder.cost_per_month)},
          {"currency", request.settings.prices.currency}};
}

Json IdleList(const Waste& waste, Verdict verdict) {
  return Json::ArrayOf(waste.With(verdict), [&](const IdleHolder* holder) {
    Json::Object json = IdleFields(*holder, waste.request);
    Append(json, {{"pods", Json::ArrayOf(holder->pods)},
                  {"podsInWorkload", holder->pods_in_workload},
                  {"devices", Json::ArrayOf(holder->devices, HeldDeviceJson)},
                  {"metrics", Json::ArrayOf(holder->metrics)},
                  {"powerWatts", holder->watts ? Json(Rounded(*holder->watts, 10)) : Json()},
                  {"waitingPods", holder->waiting_pods},
                  {"minReplicas", holder->min_replicas},
                  {"keepUntil", holder->keep_until ? Json(FormatTime(*holder->keep_until)) : Json()}});
    return json;
  });
}

Json::Object FitJson(const Fit& fit) {
  return {{"type", NameOf(fit.kind)},
          {"devicesPerPod", fit.devices},
          {"model", fit.model},
          {"profile", Json::OrNull(fit.profile)},
          {"gpus", Rounded(fit.gpus)},
          {"memoryRatio", Rounded(fit.memory_ratio)},
          {"utilization", Rounded(fit.activity)},
          {"savingPerMonth", CentsJson(fit.saving_per_month)}};
}

Json OversizedJson(const Oversized& each) {
  const Holding& pod = each.FirstPod();
  const HeldDevice& held = pod.devices.front();
  return Json::Object{{"cluster", each.cluster},
                      {"namespace", pod.pod.ns},
                      {"workload", pod.workload},
                      {"team", pod.team},
                      {"contact", Json::OrNull(pod.contact)},
                      {"model", held.gpu->model},
                      {"profile", held.AsSlice() != nullptr ? Json(held.AsSlice()->profile) : Json()},
                      {"devicesPerPod", pod.devices.size()},
                      {"gpus", Rounded(each.gpus)},
                      {"measuredSeconds", ToSeconds(each.usage.measured)},
                      {"peakMemoryMiB", each.usage.peak_memory_mib},
                      {"peakBusyDevices", Rounded(each.usage.peak_activity)},
                      {"savingPerMonth", CentsJson(each.fits.front().saving_per_month)},
                      {"fits", Json::ArrayOf(each.fits, FitJson)}};
}

Json::Object AccountFields(const Account& account, Grouping grouping) {
  if (grouping == Grouping::kModel) return {{"name", Json::OrNull(account.model)}};
  if (grouping == Grouping::kTeam) {
    return {{"name", NameOr(account, account.team)}, {"party", NameOf(account.party)}};
  }
  if (grouping == Grouping::kNamespace) {
    return {{"cluster", account.cluster},
            {"name", NameOr(account, account.ns)},
            {"party", NameOf(account.party)}};
  }
  Json::Object json = {{"cluster", account.cluster},
                       {"team", NameOr(account, account.team)},
                       {"namespace", Json::OrNull(account.ns)},
                       {"workload", Json::OrNull(account.workload)},
                       {"party", NameOf(account.party)}};
  if (grouping == Grouping::kWorkload) return json;
  Append(json, {{"model", Json::OrNull(account.model)},
                {"priceName", Json::OrNull(account.price_name)},
                {"pricePerHour", account.price_per_hour}});
  return json;
}

Json::Object ChargeFields(const Charge& charge, const WasteRequest& request) {
  Json::Object json = {{"gpuHours", Rounded(charge.hours.Total())},
                       {"heldGpuHours", Rounded(charge.held_hours)},
                       {"busyGpuHours", Rounded(charge.hours[Use::kBusy])},
                       {"idleGpuHours", Rounded(charge.hours[Use::kIdle])},
                       {"cost", charge.Cost()},
                       {"idleCost", charge.IdleCost()},
                       {"pricedCost", static_cast<double>(charge.cents) / 100},
                       {"unpricedGpuHours", Rounded(charge.unpriced_hours)}};
  if (request.spread) json.emplace_back("spreadCost", static_cast<double>(charge.spread_cents) / 100);
  return json;
}

Json::Object ChargeJson(const Charge& charge, Grouping grouping, const WasteRequest& request) {
  Json::Object json = AccountFields(charge.account, grouping);
  if (grouping == Grouping::kTeam) {
    const std::string* contact = FindOrNull(request.settings.contacts, charge.account.team);
    json.emplace_back("contact", contact != nullptr ? Json::OrNull(*contact) : Json());
  }
  Append(json, ChargeFields(charge, request));
  return json;
}

Json ChargeList(const Waste& waste, Grouping grouping) {
  const auto rows = std::make_shared<const std::vector<Charge>>(waste.showback.By(grouping));
  return Json::LazyArray{rows->size(), [rows, grouping, &waste](size_t i) {
                           return ChargeJson((*rows)[i], grouping, waste.request);
                         }};
}

Json CoverageJson(const Coverage& coverage, const Interval& window) {
  const auto seconds = [](Duration step) { return step > Duration::zero() ? Json(ToSeconds(step)) : Json(); };
  return Json::Object{{"name", coverage.cluster},
                      {"resolutionSeconds", seconds(coverage.coarsest)},
                      {"finestResolutionSeconds", seconds(coverage.finest)},
                      {"coverage", Rounded(ToHours(coverage.with_activity) / ToHours(window.Length()))},
                      {"objectCoverage", Rounded(ToHours(coverage.with_objects) / ToHours(window.Length()))},
                      {"ledger", HoursJson(coverage.hours, coverage)}};
}

Json TimelineJson(const Waste& waste) {
  Json::Array bars;
  for (size_t i = 0; i < waste.timeline.size(); ++i) {
    Json::Object bar = {{"start", FormatTime(waste.request.cuts[i])},
                        {"end", FormatTime(waste.request.cuts[i + 1])}};
    Append(bar, HoursJson(waste.timeline[i], waste));
    bars.emplace_back(std::move(bar));
  }
  return bars;
}

}  // namespace

std::string NameOr(const Account& account, const std::string& name) {
  return account.party == Bearer::kHolder ? name : fmt::format("({})", NameOf(account.party));
}

Json::Object WasteJson(const Waste& waste, const WasteView& asked) {
  const WasteRequest& request = waste.request;
  return {
      {"currency", request.settings.prices.currency},
      {"pricesAssumed", std::ranges::any_of(waste.coverage, &Coverage::assumed_prices)},
      {"window", request.window.Length() == Duration::zero()
                     ? Json()
                     : Json::Object{{"start", FormatTime(request.window.start)},
                                    {"end", FormatTime(request.window.end)},
                                    {"hours", ToHours(request.window.Length())},
                                    {"month", Json::OrNull(asked.month)},
                                    {"timeZone", asked.time_zone}}},
      {"idleRule", Json::Object{{"below", request.settings.thresholds.idle_below},
                                {"forSeconds", ToSeconds(request.settings.thresholds.idle_for)}}},
      {"idle", IdleList(waste, Verdict::kIdle)},
      {"partlyIdle", IdleList(waste, Verdict::kPartlyIdle)},
      {"standby", IdleList(waste, Verdict::kStandby)},
      {"kept", IdleList(waste, Verdict::kKept)},
      {"unconfirmed", IdleList(waste, Verdict::kContradicted)},
      {"oversized", AllowsRightSizing(request) ? Json::ArrayOf(waste.oversized, OversizedJson) : Json()},
      {"ledger", HoursJson(waste.showback.Total().hours, waste)},
      {"total", ChargeFields(waste.showback.Total(), request)},
      {"clusters", Json::ArrayOf(waste.coverage,
                                 [&](const Coverage& each) { return CoverageJson(each, request.window); })},
      {"teams", ChargeList(waste, Grouping::kTeam)},
      {"namespaces", ChargeList(waste, Grouping::kNamespace)},
      {"workloads", ChargeList(waste, Grouping::kWorkload)},
      {"models", ChargeList(waste, Grouping::kModel)},
      {"timeline", TimelineJson(waste)}};
}

std::string WasteOutline() {
  const std::string hours =
      R"(gpuHours: number, busyGpuHours idleGpuHours freeGpuHours errorGpuHours unknownGpuHours
         strandedGpuHours unavailableGpuHours: number?)";
  const std::string charge =
      R"(gpuHours heldGpuHours busyGpuHours idleGpuHours pricedCost unpricedGpuHours: number,
                                cost idleCost: number?, spreadCost?: number)";
  return fmt::format(R"(
    currency: string, pricesAssumed: boolean, window: {{start end timeZone: string, hours: number, month: string?}}?,
    idleRule: {{below forSeconds: number}},
    idle partlyIdle standby kept unconfirmed: [{{
      cluster namespace workload team idleSince currency: string, contact model keepUntil: string?,
      gpus heldGpus: number, slices replicas idleSeconds podsInWorkload waitingPods: integer, idleOrLonger: boolean,
      costPerMonth powerWatts: number?, minReplicas: integer?, pods metrics: [string],
      devices: [{{node uuid profile: string?, index: integer?, pod: string, holderInferred: boolean}}]}}],
    oversized: [{{
      cluster namespace workload team model: string, contact profile: string?, devicesPerPod: integer,
      gpus measuredSeconds peakMemoryMiB peakBusyDevices: number, savingPerMonth: number?,
      fits: [{{type model: string, profile: string?, devicesPerPod: integer, gpus memoryRatio utilization: number,
               savingPerMonth: number?}}]}}]?,
    ledger: {{{0}}}, total: {{{1}}}, timeline: [{{start end: string, {0}}}],
    clusters: [{{name: string, resolutionSeconds finestResolutionSeconds: number?, coverage objectCoverage: number,
                 ledger: {{{0}}}}}],
    teams: [{{name party: string, contact: string?, {1}}}], namespaces: [{{cluster name party: string, {1}}}],
    workloads: [{{cluster team party: string, namespace workload: string?, {1}}}], models: [{{name: string?, {1}}}])",
                     hours, charge);
}

DataTable WasteTable(const Waste& waste, const WasteView& asked) {
  DataTable table;
  const auto set_keys = [&](const Json::Object& row) {
    for (const auto& [key, value] : row) table.keys.push_back(key);
  };
  if (!asked.IsShowback()) {
    set_keys(IdleFields({}, waste.request));
    for (const IdleHolder* holder : waste.With(Verdict::kIdle)) {
      table.AddRow(IdleFields(*holder, waste.request));
    }
    return table;
  }
  const Grouping grouping = asked.by.value_or(Grouping::kLine);
  const auto row_of = [&](const Charge& charge) {
    Json::Object row = {{"start", FormatTime(waste.request.window.start)},
                        {"end", FormatTime(waste.request.window.end)}};
    Append(row, ChargeJson(charge, grouping, waste.request));
    row.emplace_back("currency", waste.request.settings.prices.currency);
    return row;
  };
  set_keys(row_of({}));
  for (const Charge& charge : waste.showback.By(grouping)) table.AddRow(row_of(charge));
  return table;
}

}  // namespace gpuplan
