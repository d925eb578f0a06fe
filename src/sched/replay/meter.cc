#include "sched/replay/meter.h"

namespace gpuplan::replay {
namespace {

constexpr size_t kMostTimelineSteps = 200;

void AddScaled(const Timeline::Step& step, double times, Timeline::Step& sum) {
  sum.held += step.held * times;
  sum.waiting += step.waiting * times;
  sum.fragmented += step.fragmented * times;
}

double InGpus(int64_t milli) { return static_cast<double>(milli) / kWholeGpu; }

}  // namespace

Meter::Meter(const Trace& trace, Played& played) : played_(played) {
  for (const Origin& origin : trace.origins.All()) {
    tenant_of_origin_.push_back(&tenants_[origin.tenant]);
    tenant_of_origin_.back()->peak = &played.peaks[origin.tenant];
  }
  const Time start = trace.jobs.front().submit;
  played.span = {start, start};
  played.timeline = {start, std::chrono::seconds(15)};
}

void Meter::Hold(const TraceJob& job, int64_t change) {
  held_ += change;
  tenant_of_origin_[job.origin]->held += change;
  if (change > 0) grown_.push_back(tenant_of_origin_[job.origin]);
}

// The end is not known beforehand, so the steps double whenever they run out.
void Meter::Widen() {
  Timeline& timeline = played_.timeline;
  std::vector<Timeline::Step> wider((timeline.steps.size() + 1) / 2);
  for (size_t i = 0; i < timeline.steps.size(); ++i) AddScaled(timeline.steps[i], 0.5, wider[i / 2]);
  timeline.steps = std::move(wider);
  timeline.step *= 2;
}

void Meter::AdvanceTo(Time time, double fragmented) {
  Time& now = played_.span.end;
  if (time <= now) return;
  for (const Tenant* tenant : grown_) *tenant->peak = std::max(*tenant->peak, tenant->held);
  grown_.clear();
  played_.peak = std::max(played_.peak, held_);
  const Timeline::Step present{InGpus(held_), InGpus(wanted_ - running_), fragmented / kWholeGpu};
  const double seconds = ToSeconds(time - now);
  played_.held_gpu_seconds += present.held * seconds;
  played_.fragmented_gpu_seconds += present.fragmented * seconds;
  played_.partial_gpu_seconds += InGpus(held_ - running_) * seconds;

  Timeline& timeline = played_.timeline;
  while (time - timeline.start > timeline.step * static_cast<int64_t>(kMostTimelineSteps)) Widen();
  while (now < time) {
    const int64_t index = (now - timeline.start) / timeline.step;
    const Time until = std::min(time, timeline.start + timeline.step * (index + 1));
    timeline.steps.resize(static_cast<size_t>(index) + 1);
    AddScaled(present, ToSeconds(until - now) / ToSeconds(timeline.step), timeline.steps.back());
    now = until;
  }
}

// The last step is a mean over the part of it that was played.
void Meter::Close() {
  Timeline& timeline = played_.timeline;
  const Duration rest = played_.span.Length() % timeline.step;
  if (rest == Duration::zero()) return;
  AddScaled(std::exchange(timeline.steps.back(), {}), ToSeconds(timeline.step) / ToSeconds(rest),
            timeline.steps.back());
}

}  // namespace gpuplan::replay
