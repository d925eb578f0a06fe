#include "model/labels.h"

#include "base/text.h"

namespace gpuplan {
namespace {

std::string_view TakePacked(std::string_view& packed) {
  const std::string_view text = packed.substr(0, packed.find('\0'));
  packed.remove_prefix(text.size() + 1);
  return text;
}

}  // namespace

Labels::Labels(std::initializer_list<Entry> entries) {
  for (const auto& [key, value] : entries) Add(key, value);
}

void Labels::Add(std::string_view key, std::string_view value) {
  for (const std::string_view text : {key, value}) {
    packed_.append(text.substr(0, text.find('\0'))).push_back('\0');
  }
}

std::optional<std::string_view> Labels::Find(std::string_view key) const {
  for (std::string_view rest = packed_; !rest.empty();) {
    const bool found = TakePacked(rest) == key;
    const std::string_view value = TakePacked(rest);
    if (found) return value;
  }
  return std::nullopt;
}

std::string_view Labels::FirstOf(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (const std::string_view value = (*this)[key]; !value.empty()) return value;
  }
  return "";
}

std::vector<Labels::Entry> Labels::Entries() const {
  std::vector<Entry> entries;
  for (std::string_view rest = packed_; !rest.empty();) {
    const std::string_view key = TakePacked(rest);
    entries.emplace_back(key, TakePacked(rest));
  }
  return entries;
}

Labels WithLabel(const Labels& labels, std::string_view key, std::string_view value) {
  Labels changed{{key, value}};
  for (const auto& entry : labels.Entries()) {
    if (entry.first != key) changed.Add(entry.first, entry.second);
  }
  return changed;
}

std::string MetricLabelName(std::string_view key) {
  std::string name;
  char last = 0;
  for (const char c : key) {
    const bool starts_word = c >= 'A' && c <= 'Z' && (IsDigit(last) || (last >= 'a' && last <= 'z'));
    name.append(starts_word ? "_" : "").push_back(IsLetter(c) || IsDigit(c) ? c : '_');
    last = c;
  }
  return Lower(name);
}

std::string_view LabelOf(const Labels& labels, std::string_view key) {
  return labels.FirstOf({key, MetricLabelName(key)});
}

}  // namespace gpuplan
