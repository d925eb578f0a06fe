#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value_stack.hpp>

#include "formats/json/reader.h"

namespace gpuplan {

// Builds values from the events of the JSON or YAML parser. Each element of a long list is built in the same
// reused buffer and handed on, so a list is never held as a tree. Only the two readers include this header.
class Splitter {
 public:
  explicit Splitter(const DocumentSink& sink);

  void BeginObject() { Begin(false); }
  void BeginArray() { Begin(true); }
  void End();
  void Key(std::string_view key);
  void String(std::string_view text);
  // A number, a boolean or nullptr.
  template <typename T>
  void Scalar(T value) {
    has_key_ = false;
    if (unread_from_) return;
    BeforeValue();
    if constexpr (std::is_same_v<T, bool>) {
      Stack().push_bool(value);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      Stack().push_int64(value);
    } else if constexpr (std::is_same_v<T, double>) {
      Stack().push_double(value);
    } else {
      Stack().push_null();
    }
    AfterValue();
  }
  Status EndDocument();

  // YAML's `<<` key was seen: its mappings are to be merged into their parents.
  void ExpectMergeKeys() { has_merge_keys_ = true; }
  // Refuses input that goes on too long without an item or a document ending.
  Status CountBytes(size_t bytes);

  [[nodiscard]] size_t Depth() const { return open_.size(); }
  [[nodiscard]] bool ExpectsKey() const { return !open_.empty() && !open_.back().is_array && !has_key_; }

 private:
  struct Container {
    bool is_array = false;
    size_t size = 0;
  };

  void Begin(bool is_array);
  void BeforeValue();
  void AfterValue();
  [[nodiscard]] bool OpensLongList() const;
  [[nodiscard]] bool InItem() const { return list_depth_ && open_.size() >= *list_depth_; }
  boost::json::value_stack& Stack() { return InItem() ? item_ : document_; }

  const DocumentSink& sink_;
  std::vector<unsigned char> item_buffer_;
  boost::json::monotonic_resource item_memory_;
  boost::json::value_stack item_;
  boost::json::value_stack document_;
  std::vector<Container> open_;
  std::optional<size_t> list_depth_;   // How many containers are open between two items.
  std::optional<size_t> unread_from_;  // The depth at which a value that is not built began.
  std::bitset<256> unread_hints_;      // Rules out most keys without a comparison.
  bool key_is_unread_ = false;
  std::string top_key_;
  std::string second_key_;
  std::string list_kind_;
  size_t bytes_in_value_ = 0;
  bool has_key_ = false;
  bool has_merge_keys_ = false;
};

}  // namespace gpuplan
