#include "formats/json/splitter.h"

#include "base/collections.h"
#include "base/limits.h"

namespace gpuplan {
namespace {

constexpr size_t kItemBufferBytes = size_t{256} << 10;

uint8_t KeyHint(std::string_view key) {
  return key.empty()
             ? 0
             : static_cast<uint8_t>(key.size() * 37 + static_cast<uint8_t>(key.front() * 5 + key.back()));
}

// A mapping's own keys win over merged ones, and earlier merged mappings over later ones.
void ApplyMergeKeys(boost::json::value& value) {
  if (boost::json::array* array = value.if_array()) {
    for (boost::json::value& element : *array) ApplyMergeKeys(element);
  }
  boost::json::object* object = value.if_object();
  if (object == nullptr) return;
  for (auto& member : *object) ApplyMergeKeys(member.value());
  const boost::json::value* merge = object->if_contains("<<");
  if (merge == nullptr) return;
  const boost::json::array sources = merge->is_array() ? merge->get_array() : boost::json::array(1, *merge);
  object->erase("<<");
  for (const boost::json::value& source : sources) {
    if (source.is_object()) object->insert(source.get_object().begin(), source.get_object().end());
  }
}

}  // namespace

Splitter::Splitter(const DocumentSink& sink)
    : sink_(sink), item_buffer_(kItemBufferBytes), item_memory_(item_buffer_.data(), item_buffer_.size()) {
  document_.reset();
  for (const std::string_view key : sink.unread_keys) unread_hints_[KeyHint(key)] = true;
}

bool Splitter::OpensLongList() const {
  if (!sink_.item || list_depth_) return false;
  return open_.empty() || (open_.size() == 1 && top_key_ == "items") ||
         (open_.size() == 2 && top_key_ == "data" && second_key_ == "result" && !open_.back().is_array);
}

void Splitter::Begin(bool is_array) {
  if (!unread_from_ && has_key_ && key_is_unread_) unread_from_ = open_.size();
  has_key_ = false;
  if (!unread_from_) {
    BeforeValue();
    if (is_array && OpensLongList()) list_depth_ = open_.size() + 1;
  }
  open_.push_back({is_array});
}

void Splitter::End() {
  const Container closed = open_.back();
  if (list_depth_ == open_.size()) list_depth_.reset();
  open_.pop_back();
  if (unread_from_) {
    if (unread_from_ != open_.size()) return;
    unread_from_.reset();
    Stack().push_null();
  } else if (closed.is_array) {
    Stack().push_array(closed.size);
  } else {
    Stack().push_object(closed.size);
  }
  AfterValue();
}

void Splitter::Key(std::string_view key) {
  has_key_ = true;
  if (unread_from_) return;
  key_is_unread_ = unread_hints_[KeyHint(key)] && Has(sink_.unread_keys, key);
  if (!InItem() && open_.size() == 1) top_key_ = key;
  if (!InItem() && open_.size() == 2) second_key_ = key;
  Stack().push_key(key);
}

void Splitter::String(std::string_view text) {
  has_key_ = false;
  if (unread_from_) return;
  if (!InItem() && open_.size() == 1 && top_key_ == "kind") list_kind_ = text;
  BeforeValue();
  Stack().push_string(text);
  AfterValue();
}

void Splitter::BeforeValue() {
  if (list_depth_ != open_.size()) return;
  item_memory_.release();
  item_.reset(&item_memory_);
}

void Splitter::AfterValue() {
  if (list_depth_ != open_.size()) {
    if (!open_.empty()) ++open_.back().size;
    return;
  }
  boost::json::value item = item_.release();
  if (has_merge_keys_) ApplyMergeKeys(item);
  sink_.item(JsonView(&item), list_kind_);
  bytes_in_value_ = 0;
}

Status Splitter::EndDocument() {
  boost::json::value document = document_.release();
  if (has_merge_keys_) ApplyMergeKeys(document);
  document_.reset();
  top_key_.clear();
  list_kind_.clear();
  bytes_in_value_ = 0;
  return document.is_null() ? Ok() : sink_.document(JsonView(&document));
}

Status Splitter::CountBytes(size_t bytes) {
  bytes_in_value_ += bytes;
  if (bytes_in_value_ <= limits::kObjectBytes) return Ok();
  return BadInput(fmt::format("one object is larger than the limit of {} MiB", limits::kObjectBytes >> 20),
                  "Check that this is the file you meant. A long list must be under `items`.");
}

}  // namespace gpuplan
