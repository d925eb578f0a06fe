#include "analysis/status/sequels.h"

#include "base/text.h"

namespace gpuplan::status {
namespace {

std::string ListOf(const std::vector<JobName>& jobs) {
  std::vector<std::string> names;
  names.reserve(jobs.size());
  for (const JobName& job : jobs) names.push_back(job.Text());
  return JoinSome(names);
}

Message DeedOf(const Relief& relief, const About& lead) {
  if (relief.holders.empty()) return {"status.repairing", {{"node", relief.release.node}}};
  if (relief.holders == std::vector{JobName{lead.ns, lead.workload}}) return {"status.freeing-it"};
  return {"status.freeing", {{"names", ListOf(relief.holders)}}};
}

Arguments ShiftArguments(const serving::Gain::Shift& shift) {
  const auto said = [](std::optional<double> growth) {
    return growth ? Message{"status.growth", {{"growth", Ratio{*growth}}}} : Message{"status.no-limit"};
  };
  return {{"pool", shift.pool}, {"from", said(shift.from)}, {"to", said(shift.to)}};
}

}  // namespace

std::vector<Message> SequelsOf(const Relief& relief, const About& lead) {
  const auto rises = [](const serving::Gain::Shift& each) {
    return each.to.value_or(serving::kNever) > each.from.value_or(serving::kNever);
  };
  const auto& shifts = relief.gain.shifts;
  const auto rise = std::ranges::find_if(shifts, rises);
  const bool lifts = rise != shifts.end();
  if (!lifts && relief.starts.empty()) return {};

  Message good{"status.starts", {{"deed", DeedOf(relief, lead)}, {"jobs", ListOf(relief.starts)}}};
  if (lifts) {
    good.id = relief.starts.empty() ? "status.lifts" : "status.starts-and-lifts";
    Append(good.arguments, ShiftArguments(*rise));
  }
  std::vector<Message> sequels = {std::move(good)};
  if (!relief.evicts.empty()) sequels.push_back({"status.evicts", {{"jobs", ListOf(relief.evicts)}}});
  if (const auto fall = std::ranges::find_if_not(shifts, rises); fall != shifts.end()) {
    sequels.push_back({"status.lowers", ShiftArguments(*fall)});
  }
  return sequels;
}

}  // namespace gpuplan::status
