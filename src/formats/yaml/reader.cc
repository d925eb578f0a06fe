// ReadYaml: libyaml's events, turned into the same values as JSON's, so one decoder serves both.

#include "formats/json/reader.h"

#include <yaml.h>

#include "base/collections.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/json/splitter.h"

namespace gpuplan {
namespace {

struct YamlEvent {
  yaml_event_type_t type = YAML_NO_EVENT;
  std::string text;  // A scalar's value, or the anchor that an alias names.
  std::string anchor;
  bool plain = false;  // Unquoted and untagged.
};

std::string YamlText(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

YamlEvent Convert(const yaml_event_t& raw) {
  YamlEvent event{.type = raw.type};
  if (raw.type == YAML_SCALAR_EVENT) {
    event.text.assign(reinterpret_cast<const char*>(raw.data.scalar.value), raw.data.scalar.length);
    event.anchor = YamlText(raw.data.scalar.anchor);
    event.plain = raw.data.scalar.plain_implicit != 0;
  }
  if (raw.type == YAML_ALIAS_EVENT) event.text = YamlText(raw.data.alias.anchor);
  if (raw.type == YAML_MAPPING_START_EVENT) event.anchor = YamlText(raw.data.mapping_start.anchor);
  if (raw.type == YAML_SEQUENCE_START_EVENT) event.anchor = YamlText(raw.data.sequence_start.anchor);
  return event;
}

class YamlReader {
 public:
  YamlReader(ByteSource& text, const DocumentSink& sink) : text_(text), splitter_(sink) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input(&parser_, Feed, this);
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() { yaml_parser_delete(&parser_); }

  Status Read() {
    while (true) {
      yaml_event_t raw;
      if (yaml_parser_parse(&parser_, &raw) == 0) return SyntaxError();
      const YamlEvent event = Convert(raw);
      const size_t line = raw.start_mark.line + 1;
      yaml_event_delete(&raw);
      if (event.type == YAML_STREAM_END_EVENT) return Ok();
      if (event.type == YAML_DOCUMENT_END_EVENT) {
        has_api_version_ = false;
        anchors_.clear();
        recorded_.clear();
        RETURN_IF_ERROR(splitter_.EndDocument());
      } else if (Status handled = Handle(event); !handled) {
        return InContext(fmt::format("line {}", line), std::move(handled));
      }
    }
  }

 private:
  // Where an anchored value lies in `recorded_`.
  struct Anchor {
    std::string name;
    size_t depth = 0;
    size_t begin = 0;
    size_t end = 0;
  };

  static int Feed(void* self, unsigned char* buffer, size_t size, size_t* given) {
    auto& reader = *static_cast<YamlReader*>(self);
    if (reader.chunk_.empty()) reader.input_status_ = reader.Refill();
    *given = reader.chunk_.copy(reinterpret_cast<char*>(buffer), size);
    reader.chunk_.remove_prefix(*given);
    return reader.input_status_ ? 1 : 0;
  }

  Status Refill() {
    ASSIGN_OR_RETURN(chunk_, text_.Next());
    return InContext(fmt::format("line {}", parser_.mark.line + 1), splitter_.CountBytes(chunk_.size()));
  }

  [[nodiscard]] Status SyntaxError() const {
    if (!input_status_) return input_status_;
    const std::string_view problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR) {
      return BadInput(fmt::format("byte {}: {}", parser_.problem_offset, problem),
                      "Save the file as UTF-8 text.");
    }
    return BadInput(fmt::format("line {}, column {}: invalid YAML: {}", parser_.problem_mark.line + 1,
                                parser_.problem_mark.column + 1, problem),
                    "Check the indentation and quotes there. Documents need a line of --- between them.");
  }

  Status Handle(const YamlEvent& event) {
    if (event.type == YAML_ALIAS_EVENT) return Replay(event.text);
    if (!event.anchor.empty()) recording_.push_back({event.anchor, splitter_.Depth(), recorded_.size()});
    return Emit(event);
  }

  Status Replay(const std::string& name) {
    const Anchor* found = FindOrNull(anchors_, name);
    if (found == nullptr) {
      return BadInput(fmt::format("the alias *{} has no anchor before it", Excerpt(name)),
                      "Define the anchor first.");
    }
    const Anchor anchor = *found;
    for (size_t at = anchor.begin; at < anchor.end; ++at) {
      const YamlEvent event = recorded_[at];  // A copy, since emitting may record more.
      RETURN_IF_ERROR(CountAliased(event));
      RETURN_IF_ERROR(Emit(event));
    }
    return Ok();
  }

  Status CountAliased(const YamlEvent& event) {
    aliased_bytes_ += sizeof(YamlEvent) + event.text.size();
    if (aliased_bytes_ <= limits::kAliasBytes) return Ok();
    return BadInput(fmt::format("aliases expand beyond the limit of {} MiB", limits::kAliasBytes >> 20),
                    "If it is real data, save it as JSON.");
  }

  Status Emit(const YamlEvent& event) {
    if (!recording_.empty()) {
      RETURN_IF_ERROR(CountAliased(event));
      recorded_.push_back(event);
    }
    RETURN_IF_ERROR(Pass(event));
    if (!recording_.empty() && recording_.back().depth == splitter_.Depth()) {
      recording_.back().end = recorded_.size();
      anchors_[recording_.back().name] = recording_.back();
      recording_.pop_back();
    }
    return Ok();
  }

  Status Pass(const YamlEvent& event) {
    if (event.type == YAML_SCALAR_EVENT) return PassScalar(event);
    if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) splitter_.End();
    if (event.type != YAML_MAPPING_START_EVENT && event.type != YAML_SEQUENCE_START_EVENT) return Ok();
    if (splitter_.ExpectsKey()) {
      return BadInput("a key is not plain text", "If this is a template, render it first.");
    }
    if (splitter_.Depth() >= limits::kNesting) {
      return BadInput(fmt::format("values are nested deeper than the limit of {}", limits::kNesting),
                      "Check that this is the file you meant.");
    }
    if (event.type == YAML_MAPPING_START_EVENT) {
      splitter_.BeginObject();
    } else {
      splitter_.BeginArray();
    }
    return Ok();
  }

  Status PassScalar(const YamlEvent& event) {
    if (splitter_.ExpectsKey()) {
      if (splitter_.Depth() == 1 && event.text == "apiVersion" && std::exchange(has_api_version_, true)) {
        return BadInput("a second object starts inside the first",
                        "Put a line of --- between the documents.");
      }
      if (event.plain && event.text == "<<") splitter_.ExpectMergeKeys();
      splitter_.Key(event.text);
    } else if (event.plain && (event.text.empty() || event.text == "~" || Lower(event.text) == "null")) {
      splitter_.Scalar(nullptr);
    } else {
      splitter_.String(event.text);
    }
    return Ok();
  }

  ByteSource& text_;
  Splitter splitter_;
  yaml_parser_t parser_{};
  std::string_view chunk_;
  Status input_status_;
  std::vector<YamlEvent> recorded_;
  std::vector<Anchor> recording_;
  NameMap<Anchor> anchors_;
  size_t aliased_bytes_ = 0;
  bool has_api_version_ = false;  // Twice in one document, it shows that files were joined with no separator.
};

}  // namespace

Status ReadYaml(ByteSource& text, const DocumentSink& sink) { return YamlReader(text, sink).Read(); }

}  // namespace gpuplan
