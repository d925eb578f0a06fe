#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "formats/json/view.h"
#include "formats/text/byte_source.h"

namespace gpuplan {

// Receives a stream of documents. Views are valid only during the call.
struct DocumentSink {
  // If set, gets the elements of a top-level array, of `items` and of `data.result`, one at a time, and the
  // document's `kind` if that came before them. Those arrays are then empty in the document.
  std::function<void(JsonView item, std::string_view list_kind)> item;
  std::function<Status(JsonView document)> document;
  // Keys whose objects and arrays are checked but not built, at any depth. They read as null.
  std::span<const std::string_view> unread_keys;
};

Status ReadJson(ByteSource& text, const DocumentSink& sink);
Status ReadYaml(ByteSource& text, const DocumentSink& sink);

// JSON if it starts like JSON, else YAML.
Status ReadDocuments(std::string_view text, const DocumentSink& sink);

// One small document, held whole.
Result<JsonDocument> ParseDocument(std::string_view text);
Result<JsonDocument> ParseJsonDocument(std::string_view text);

}  // namespace gpuplan
