#pragma once

#include <string>
#include <string_view>

namespace gpuplan {

// 32 hex digits that stand for the text.
std::string Digest(std::string_view text);

// The same, under a key that is made when the program starts. Without the key, a guess cannot be checked.
std::string SecretDigest(std::string_view text);

}  // namespace gpuplan
