#pragma once

#include <string>
#include <string_view>

#include "formats/text/byte_source.h"
#include "model/message.h"
#include "model/profile.h"

namespace gpuplan::cpu {

struct ReadOptions {
  std::string name;  // For messages.
  // Which type or event to read, of a file that has several; or what a file that does not say holds.
  std::string sample_type;
};

// Recognises the format by content, through any compression. Bad records are counted in `notes`.
Result<Profile> ReadProfile(ByteSource& bytes, const ReadOptions& options, Symbols& symbols, Notes& notes);

// Whether it is surely a profile, and no other input of ours.
bool LooksLikeProfile(ByteSource& bytes);

}  // namespace gpuplan::cpu
