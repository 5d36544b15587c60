// An input is a folder of tokenizer files in any of their forms, and a text to encode.
#include <algorithm>

#include "absl/log/check.h"
#include "models/text/tokenizer.h"
#include "models/text/unicode.h"
#include "sdk/base/json.h"
#include "sdk/base/status.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {
namespace {

constexpr std::string_view kText =
    " The Café's 12 <s>ﬁne</s>\t\n\n  [MASK] e\u0301 語 한🌊<|endoftext|> İ, x .";

// Without most of its vocabulary a seed loads sooner, and more of the edits meet its settings.
std::string Shortened(const std::string& tokenizer_json) {
  constexpr size_t kKept = 24;
  Json file = Json::Parse(tokenizer_json).value();
  Json model = file["model"];
  const Json whole = model["vocab"];
  Json vocab;
  for (size_t i = 0; i < std::min(whole.size(), kKept); ++i) {
    whole.is_array() ? vocab.Append(whole.at(i)) : vocab.Set(whole.keys()[i], whole.at(i));
  }
  if (model.contains("merges")) {
    int64_t id = kKept;
    for (const char* token : {"T", "h", "e", "Th", "The", "<0x0A>", "<0xC3>"})
      vocab.Set(token, id++);
    model.Set("merges", Json::Array({"T h", Json::Array({"Th", "e"})}));
  }
  model.Set("vocab", vocab);
  file.Set("model", model);
  return file.Dump();
}

absl::Status PlaceAndFrame(const Tokenizer& tokenizer, std::string_view text) {
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<PlacedToken> tokens, tokenizer.Place(text));
  for (const PlacedToken& token : tokens) {
    CHECK_LE(token.begin, token.end);
    CHECK_LE(token.end, text.size());
    CHECK_OK(text::CheckUtf8(text.substr(token.begin, token.end - token.begin)));
  }
  CHECK(Column(tokenizer.Frame(tokens), &PlacedToken::id) == tokenizer.Encode(text).value());
  // A tokenizer need not have a form for pairs.
  CHECK(!BlamesNpukit(tokenizer.Frame(tokens, tokens).status()));
  return absl::OkStatus();
}

absl::Status Use(const Files& files, std::string_view text) {
  NPUKIT_ASSIGN_OR_RETURN(const Tokenizer tokenizer, Tokenizer::Load(WriteFolder(files)));
  NPUKIT_ASSIGN_OR_RETURN(std::vector<int32_t> ids, tokenizer.Encode(text));
  CHECK_OK(text::CheckUtf8(tokenizer.Decode(ids)));
  std::ranges::reverse(ids);
  ids.insert(ids.end(), {-1, 0, 1, 2, 3, tokenizer.size() - 1, tokenizer.size()});
  CHECK_OK(text::CheckUtf8(tokenizer.Decode(ids, {.skip_special_tokens = false})));
  TextStream stream(tokenizer);
  for (const int32_t id : ids) CHECK_OK(text::CheckUtf8(stream.Push(id)));
  CHECK_OK(text::CheckUtf8(stream.Flush()));
  return PlaceAndFrame(tokenizer, text);
}

}  // namespace

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"models/text"}, .quick_runs = 1000};
  for (const std::string& folder : Subfolders("models/text/testdata")) {
    Files files = ReadFolder(folder);
    if (!files.contains("tokenizer_config.json")) continue;
    files.erase("chat_template.jinja");
    files["text"] = kText;
    if (files.contains("tokenizer.json")) {
      Files shorter = files;
      shorter["tokenizer.json"] = Shortened(files["tokenizer.json"]);
      if (Use(shorter, kText).ok()) files = shorter;
    }
    corpus.seeds.push_back(Pack(files));
  }
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  Files files = Unpack(input);
  const auto text = files.extract("text");
  return Use(files, text ? text.mapped() : kText);
}

}  // namespace npukit::fuzzing
