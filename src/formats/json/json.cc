#include "formats/json/json.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/text/encodings.h"

namespace gpuplan {
namespace {

// Escapes more than JSON asks for: DEL, the C1 controls and the Unicode line separators, which act on a
// terminal or end a line in YAML, and the two non-characters that YAML forbids. The result is therefore a
// valid YAML scalar too.
void WriteQuoted(std::string_view raw, std::string& out) {
  if (std::ranges::all_of(raw, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    out.append("\"").append(raw).append("\"");
    return;
  }
  const std::string valid = ValidUtf8(raw);
  out += '"';
  for (std::string_view text = valid; !text.empty();) {
    const auto byte = static_cast<unsigned char>(text.front());
    size_t length = 1;
    if (byte == '"' || byte == '\\') {
      out.append({'\\', text.front()});
    } else if (byte < 0x20 || byte == 0x7F) {
      out += fmt::format("\\u{:04x}", byte);
    } else if (byte == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[1]));
      length = 2;
    } else if (text.starts_with("\u2028") || text.starts_with("\u2029")) {
      out += text.starts_with("\u2028") ? "\\u2028" : "\\u2029";
      length = 3;
    } else if (text.starts_with("\uFFFE") || text.starts_with("\uFFFF")) {
      out += text.starts_with("\uFFFE") ? "\\ufffe" : "\\uffff";
      length = 3;
    } else {
      out += text.front();
    }
    text.remove_prefix(length);
  }
  out += '"';
}

void WriteScalar(const Json& json, std::string& out) {
  if (const auto* text = json.If<std::string>()) {
    WriteQuoted(*text, out);
  } else if (const auto* number = json.If<double>()) {
    out += NumberText(*number);
  } else if (const auto* integer = json.If<int64_t>()) {
    out += std::to_string(*integer);
  } else if (const auto* flag = json.If<bool>()) {
    out += *flag ? "true" : "false";
  } else {
    out += "null";
  }
}

void WriteJson(const Json& json, size_t indent, size_t level, std::string& out) {
  const auto break_line = [&](size_t to_level) {
    if (indent > 0) out.append("\n").append(indent * to_level, ' ');
  };
  bool is_empty = true;
  const auto next_child = [&] {
    if (!std::exchange(is_empty, false)) out += ',';
    break_line(level + 1);
  };
  const auto close = [&](char bracket) {
    if (!is_empty) break_line(level);
    out += bracket;
  };
  if (const auto* object = json.If<Json::Object>()) {
    out += '{';
    for (const auto& [key, value] : *object) {
      next_child();
      WriteQuoted(key, out);
      out += indent > 0 ? ": " : ":";
      WriteJson(value, indent, level + 1, out);
    }
    close('}');
  } else if (json.Length()) {
    out += '[';
    json.ForEachElement([&](const Json& element) {
      next_child();
      WriteJson(element, indent, level + 1, out);
    });
    close(']');
  } else {
    WriteScalar(json, out);
  }
}

}  // namespace

std::optional<size_t> Json::Length() const {
  if (const auto* array = If<Array>()) return array->size();
  const auto* lazy = If<LazyArray>();
  return lazy != nullptr ? std::optional(lazy->size) : std::nullopt;
}

void Json::ForEachElement(const std::function<void(const Json&)>& visit) const {
  if (const auto* array = If<Array>()) std::ranges::for_each(*array, visit);
  const auto* lazy = If<LazyArray>();
  for (size_t i = 0; lazy != nullptr && i < lazy->size; ++i) visit(lazy->at(i));
}

const Json* Json::Find(std::string_view key) const {
  if (const auto* object = If<Object>()) {
    for (const auto& [name, value] : *object) {
      if (name == key) return &value;
    }
  }
  return nullptr;
}

std::string NumberText(double number) {
  if (!std::isfinite(number)) return "null";
  const std::string text = fmt::format("{:.12g}", number == 0 ? 0 : number);
  // YAML 1.1 reads 1e-05 as text, and 1.0e-05 as a number.
  return Contains(text, ".") ? text : ReplaceAll(text, "e", ".0e");
}

std::string ToJsonText(const Json& json, size_t indent, size_t level) {
  std::string out;
  WriteJson(json, indent, level, out);
  return out;
}

}  // namespace gpuplan
