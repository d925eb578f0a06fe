#include "analysis/serving/service.h"

#include "analysis/capacity/steps.h"
#include "base/text.h"

namespace gpuplan::serving {

std::optional<LoadSample> PeakOf(const std::vector<LoadSample>& samples) {
  if (samples.empty()) return std::nullopt;
  return *std::ranges::max_element(samples, {}, &LoadSample::value);
}

std::optional<double> Activity::Peak() const {
  const std::optional<LoadSample> past = PeakOf(busy);
  return std::max(busy_now, past ? std::optional(past->value) : std::nullopt);
}

const Sizing& Service::Sized() const {
  static const Sizing kNoLoad;
  return sizing ? *sizing : kNoLoad;
}

bool Service::HasStandingQueue() const {
  return traffic && traffic->now && traffic->now->waiting >= capacity::kStandingQueue;
}

bool Service::IsStage(std::string_view stage) const {
  return Contains(Lower(name), stage) || (traffic && traffic->stage == stage) ||
         (!pods.empty() && pods.front()->meta.labels["llm-d.ai/role"] == stage);
}

}  // namespace gpuplan::serving
