#include "base/text.h"
#include "formats/json/json.h"
#include "formats/json/reader.h"
#include "formats/text/encodings.h"
#include "formats/text/sniff.h"
#include "formats/text/text_source.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"

namespace gpuplan::fuzz {
namespace {

using Reader = Status (*)(ByteSource&, const DocumentSink&);

// All that the sink was given. Empty if the input is refused.
std::optional<std::string> Transcript(Reader read, ByteSource& text) {
  static constexpr auto kUnread = std::to_array<std::string_view>({"managedFields", "env"});
  std::string said;
  const DocumentSink sink{
      .item = [&](JsonView item,
                  std::string_view kind) { said += fmt::format("{} {}\n", kind, item.Serialize()); },
      .document =
          [&](JsonView document) {
            said += document.Serialize() + "\n";
            return Ok();
          },
      .unread_keys = kUnread};
  return Succeeded(read(text, sink)) ? std::optional(said) : std::nullopt;
}

std::string LinesOf(ByteSource& text) {
  std::string said;
  Succeeded(ForEachLine(text, [&](std::string_view line, size_t) { said.append(line) += '\n'; }));
  return said;
}

void TryWriters(const std::string& text) {
  const Json json = Json::Object{{text, Json::Array{text}}};
  for (const std::string& written : {ToJsonText(json), ToYamlText(json)}) {
    const Result<JsonDocument> read = ParseDocument(written);
    Require(read && read->Root()[text].At(0).String() == text, "any text is read as it is written");
  }
}

}  // namespace

void FuzzDocuments(std::string_view input) {
  for (const Reader read : {ReadJson, ReadYaml}) {
    StringSource whole(input);
    Trickle pieces(input);
    Require(Transcript(read, whole) == Transcript(read, pieces),
            "documents do not depend on where chunks end");
  }
  StringSource whole(input);
  Trickle pieces(input);
  Require(LinesOf(whole) == LinesOf(pieces), "lines do not depend on where chunks end");

  StringSource packed(input);
  if (Result<std::string> text = ReadAllText(packed, limits::kMiB); Succeeded(text)) Succeeded(Sniff(*text));
  TryWriters(ValidUtf8(input.substr(0, 200)));
}

}  // namespace gpuplan::fuzz
