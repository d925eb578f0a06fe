#include "formats/json/view.h"

#include <cmath>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

#include "base/text.h"

namespace gpuplan {

JsonView::operator bool() const { return value_ != nullptr && !value_->is_null(); }
bool JsonView::IsObject() const { return value_ != nullptr && value_->is_object(); }
bool JsonView::IsArray() const { return value_ != nullptr && value_->is_array(); }

JsonView JsonView::operator[](std::string_view key) const {
  return JsonView(IsObject() ? value_->get_object().if_contains(key) : nullptr);
}

JsonView JsonView::At(size_t index) const {
  return JsonView(IsArray() ? value_->get_array().if_contains(index) : nullptr);
}

std::vector<JsonView> JsonView::Elements() const {
  std::vector<JsonView> elements;
  if (!IsArray()) return elements;
  elements.reserve(value_->get_array().size());
  for (const boost::json::value& element : value_->get_array()) elements.emplace_back(&element);
  return elements;
}

std::vector<std::pair<std::string_view, JsonView>> JsonView::Members() const {
  std::vector<std::pair<std::string_view, JsonView>> members;
  if (!IsObject()) return members;
  members.reserve(value_->get_object().size());
  for (const auto& member : value_->get_object()) {
    members.emplace_back(member.key(), JsonView(&member.value()));
  }
  return members;
}

std::string_view JsonView::String() const {
  return value_ != nullptr && value_->is_string() ? std::string_view(value_->get_string())
                                                  : std::string_view();
}

std::string JsonView::Text() const {
  if (!IsScalar()) return "";
  if (value_->is_string()) return std::string(String());
  if (const auto* number = value_->if_double()) return fmt::format("{}", *number);
  return Serialize();
}

std::vector<std::string> JsonView::Texts() const {
  std::vector<std::string> texts;
  for (const JsonView element : Elements()) texts.push_back(element.Text());
  return texts;
}

std::optional<int64_t> JsonView::Integer() const { return ParseInteger(Trim(Text())); }

std::optional<double> JsonView::Number() const {
  if (value_ != nullptr && value_->is_double() && std::isfinite(value_->get_double())) {
    return value_->get_double();
  }
  return ParseNumber(Trim(Text()));
}

std::optional<bool> JsonView::Boolean() const {
  const std::string text = Lower(Text());
  if (text == "true" || text == "yes" || text == "on") return true;
  if (text == "false" || text == "no" || text == "off") return false;
  return std::nullopt;
}

std::string JsonView::Serialize() const {
  return value_ != nullptr ? boost::json::serialize(*value_) : "null";
}

JsonDocument::JsonDocument(JsonView view) {
  if (view) value_ = std::make_shared<const boost::json::value>(*view.value_, boost::json::storage_ptr());
}

}  // namespace gpuplan
