#include "models/text/tokenizer.h"

#include <filesystem>
#include <random>
#include <thread>

#include "absl/strings/str_replace.h"
#include "models/text/goldens.h"
#include "models/text/unicode.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

using ::testing::ElementsAre;
using Ids = std::vector<int32_t>;

std::string Folder(std::string_view name) { return JoinPath("models/text/testdata", name); }

Tokenizer Small(std::string_view name) { return Tokenizer::Load(Folder(name)).value(); }

Ids Bare(const Tokenizer& tokenizer, std::string_view text) {
  return tokenizer.Encode(text, {.add_special_tokens = false}).value();
}

std::string Read(const std::string& path) { return ReadFile(path, kMaxJsonBytes).value(); }

// Loads a copy of a small tokenizer in which one file has other contents.
absl::StatusOr<Tokenizer> LoadWith(std::string_view name, std::string_view file,
                                   std::string_view contents) {
  const std::string folder = MakeScratchDirectory();
  std::filesystem::copy(Folder(name), folder);
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, file), contents));
  return Tokenizer::Load(folder);
}

TEST(TokenizerTest, EveryFamilyMatchesTransformers) {
  ASSERT_OK_AND_ASSIGN(const Json file, Json::Load(Folder("small.json")));
  const Json& goldens = file["goldens"];
  ASSERT_GE(goldens.size(), 21);
  for (const std::string& name : goldens.keys()) {
    text::ExpectGoldenDigests(Folder(name), goldens[name], /*min_strings=*/600);
  }
}

TEST(TokenizerTest, LooksUpTokensAndSkipsIdsWithoutOne) {
  const Tokenizer tokenizer = Small("gpt2_vocab");
  EXPECT_EQ(tokenizer.TokenId("<|endoftext|>"), 0);
  EXPECT_EQ(tokenizer.TokenId("<image>"), 321);
  EXPECT_EQ(tokenizer.TokenId("no such token"), std::nullopt);
  EXPECT_EQ(tokenizer.Token(1), "!");
  EXPECT_EQ(tokenizer.Token(320), "tide");
  EXPECT_EQ(tokenizer.Token(-1), std::nullopt);
  EXPECT_EQ(tokenizer.Token(tokenizer.size()), std::nullopt);
  EXPECT_EQ(tokenizer.Decode(Ids{1, -5, 99999, 320}), "!tide");
}

TEST(TokenizerTest, FindsTokensByTheirRole) {
  EXPECT_EQ(Small("clip").SpecialId("pad_token"), Small("clip").TokenId("<|endoftext|>"));
  EXPECT_EQ(Small("clip_vocab").SpecialId("pad_token"), 0);
  EXPECT_EQ(Small("clip").SpecialId("mask_token"), std::nullopt);
}

TEST(TokenizerTest, RefusesInvalidUtf8AndHugeTexts) {
  const Tokenizer tokenizer = Small("tiny");
  for (const char* text :
       {"ab\xE9z", "ab\xC0\x80", "ab\xED\xA0\x80", "ab\xF4\x90\x80\x80", "ab\xE2\x82", "ab\x80"}) {
    EXPECT_ERROR(tokenizer.Encode(text), "at offset 2");
  }
  EXPECT_ERROR(tokenizer.Encode(std::string((16 << 20) + 1, 'a')), "the limit is 16777216");
}

// With quadratic work, any of these would outlast the test's time limit.
TEST(TokenizerTest, EncodesLongRuns) {
  for (const char* name : {"qwen2_vocab", "llama2", "unigram_bytes"}) {
    const Tokenizer tokenizer = Small(name);
    for (const char* unit : {"the", " ", "a ", "\u0334", "語"}) {
      std::string text = "x";
      while (text.size() < 300000) text += unit;
      EXPECT_TRUE(tokenizer.Decode(Bare(tokenizer, text)) == text) << name << " " << unit;
    }
  }
}

TEST(TokenizerTest, CopiesWorkOnSeveralThreads) {
  const Tokenizer tokenizer = Small("llama3");
  const std::string text = "The tide came in at 4:35, 語";
  const Ids expected = Bare(tokenizer, text);
  const auto work = [&, tokenizer] {
    for (int i = 0; i < 200; ++i) {
      ASSERT_EQ(Bare(tokenizer, text), expected);
      ASSERT_EQ(tokenizer.Decode(expected), text);
    }
  };
  const std::jthread other(work);
  work();
}

TEST(TokenizerTest, ReadsMergesSavedOnWindows) {
  const std::string merges = Read(Folder("gpt2_vocab/merges.txt"));
  ASSERT_OK_AND_ASSIGN(const Tokenizer tokenizer,
                       LoadWith("gpt2_vocab", "merges.txt",
                                "\xEF\xBB\xBF" + absl::StrReplaceAll(merges, {{"\n", "\r\n"}})));
  EXPECT_EQ(Bare(tokenizer, "we didn't wait"), Bare(Small("gpt2_vocab"), "we didn't wait"));
}

TEST(TokenizerTest, NamesWhatIsWrongInAFile) {
  struct Case {
    const char* name;
    const char* file;
    const char* from;
    const char* to;
    const char* error;
  };
  const char* const json = "tokenizer.json";
  const char* const config = "tokenizer_config.json";
  for (const Case& each : std::vector<Case>{
           {"tiny", json, R"("BPE")", R"("WordLevel")", R"(`model.type` is "WordLevel")"},
           {"tiny", json, R"("dropout":null)", R"("dropout":0.1)", "`model.dropout` is 0.1"},
           {"tiny", json, R"(prefix":null)", R"(prefix":"##")", "continuing_subword_prefix"},
           {"tiny", json, R"("!":3)", R"("!":99999999)", "the id of token `!`"},
           {"tiny", json, R"("merges":[)", R"("merges":["q zz",)", R"(merge 1 is "q zz")"},
           {"tiny", json, R"("model")", R"("other")", "`model` is missing"},
           {"tiny", config, "{", R"({"added_tokens_decoder":[1],)", "it must be an object"},
           {"exaone", json, "NFKC", "Nmt", R"(normalizer: `type` is "Nmt")"},
           {"exaone", json, "Digits", "UnicodeScripts", R"(pre_tokenizer: `type` is "Unicode)"},
           {"llama3", json, "(?i:", "((?i:", "not a valid regular expression"},
           {"llama2", json, "Fuse", "CTC", R"(decoder: `type` is "CTC")"},
           {"llama2", json, R"("ids":[1])", R"("ids":[-1])", "post_processor: `single`"},
           {"t5", json, R"("unk_id":2)", R"("unk_id":999)", "`model.unk_id` is 999"},
           {"t5", json, R"(charsmap":")", R"(charsmap":"AAAAAAAA)", "character map is truncated"},
           {"bert", json, R"("unk_token":"[UNK]")", R"("unk_token":"?!")", "unk_token"},
           {"roberta", config, "true", R"("maybe")", "`add_prefix_space`"},
           {"llama3", config, R"("<bos>")", "7", "bos_token is 7"},
           {"qwen2_vocab", config, R"("321")", R"("x")", "the key must be an id"},
       }) {
    const std::string text = Read(JoinPath(Folder(each.name), each.file));
    const auto result =
        LoadWith(each.name, each.file, absl::StrReplaceAll(text, {{each.from, each.to}}));
    EXPECT_ERROR(result, each.error);
    EXPECT_ERROR(result, each.file);
  }
}

TEST(TokenizerTest, BoundsWhatAPreTokenizerCosts) {
  const auto encode = [](const std::string& steps, const std::string& text) {
    Json file = Json::Load(JoinPath(Folder("tiny"), "tokenizer.json")).value();
    file.Set("pre_tokenizer",
             Json::Parse(R"({"type": "Sequence", "pretokenizers": [)" + steps + "]}").value());
    return LoadWith("tiny", "tokenizer.json", file.Dump()).value().Encode(text);
  };
  const auto split = [](std::string_view regex) {
    return absl::StrCat(R"({"type": "Split", "pattern": {"Regex": ")", regex, R"("}},)");
  };
  std::string doublings;
  for (char mark = 'a'; mark <= 'z'; ++mark) {
    absl::StrAppend(&doublings, R"({"type": "Metaspace", "replacement": ")", std::string(1, mark),
                    R"("},)", split("."));
  }
  EXPECT_ERROR(encode(doublings, "A"), "pre_tokenizer makes the text more than 64 times as long");
  EXPECT_ERROR(encode(split("(a+)+$"), std::string(60, 'a') + "b"), "match limit");
  EXPECT_ERROR(encode(split("(?:(a)|(b))*$"), std::string(4 << 20, 'a')), "heap limit");
}

TEST(TokenizerTest, NamesMissingAndTruncatedFiles) {
  EXPECT_ERROR(Tokenizer::Load(MakeScratchDirectory()), "has no tokenizer");
  EXPECT_ERROR(Tokenizer::Load("no/such/folder"), "no such folder");
  for (const auto& [name, file] : {std::pair{"tiny", "tokenizer.json"},
                                   {"gpt2_vocab", "vocab.json"},
                                   {"t5_model", "spiece.model"}}) {
    EXPECT_ERROR(LoadWith(name, file, Read(JoinPath(Folder(name), file)).substr(0, 500)), file);
  }
}

TEST(TokenizerTest, DamagedFilesGiveAnErrorOrValidText) {
  std::mt19937 random(1);
  int loaded = 0;
  for (const char* name : {"llama2", "llama3", "t5", "bert"}) {
    const std::string whole = Read(JoinPath(Folder(name), "tokenizer.json"));
    for (int round = 0; round < 50; ++round) {
      std::string damaged = whole;
      damaged[random() % std::min<size_t>(whole.size(), 3000)] = whole[random() % whole.size()];
      const auto tokenizer = LoadWith(name, "tokenizer.json", damaged);
      const auto ids = tokenizer.ok() ? tokenizer->Encode("The ﬁ é\t<s> 語") : tokenizer.status();
      if (!ids.ok()) continue;
      ++loaded;
      EXPECT_OK(text::CheckUtf8(tokenizer->Decode(*ids)));
    }
  }
  EXPECT_GT(loaded, 20);
}

std::vector<std::string> Pieces(TextStream stream, const Ids& ids) {
  std::vector<std::string> pieces;
  for (const int32_t id : ids) pieces.push_back(stream.Push(id));
  pieces.push_back(stream.Flush());
  return pieces;
}

TEST(TextStreamTest, HoldsACharacterUntilItIsWhole) {
  const Tokenizer tokenizer = Small("tiny");
  Ids ids = Bare(tokenizer, "a語");
  EXPECT_THAT(Pieces(TextStream(tokenizer), ids), ElementsAre("a", "", "", "語", ""));
  ids.pop_back();
  EXPECT_THAT(Pieces(TextStream(tokenizer), ids), ElementsAre("a", "", "", "\uFFFD"));
}

TEST(TextStreamTest, ContextKeepsTheLeadingSpaceAndIsNotRepeated) {
  for (const char* name : {"llama2", "t5", "bert"}) {
    const Tokenizer tokenizer = Small(name);
    const Ids next = Bare(tokenizer, "wait");
    ASSERT_EQ(tokenizer.Decode(next), "wait");
    TextStream stream(tokenizer, tokenizer.Encode("we\n").value());
    std::string text;
    for (const int32_t id : next) text += stream.Push(id);
    EXPECT_EQ(text + stream.Flush(), " wait") << name;
  }
}

TEST(TextStreamTest, EveryPieceOfRandomIdsIsWholeUtf8) {
  std::mt19937 random(1);
  for (const char* name : {"tiny", "llama2", "t5", "unigram_bytes", "bert"}) {
    const Tokenizer tokenizer = Small(name);
    Ids ids(2000);
    for (int32_t& id : ids) id = static_cast<int32_t>(random() % tokenizer.size());
    std::string text;
    for (const std::string& piece : Pieces(TextStream(tokenizer), ids)) {
      ASSERT_OK(text::CheckUtf8(piece));
      text += piece;
    }
    EXPECT_EQ(text, tokenizer.Decode(ids));
  }
}

}  // namespace
}  // namespace npukit
