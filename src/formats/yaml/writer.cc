// ToYamlText: block style, with JSON's quoting for every scalar that YAML could read as something else.

#include <algorithm>
#include <array>

#include "base/collections.h"
#include "base/text.h"
#include "formats/json/json.h"

namespace gpuplan {
namespace {

bool IsSafeUnquoted(std::string_view text) {
  constexpr auto kKeywords =
      std::to_array<std::string_view>({"true", "false", "yes", "no", "on", "off", "y", "n", "null"});
  const auto is_safe = [](char c) { return IsLetter(c) || IsDigit(c) || Contains("-_./", {&c, 1}); };
  return !text.empty() && IsLetter(text.front()) && std::ranges::all_of(text, is_safe) &&
         !Has(kKeywords, Lower(text));
}

std::string YamlScalar(const Json& json) {
  const auto* text = json.If<std::string>();
  return text != nullptr && IsSafeUnquoted(*text) ? *text : ToJsonText(json, 0);
}

// A reader looks only 1,024 characters ahead for the colon, unless a question mark announces the key.
std::string YamlKey(const std::string& key, size_t indent) {
  std::string text = YamlScalar(key);
  return text.size() < 1024 ? text : "? " + text + "\n" + std::string(indent, ' ');
}

// Several lines of plain text are easier to review as they are.
bool SuitsLiteralStyle(std::string_view text) {
  const auto is_plain = [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); };
  return Contains(text, "\n") && Trim(text) == text && !Contains(text, " \n") &&
         std::ranges::all_of(text, is_plain);
}

bool IsBlock(const Json& json) {
  const auto* object = json.If<Json::Object>();
  return (object != nullptr && !object->empty()) || json.Length() > 0U;
}

// The caller has written the first line's indentation.
void WriteYaml(const Json& json, size_t indent, std::string& out) {
  if (const auto* text = json.If<std::string>(); text != nullptr && indent > 0 && SuitsLiteralStyle(*text)) {
    out.append("|-").append(ReplaceAll("\n" + *text, "\n", "\n" + std::string(indent, ' '))).append("\n");
  } else if (!IsBlock(json)) {
    out.append(YamlScalar(json)).append("\n");
  } else if (const auto* object = json.If<Json::Object>()) {
    for (const auto& [key, value] : *object) {
      if (&key != &object->front().first) out.append(indent, ' ');
      out.append(YamlKey(key, indent)).append(IsBlock(value) ? ":\n" + std::string(indent + 2, ' ') : ": ");
      WriteYaml(value, indent + 2, out);
    }
  } else {
    bool is_first = true;
    json.ForEachElement([&](const Json& element) {
      out.append(std::exchange(is_first, false) ? 0 : indent, ' ').append("- ");
      WriteYaml(element, indent + 2, out);
    });
  }
}

}  // namespace

std::string ToYamlText(const Json& json) {
  std::string out;
  WriteYaml(json, 0, out);
  return out;
}

}  // namespace gpuplan
