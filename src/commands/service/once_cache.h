#pragma once

#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>

namespace gpuplan {

// Each value is made once, however many threads ask for it at the same time. Past its capacity, the cache
// drops what was used longest ago.
template <typename Value>
class OnceCache {
 public:
  explicit OnceCache(
      size_t capacity, std::function<size_t(const Value&)> size_of = [](const Value&) { return 1; })
      : capacity_(capacity), size_of_(std::move(size_of)) {}

  Value Get(const std::string& key, const std::function<Value()>& make) {
    std::unique_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      const std::shared_future<Value> value = found->second->value;
      lock.unlock();
      return value.get();
    }
    std::packaged_task<Value()> task(make);
    const std::shared_future<Value> value = task.get_future().share();
    const auto entry = index_[key] = entries_.insert(entries_.begin(), {key, value});
    lock.unlock();
    task();
    size_t size = capacity_ + 1;  // If making it threw, it is not kept.
    try {
      size = size_of_(value.get());
    } catch (...) {
      Settle(entry, size);
      throw;
    }
    Settle(entry, size);
    return value.get();
  }

  // Drops what is finished and whose key `is_dead`.
  void Drop(const std::function<bool(const std::string&)>& is_dead) {
    Entries dropped;  // Freed after the lock.
    const std::scoped_lock lock(mutex_);
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const auto next = std::next(entry);
      if (entry->finished && is_dead(entry->key)) Remove(entry, dropped);
      entry = next;
    }
  }

  [[nodiscard]] size_t Size() const {
    const std::scoped_lock lock(mutex_);
    return size_;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_future<Value> value;
    size_t size = 0;
    bool finished = false;
  };
  using Entries = std::list<Entry>;

  void Remove(typename Entries::iterator entry, Entries& dropped) {
    size_ -= entry->size;
    index_.erase(entry->key);
    dropped.splice(dropped.end(), entries_, entry);
  }

  void Settle(typename Entries::iterator entry, size_t size) {
    Entries dropped;
    const std::scoped_lock lock(mutex_);
    if (size > capacity_) return Remove(entry, dropped);
    entry->finished = true;
    size_ += entry->size = size;
    for (auto after = entries_.end(); size_ > capacity_ && after != entries_.begin();) {
      if (std::prev(after)->finished) {
        Remove(std::prev(after), dropped);
      } else {
        --after;
      }
    }
  }

  size_t capacity_;
  std::function<size_t(const Value&)> size_of_;
  mutable std::mutex mutex_;
  Entries entries_;  // The latest used first.
  std::unordered_map<std::string, typename Entries::iterator> index_;
  size_t size_ = 0;
};

}  // namespace gpuplan
