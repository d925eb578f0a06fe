#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "formats/text/byte_source.h"
#include "model/history.h"

namespace gpuplan::fuzz {

void Require(bool holds, std::string_view promise);

void RequireCause(const Error& error);

// Whether it has a value. An error must have a cause.
template <typename T>
bool Succeeded(const Result<T>& result) {
  if (!result) RequireCause(result.error());
  return result.has_value();
}

// Asks for every signal, fact and measure of the last hour, and returns the latest samples.
Readings ReadEverything(History& history, Time clock);

// Gives a few bytes at a time. Each chunk is an allocation of its own, so that ASan sees a read past its end,
// or after the next call.
class Trickle : public ByteSource {
 public:
  explicit Trickle(std::string_view bytes) : rest_(bytes), step_(1 + bytes.size() % 7 + bytes.size() / 50) {}

  Result<std::string_view> Next() override;

 private:
  std::string_view rest_;
  size_t step_;
  std::vector<char> chunk_;
};

}  // namespace gpuplan::fuzz
