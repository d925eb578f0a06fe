#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpuplan {

// Labels or annotations, packed into one allocation: a map per pod would take ten times the memory.
class Labels {
 public:
  using Entry = std::pair<std::string_view, std::string_view>;

  Labels() = default;
  Labels(std::initializer_list<Entry> entries);

  void Add(std::string_view key, std::string_view value);
  void Clear() { packed_.clear(); }

  [[nodiscard]] std::optional<std::string_view> Find(std::string_view key) const;
  // Empty when absent.
  [[nodiscard]] std::string_view operator[](std::string_view key) const { return Find(key).value_or(""); }
  // The first of these keys that has a value.
  [[nodiscard]] std::string_view FirstOf(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] std::vector<Entry> Entries() const;

  auto operator<=>(const Labels&) const = default;

 private:
  std::string packed_;  // Keys and values in turn, each ended by a NUL.
};

// With the key set to this value, in place of any that it had.
Labels WithLabel(const Labels& labels, std::string_view key, std::string_view value);

// A key as kube-state-metrics spells it: "example.com/costCenter" is "example_com_cost_center".
std::string MetricLabelName(std::string_view key);

// The value under either spelling of the key.
std::string_view LabelOf(const Labels& labels, std::string_view key);

}  // namespace gpuplan
