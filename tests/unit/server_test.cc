#include <atomic>
#include <thread>

#include <gtest/gtest.h>

#include "commands/service/once_cache.h"
#include "server/address.h"

namespace gpuplan {
namespace {

TEST(OnceCache, MakesAValueOnceForThreadsThatAskTogether) {
  OnceCache<int> cache(10);
  std::atomic<int> asked = 0;
  std::atomic<int> made = 0;
  const auto make = [&] {
    while (asked < 8) std::this_thread::yield();
    return ++made;
  };
  std::vector<std::future<int>> answers(8);
  for (std::future<int>& answer : answers) {
    answer = std::async(std::launch::async, [&] {
      ++asked;
      return cache.Get("key", make);
    });
  }
  for (std::future<int>& answer : answers) EXPECT_EQ(answer.get(), 1);
}

TEST(OnceCache, DropsWhatWasUsedLongestAgoAndKeepsNothingTooLarge) {
  OnceCache<size_t> cache(10, [](size_t value) { return value; });
  const auto get = [&](const char* key, size_t value) { return cache.Get(key, [=] { return value; }); };
  get("a", 4);
  get("b", 4);
  get("a", 0);
  get("c", 4);
  EXPECT_EQ(get("huge", 11), 11U);
  EXPECT_EQ(cache.Size(), 8U);
  EXPECT_EQ(get("a", 0), 4U);
  EXPECT_EQ(get("b", 0), 0U);
  EXPECT_EQ(get("huge", 0), 0U);
}

TEST(Network, HoldsTheAddressesOfItsPrefix) {
  const auto holds = [](const char* network, const char* address) {
    const std::optional<Network> outer = Network::Parse(network);
    const std::optional<Network> inner = Network::Parse(address);
    return outer && inner && outer->Holds(*inner);
  };
  EXPECT_TRUE(holds("10.0.0.0/9", "10.127.255.255"));
  EXPECT_FALSE(holds("10.0.0.0/9", "10.128.0.0"));
  EXPECT_TRUE(holds("10.0.0.7", "::ffff:10.0.0.7"));
  EXPECT_FALSE(holds("0.0.0.0/0", "2001:db8::1"));
  EXPECT_TRUE(holds("2001:db8::/32", "2001:db8:1::1"));
  for (const char* text : {"", "cafe", "10.0.0", "10.0.0.0/33", "10.0.0.0/", "example.com"}) {
    EXPECT_FALSE(Network::Parse(text)) << text;
  }
}

TEST(ListenAddress, OnlyLoopbackCountsAsLoopback) {
  for (const char* text : {"localhost:1", "127.9.9.9:1", "[::1]:1"}) {
    EXPECT_TRUE(ListenAddress::Parse(text).value().is_loopback) << text;
  }
  for (const char* text : {":1", "0.0.0.0:1", "[::]:1", "128.0.0.1:1"}) {
    EXPECT_FALSE(ListenAddress::Parse(text).value().is_loopback) << text;
  }
}

}  // namespace
}  // namespace gpuplan
