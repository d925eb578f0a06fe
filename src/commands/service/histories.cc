#include "commands/service/histories.h"

#include <atomic>
#include <limits>

#include "base/text.h"

namespace gpuplan {
namespace {

using Entry = HistoryCache::Entry;
using Cached = Result<std::shared_ptr<const Entry>>;

// Samples can reach a store this late.
constexpr std::chrono::minutes kUnsettled{10};

// A failure is too large to keep, so that the next refresh asks again.
size_t BytesOf(const Cached& cached) {
  constexpr size_t kNamesOfASeries = 300;
  if (!cached) return std::numeric_limits<size_t>::max();
  size_t bytes = sizeof(Entry) + kNamesOfASeries;
  std::visit(
      [&](const auto& all) {
        for (const auto& series : all) {
          bytes += sizeof(series) + kNamesOfASeries;
          if constexpr (requires { series.steps; }) bytes += series.steps.capacity() * sizeof(Step);
        }
      },
      (*cached)->series);
  return bytes;
}

class CachedHistory : public History {
 public:
  CachedHistory(OnceCache<Cached>& entries, std::shared_ptr<History> source, std::string store,
                Time settled_before)
      : entries_(entries),
        source_(std::move(source)),
        store_(std::move(store)),
        settled_before_(settled_before) {
    static std::atomic<uint64_t> loads = 0;
    load_ = fmt::format("load {}/", ++loads);
  }
  CachedHistory(const CachedHistory&) = delete;
  CachedHistory& operator=(const CachedHistory&) = delete;
  ~CachedHistory() override {
    entries_.Drop([&](const std::string& key) { return key.starts_with(load_); });
  }

  Result<std::vector<Sample>> Latest(Signal signal, Time at) override {
    const std::scoped_lock lock(asking_);
    return source_->Latest(signal, at);
  }

  Result<std::vector<Series>> Read(Signal signal, const Range& range, const Wanted& wanted) override {
    return Get<Series>(NameOf(signal), range, wanted, [&] { return source_->Read(signal, range, wanted); });
  }

  Result<std::vector<FactSeries>> ReadFacts(Fact fact, const Range& range, const Wanted& wanted) override {
    return Get<FactSeries>(NameOf(fact), range, wanted,
                           [&] { return source_->ReadFacts(fact, range, wanted); });
  }

  Result<std::vector<LoadSeries>> ReadLoad(Measure measure, const Range& range) override {
    return Get<LoadSeries>(NameOf(measure), range, {}, [&] { return source_->ReadLoad(measure, range); });
  }

  Result<std::vector<CpuUse>> ReadCpuUse(const Range& range) override {
    return Get<CpuUse>("cpuUse", range, {}, [&] { return source_->ReadCpuUse(range); });
  }

  // They are not used up, since every viewer of the same answers must get them.
  std::vector<std::string> TakeWarnings() override {
    const std::scoped_lock lock(noting_);
    return warnings_;
  }

 private:
  template <typename AnySeries, typename Ask>
  Result<std::vector<AnySeries>> Get(std::string_view what, const Range& range, const Wanted& wanted,
                                     Ask ask) {
    const std::string key = fmt::format(
        "{}{}/{}/{}/{}/{}{}/{}/{}/{}", range.end <= settled_before_ ? store_ : load_, what,
        ToUnixSeconds(range.start), ToUnixSeconds(range.end), range.step.count(), wanted.mean, wanted.samples,
        Join(wanted.gpus, ","), Join(wanted.nodes, ","), Join(wanted.namespaces, ","));
    ASSIGN_OR_RETURN(const auto entry, entries_.Get(key, [&]() -> Cached {
      const std::scoped_lock lock(asking_);
      ASSIGN_OR_RETURN(std::vector<AnySeries> series, ask());
      return std::make_shared<const Entry>(Entry{std::move(series), source_->TakeWarnings()});
    }));
    // An answer that may lack data is used for now, and asked for again next time.
    if (!entry->warnings.empty() && key.starts_with(store_)) {
      entries_.Drop([&](const std::string& each) { return each == key; });
    }
    for (const std::string& warning : entry->warnings) {
      const std::scoped_lock lock(noting_);
      if (!Has(warnings_, warning)) warnings_.push_back(warning);
    }
    return std::get<std::vector<AnySeries>>(entry->series);
  }

  OnceCache<Cached>& entries_;
  std::shared_ptr<History> source_;
  std::string store_;
  std::string load_;
  Time settled_before_;
  std::mutex asking_;
  std::mutex noting_;
  std::vector<std::string> warnings_;
};

class HiddenHistory : public History {
 public:
  HiddenHistory(std::shared_ptr<History> source, std::shared_ptr<const Anonymizer> anonymizer)
      : source_(std::move(source)), anonymizer_(std::move(anonymizer)) {}

  Result<std::vector<Sample>> Latest(Signal signal, Time at) override {
    return Hidden(source_->Latest(signal, at));
  }

  Result<std::vector<Series>> Read(Signal signal, const Range& range, const Wanted& wanted) override {
    if (signal == Signal::kRequestsPerSecond) return std::vector<Series>();
    return Hidden(source_->Read(signal, range, WithoutAliases(wanted)));
  }

  Result<std::vector<FactSeries>> ReadFacts(Fact fact, const Range& range, const Wanted& wanted) override {
    Result<std::vector<FactSeries>> all = source_->ReadFacts(fact, range, WithoutAliases(wanted));
    if (!all) return Failure(HiddenError(all.error()));
    std::vector<FactSeries> shown;
    for (FactSeries& series : *all) {
      if (anonymizer_->Hide(fact, series.subject)) shown.push_back(std::move(series));
    }
    return shown;
  }

  Result<std::vector<LoadSeries>> ReadLoad(Measure measure, const Range& range) override {
    return Hidden(source_->ReadLoad(measure, range));
  }

  Result<std::vector<CpuUse>> ReadCpuUse(const Range& range) override {
    Result<std::vector<CpuUse>> all = source_->ReadCpuUse(range);
    if (!all) return Failure(HiddenError(all.error()));
    std::erase_if(*all, [&](const CpuUse& use) { return !anonymizer_->IsVisible(use.origin.ns); });
    return all;
  }

  std::vector<std::string> TakeWarnings() override {
    return source_->TakeWarnings().empty() ? std::vector<std::string>() : std::vector{HiddenError({}).remedy};
  }

 private:
  static Wanted WithoutAliases(Wanted wanted) {
    wanted.namespaces.clear();
    return wanted;
  }

  template <typename Item>
  [[nodiscard]] Result<std::vector<Item>> Hidden(Result<std::vector<Item>> items) const {
    if (!items) return Failure(HiddenError(items.error()));
    for (Item& item : *items) anonymizer_->Hide(item.subject);
    return items;
  }

  std::shared_ptr<History> source_;
  std::shared_ptr<const Anonymizer> anonymizer_;
};

}  // namespace

HistoryCache::HistoryCache(size_t bytes) : entries_(bytes, BytesOf) {}

std::shared_ptr<History> HistoryCache::InFrontOf(std::shared_ptr<History> source, const LoadedCluster& loaded,
                                                 bool is_settled) {
  const ClusterInputs& inputs = loaded.inputs;
  const Selector selector = inputs.selector.value_or(Selector());
  return std::make_shared<CachedHistory>(
      entries_, std::move(source),
      fmt::format("store {}/{}/{}={}/", inputs.name, Join(inputs.access.stores, ","), selector.label,
                  selector.value),
      is_settled && loaded.clock && !inputs.access.stores.empty() ? *loaded.clock - kUnsettled : Time::min());
}

std::shared_ptr<History> AnonymousHistory(std::shared_ptr<History> source,
                                          std::shared_ptr<const Anonymizer> anonymizer) {
  return std::make_shared<HiddenHistory>(std::move(source), std::move(anonymizer));
}

}  // namespace gpuplan
