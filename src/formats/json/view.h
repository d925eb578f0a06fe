#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace boost::json {
class value;  // NOLINT(readability-identifier-naming)
}

namespace gpuplan {

// A look at a parsed JSON or YAML value that keeps Boost out of our headers. Looking up what is not there
// gives an absent view, so paths can be chained. YAML scalars arrive as text, so that "08" and "24.10"
// keep their spelling; the accessors convert.
class JsonView {
 public:
  JsonView() = default;
  explicit JsonView(const boost::json::value* value) : value_(value) {}

  // False if absent or null.
  explicit operator bool() const;
  [[nodiscard]] bool IsObject() const;
  [[nodiscard]] bool IsArray() const;
  [[nodiscard]] bool IsScalar() const { return *this && !IsObject() && !IsArray(); }
  [[nodiscard]] bool Has(std::string_view key) const { return (*this)[key].value_ != nullptr; }

  JsonView operator[](std::string_view key) const;
  [[nodiscard]] JsonView At(size_t index) const;
  [[nodiscard]] std::vector<JsonView> Elements() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, JsonView>> Members() const;

  // Empty unless it is a string. It makes no copy.
  [[nodiscard]] std::string_view String() const;
  // Any scalar as text; otherwise empty.
  [[nodiscard]] std::string Text() const;
  [[nodiscard]] std::vector<std::string> Texts() const;
  [[nodiscard]] std::optional<int64_t> Integer() const;
  [[nodiscard]] std::optional<double> Number() const;
  [[nodiscard]] std::optional<bool> Boolean() const;

  [[nodiscard]] std::string Serialize() const;

 private:
  friend class JsonDocument;
  const boost::json::value* value_ = nullptr;
};

// A copy of a value that outlives the reader's buffer.
class JsonDocument {
 public:
  JsonDocument() = default;
  explicit JsonDocument(JsonView view);

  [[nodiscard]] JsonView Root() const { return JsonView(value_.get()); }

 private:
  std::shared_ptr<const boost::json::value> value_;
};

}  // namespace gpuplan
