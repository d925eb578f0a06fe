#include "sched/kueue/line.h"

namespace gpuplan::kueue {

size_t Line::PlaceOf(const Group& group) const {
  const auto found = std::ranges::lower_bound(fronts_, *group.entries.begin(), QueueOrder(), &Front::entry);
  return static_cast<size_t>(found - fronts_.begin());
}

void Line::Show(Group& group) {
  if (group.entries.empty()) return;
  const size_t place = PlaceOf(group);
  fronts_.insert(fronts_.begin() + static_cast<ptrdiff_t>(place), {*group.entries.begin(), &group});
  if (place <= first_awake_) first_awake_ = IsParked(group) ? first_awake_ + 1 : place;
}

void Line::Hide(const Group& group) {
  if (group.entries.empty()) return;
  const size_t place = PlaceOf(group);
  fronts_.erase(fronts_.begin() + static_cast<ptrdiff_t>(place));
  if (place < first_awake_) --first_awake_;
  PassParked();
}

void Line::PassParked() {
  while (first_awake_ < fronts_.size() && IsParked(*fronts_[first_awake_].group)) ++first_awake_;
}

void Line::Join(Entry& entry) {
  Group& group = groups_[entry.shape];
  Hide(group);
  group.entries.insert(&entry);
  Show(group);
}

void Line::Leave(Entry& entry) {
  Group& group = groups_[entry.shape];
  Hide(group);
  group.entries.erase(&entry);
  Show(group);
  if (sticky_ == &entry) sticky_ = nullptr;
}

Entry* Line::Head() const {
  if (sticky_ != nullptr && !IsParked(groups_.at(sticky_->shape))) return sticky_;
  return first_awake_ < fronts_.size() ? fronts_[first_awake_].entry : nullptr;
}

void Line::Park(const Entry& entry) {
  const bool is_first = first_awake_ < fronts_.size() && fronts_[first_awake_].entry == &entry;
  (is_first ? *fronts_[first_awake_].group : groups_[entry.shape]).parked_at = wakes_;
  PassParked();
}

void Line::WakeAll() {
  ++wakes_;
  first_awake_ = 0;
}

}  // namespace gpuplan::kueue
