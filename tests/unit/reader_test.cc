#include "formats/json/reader.h"

#include "formats/dump.h"
#include "formats/json/json.h"
#include "formats/text/encodings.h"
#include "seeded.h"

namespace gpuplan {
namespace {

class SmallChunks : public ByteSource {
 public:
  SmallChunks(std::string_view text, size_t size) : rest_(text), size_(size) {}

  Result<std::string_view> Next() override {
    const std::string_view chunk = rest_.substr(0, size_);
    rest_.remove_prefix(chunk.size());
    return chunk;
  }

 private:
  std::string_view rest_;
  size_t size_;
};

RC_GTEST_PROP(Readers, ReturnTheItemsThatWereWrittenHoweverTheBytesArrive,
              (const std::vector<std::string>& texts, bool yaml)) {
  std::vector<std::string> expected;
  Json::Array items;
  for (const std::string& text : texts) {
    expected.push_back(ValidUtf8(text));
    items.emplace_back(Json::Object{{"env", Json::Array{Json::Object{{"text", text}}}}, {"text", text}});
  }
  const Json list = Json::Object{{"items", items}, {"kind", "List"}};
  const std::string written = yaml ? ToYamlText(list) : ToJsonText(list);

  std::vector<std::string> read;
  std::string kind;
  const std::array<std::string_view, 1> unread = {"env"};
  const DocumentSink sink{
      .item = [&](JsonView item,
                  std::string_view) { read.push_back(item["env"] ? "built" : item["text"].Text()); },
      .document =
          [&](JsonView document) {
            kind = document["kind"].Text();
            return Ok();
          },
      .unread_keys = unread};
  SmallChunks source(written, *rc::gen::inRange<size_t>(1, 50));
  RC_ASSERT((yaml ? ReadYaml(source, sink) : ReadJson(source, sink)).has_value());
  RC_ASSERT(read == expected);
  RC_ASSERT(kind == "List");
}

constexpr std::string_view kTwoNodes =
    R"({"kind":"NodeList","items":[{"metadata":{"name":"a"},"status":{"capacity":{"nvidia.com/gpu":"8"}}},{"metadata":{"name":"b"}}]})";

TEST(Readers, JsonCutAnywhereIsRefused) {
  for (size_t length = 0; length <= kTwoNodes.size(); ++length) {
    StringSource source(kTwoNodes.substr(0, length));
    Notes notes;
    EXPECT_EQ(ReadDump(source, {}, Detail::kHoldings, notes).has_value(), length == kTwoNodes.size())
        << length;
  }
}

RC_GTEST_PROP(Readers, DamageGivesAnErrorWithARemedyOrAtMostTheObjects, (char replacement)) {
  std::string text(kTwoNodes);
  text[*rc::gen::inRange<size_t>(0, text.size())] = replacement;
  StringSource source(text);
  Notes notes;
  const auto dump = ReadDump(source, {}, Detail::kHoldings, notes);
  const bool is_sane = dump ? dump->objects.nodes.size() <= 2 : !dump.error().error.remedy.empty();
  RC_ASSERT(is_sane);
}

TEST(Yaml, KeepsTheSpellingOfScalarsAndResolvesMergeKeys) {
  const auto document = ParseDocument("base: &b {os: 24.10, zone: 08}\nnode: {zone: own, <<: *b}\n");
  ASSERT_TRUE(document);
  EXPECT_EQ(document->Root()["base"]["zone"].Text(), "08");
  EXPECT_EQ(document->Root()["node"]["os"].Text(), "24.10");
  EXPECT_EQ(document->Root()["node"]["zone"].Text(), "own");
}

// RFC 4648's test vectors.
TEST(Base64, MatchesTheStandard) {
  for (const auto& [bytes, text] :
       {std::pair("", ""), {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}}) {
    EXPECT_EQ(EncodeBase64(bytes), text);
    EXPECT_EQ(DecodeBase64(text), bytes);
  }
}

}  // namespace
}  // namespace gpuplan
