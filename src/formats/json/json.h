#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace gpuplan {

// A value to be written as JSON or YAML. Members keep their order, and an empty optional is null.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  // An array whose elements are made one at a time as they are written, for lists too long to hold as a tree.
  struct LazyArray {
    size_t size;
    std::function<Json(size_t)> at;
  };
  using Value = std::variant<std::nullptr_t, bool, int64_t, double, std::string, Array, LazyArray, Object>;

  // NOLINTBEGIN(google-explicit-constructor): results read best when they are written as literals.
  Json() = default;
  Json(std::nullptr_t) {}
  Json(std::same_as<bool> auto flag) : value_(flag) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Json(Integer number) : value_(static_cast<int64_t>(number)) {}
  Json(double number) : value_(number) {}
  Json(const char* text) : value_(std::string(text)) {}
  Json(std::string_view text) : value_(std::string(text)) {}
  Json(std::string text) : value_(std::move(text)) {}
  Json(Array elements) : value_(std::move(elements)) {}
  Json(LazyArray elements) : value_(std::move(elements)) {}
  Json(Object members) : value_(std::move(members)) {}
  template <typename T>
  Json(const std::optional<T>& maybe) : Json(maybe ? Json(*maybe) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  // Null for empty text, which in the model means "not known".
  static Json OrNull(std::string_view text) { return text.empty() ? Json() : Json(text); }

  template <typename Range, typename Convert>
  static Json ArrayOf(const Range& range, Convert convert) {
    Array elements;
    elements.reserve(std::size(range));
    for (const auto& element : range) elements.emplace_back(convert(element));
    return elements;
  }

  template <typename Range>
  static Json ArrayOf(const Range& range) {
    return Array(std::begin(range), std::end(range));
  }

  // `list` must outlive it.
  template <typename T, typename Convert>
  static Json LazyArrayOf(const std::vector<T>& list, Convert convert) {
    return LazyArray{list.size(), [&list, convert](size_t i) { return Json(convert(list[i])); }};
  }

  template <typename T>
  [[nodiscard]] const T* If() const {
    return std::get_if<T>(&value_);
  }

  // Of an array of either kind; otherwise empty.
  [[nodiscard]] std::optional<size_t> Length() const;
  void ForEachElement(const std::function<void(const Json&)>& visit) const;

  // The member of an object, or null.
  [[nodiscard]] const Json* Find(std::string_view key) const;

 private:
  Value value_;
};

// `indent` spaces per level, starting at `level`; on one line if `indent` is 0.
std::string ToJsonText(const Json& json, size_t indent = 2, size_t level = 0);
std::string ToYamlText(const Json& json);

// Twelve significant digits, so that 0.1 + 0.2 is 0.3. Always a valid JSON and YAML number, or "null".
std::string NumberText(double number);

}  // namespace gpuplan
