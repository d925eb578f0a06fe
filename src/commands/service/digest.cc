#include "commands/service/digest.h"

#include <sodium.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <span>

namespace gpuplan {
namespace {

using DigestKey = std::array<unsigned char, crypto_generichash_KEYBYTES>;

const DigestKey& ProcessKey() {
  static const DigestKey kKey = [] {
    if (sodium_init() < 0) std::abort();  // There is no source of randomness.
    DigestKey key{};
    crypto_generichash_keygen(key.data());
    return key;
  }();
  return kKey;
}

std::string KeyedDigest(std::string_view text, size_t key_bytes) {
  std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
  crypto_generichash(hash.data(), hash.size(), std::bit_cast<const unsigned char*>(text.data()), text.size(),
                     ProcessKey().data(), key_bytes);
  std::array<char, 2 * crypto_generichash_BYTES_MIN + 1> hex{};
  return sodium_bin2hex(hex.data(), hex.size(), hash.data(), hash.size());
}

}  // namespace

std::string Digest(std::string_view text) { return KeyedDigest(text, 0); }
std::string SecretDigest(std::string_view text) { return KeyedDigest(text, ProcessKey().size()); }

}  // namespace gpuplan
