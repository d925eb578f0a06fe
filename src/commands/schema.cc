#include "commands/schema.h"

#include "base/text.h"

namespace gpuplan {
namespace {

// Outlines are written in this program, and tests check every one, so there are no errors to report.
class OutlineReader {
 public:
  explicit OutlineReader(std::string_view text) : text_(text) {}

  Json ReadType() {
    std::string type;
    Json::Object schema;
    if (Take("[")) {
      type = "array";
      schema.emplace_back("items", ReadType());
      Take("]");
    } else if (Take("{*:")) {
      type = "object";
      schema.emplace_back("additionalProperties", ReadType());
      Take("}");
    } else if (Take("{")) {
      type = "object";
      schema = ReadMembers();
    } else if (type = ReadWord(); type == "counts") {
      type = "object";
      schema.emplace_back("additionalProperties", Json::Object{{"type", "integer"}});
    }
    schema.emplace(schema.begin(), "type", Take("?") ? Json(Json::Array{type, "null"}) : Json(type));
    return schema;
  }

 private:
  bool Take(std::string_view mark) { return ConsumePrefix(text_ = Trim(text_), mark); }

  std::string ReadWord() {
    text_ = Trim(text_);
    const std::string word(text_.begin(),
                           std::ranges::find_if_not(text_, [](char c) { return IsLetter(c) || IsDigit(c); }));
    text_.remove_prefix(std::min(std::max<size_t>(word.size(), 1), text_.size()));
    return word;
  }

  Json::Object ReadMembers() {
    Json::Object properties;
    Json::Array required;
    while (!Take("}") && !text_.empty()) {
      std::vector<std::string> names;
      while (!Take(":") && !text_.empty()) {
        names.push_back(ReadWord());
        if (!Take("?")) required.emplace_back(names.back());
      }
      const Json type = ReadType();
      for (const std::string& name : names) properties.emplace_back(name, type);
      Take(",");
    }
    return {{"properties", std::move(properties)}, {"required", std::move(required)}};
  }

  std::string_view text_;
};

}  // namespace

Json SchemaFromOutline(std::string_view outline) { return OutlineReader(outline).ReadType(); }

}  // namespace gpuplan
