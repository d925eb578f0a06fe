// speedscope's own JSON: profiles that are lists of samples, or of calls that open and close.

#include <algorithm>
#include <limits>

#include "base/limits.h"
#include "formats/profiles/readers.h"

namespace gpuplan::cpu {
namespace {

class SpeedscopeReader {
 public:
  SpeedscopeReader(JsonView frames, ProfileBuilder& builder) : builder_(builder) {
    Symbols& symbols = builder.Names();
    for (const JsonView frame : frames.Elements()) {
      const std::string_view name = frame["name"].String();
      frames_.push_back(
          symbols.At(symbols.Add(name, frame["file"].String()), frame["line"].Integer().value_or(0)));
      is_label_.push_back(IsThreadLabel(name));
    }
  }

  void ReadSampled(JsonView profile, double scale) {
    const JsonView weights = profile["weights"];
    size_t at = 0;
    for (const JsonView sample : profile["samples"].Elements()) {
      const std::optional<double> weight = weights.At(at++).Number();
      stack_.clear();
      const auto push = [&](JsonView index) {
        const std::optional<size_t> frame = IndexIn(index);
        if (frame && !is_label_[*frame]) stack_.push_back(frames_[*frame]);
        return frame.has_value();
      };
      if (!weight || !std::ranges::all_of(sample.Elements(), push)) {
        builder_.Skip("a sample has no weight, or refers to a frame that is not defined");
      } else if (builder_.Add(stack_, *weight * scale)) {
        ++records_;
        weights_are_equal_ &= *weight == std::exchange(last_weight_, *weight) || records_ == 1;
      }
    }
  }

  Status ReadEvented(JsonView profile, double scale) {
    stack_.clear();
    weights_are_equal_ = false;
    double before = std::numeric_limits<double>::lowest();
    for (const JsonView event : profile["events"].Elements()) {
      const std::optional<double> at = event["at"].Number();
      const std::optional<size_t> frame = IndexIn(event["frame"]);
      if (!at || !frame || *at < before) return Damaged("an event has no frame, or goes back in time");
      if (!stack_.empty() && *at > before) builder_.Add(stack_, (*at - before) * scale);
      before = *at;
      if (event["type"].String() == "O") {
        stack_.push_back(frames_[*frame]);
      } else if (!stack_.empty() && stack_.back() == frames_[*frame]) {
        stack_.pop_back();
      } else {
        return Damaged("an event closes a call that is not the open one");
      }
    }
    if (!stack_.empty()) builder_.Skip("a call is never closed");
    return Ok();
  }

  // Writers that add up equal stacks lose the count.
  [[nodiscard]] std::optional<double> Samples() const {
    return weights_are_equal_ && records_ > 1 ? std::optional(records_) : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<size_t> IndexIn(JsonView index) const {
    const auto at = static_cast<size_t>(index.Integer().value_or(-1));
    return at < frames_.size() ? std::optional(at) : std::nullopt;
  }

  ProfileBuilder& builder_;
  std::vector<FrameId> frames_;
  std::vector<bool> is_label_;
  std::vector<FrameId> stack_;
  double records_ = 0;
  double last_weight_ = 0;
  bool weights_are_equal_ = true;
};

}  // namespace

Status ReadSpeedscope(JsonView root, ProfileBuilder& builder) {
  SpeedscopeReader reader(root["shared"]["frames"], builder);
  const std::string_view unit = root["profiles"].At(0)["unit"].String();
  double window = 0;
  for (const JsonView each : root["profiles"].Elements()) {
    const std::optional<double> seconds = SecondsIn(each["unit"].String());
    if (each["unit"].String() != unit && !(seconds && SecondsIn(unit))) {
      builder.Skip("a profile's unit cannot be added to the first one's");
      continue;
    }
    if (each["type"].String() == "evented") {
      RETURN_IF_ERROR(reader.ReadEvented(each, seconds.value_or(1)));
    } else {
      reader.ReadSampled(each, seconds.value_or(1));
    }
    const double length = each["endValue"].Number().value_or(0) - each["startValue"].Number().value_or(0);
    window = std::max(window, length * seconds.value_or(0));
  }
  Profile& profile = builder.Draft();
  profile.format = "speedscope";
  profile.sample_type = unit;
  profile.is_on_cpu = false;
  profile.samples = unit == "none" ? profile.Total() : reader.Samples();
  if (unit == "bytes") profile.quantity = Quantity::kAllocation;
  if (SecondsIn(unit)) profile.seconds_per_value = 1;
  // These end a thread at the sum of its samples, which says nothing of how long they recorded.
  const std::string_view exporter = root["exporter"].String();
  if (!exporter.starts_with("py-spy") && !exporter.starts_with("rbspy")) builder.SetWindow(window);
  return builder.TakeTypeFromOptions();
}

}  // namespace gpuplan::cpu
