#include "sched/kueue/line.h"

namespace gpuplan::kueue {

void Line::Show(const Group& group) {
  if (!group.parked && !group.entries.empty()) fronts_.insert(*group.entries.begin());
}

void Line::Hide(const Group& group) {
  if (!group.parked && !group.entries.empty()) fronts_.erase(*group.entries.begin());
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
  if (sticky_ != nullptr && !groups_.at(sticky_->shape).parked) return sticky_;
  return fronts_.empty() ? nullptr : *fronts_.begin();
}

void Line::Park(const Shape& shape) {
  Group& group = groups_[&shape];
  Hide(group);
  if (!std::exchange(group.parked, true)) parked_.push_back(&group);
}

void Line::WakeAll() {
  for (Group* group : parked_) {
    group->parked = false;
    Show(*group);
  }
  parked_.clear();
}

}  // namespace gpuplan::kueue
