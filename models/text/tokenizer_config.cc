#include "models/text/tokenizer_config.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::text {
namespace {

// In the order in which transformers gives ids to those that have none.
constexpr std::array<std::string_view, 7> kTokenNames = {
    "bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"};
constexpr size_t kMaxNamedTokens = 1024;
constexpr std::string_view kEndOfText = "<|endoftext|>";

struct FamilyTraits {
  TokenizerClass tokenizer_class;
  std::string_view classes;      // Without "Tokenizer" and "Fast".
  std::string_view model_types;  // For a checkpoint that names no class.
  std::array<std::string_view, kTokenNames.size()> tokens;
};

constexpr std::array<FamilyTraits, 9> kFamilies = {{
    {TokenizerClass::kBert,
     "Bert DistilBert",
     "bert distilbert",
     {"", "", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"}},
    {TokenizerClass::kClip,
     "CLIP",
     "clip clip_text_model",
     {"<|startoftext|>", kEndOfText, kEndOfText, "", kEndOfText}},
    {TokenizerClass::kGemma,
     "Gemma",
     "gemma gemma2 gemma3 gemma3_text",
     {"<bos>", "<eos>", "<unk>", "", "<pad>", "", "<mask>"}},
    {TokenizerClass::kGpt2, "GPT2", "gpt2", {kEndOfText, kEndOfText, kEndOfText}},
    {TokenizerClass::kLlama, "Llama", "", {"<s>", "</s>", "<unk>"}},
    {TokenizerClass::kQwen2,
     "Qwen2",
     "qwen2 qwen3 qwen2_vl qwen2_5_vl qwen3_vl",
     {"", kEndOfText, kEndOfText, "", kEndOfText}},
    {TokenizerClass::kRoberta,
     "Roberta Bart XLMRoberta",
     "roberta bart xlm-roberta",
     {"<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"}},
    {TokenizerClass::kT5, "T5", "t5", {"", "</s>", "<unk>", "", "<pad>"}},
    {TokenizerClass::kWhisper, "Whisper", "whisper", {kEndOfText, kEndOfText, kEndOfText}},
}};

bool ListHas(std::string_view list, std::string_view word) {
  const std::vector<std::string_view> words = absl::StrSplit(list, ' ', absl::SkipEmpty());
  return std::ranges::find(words, word) != words.end();
}

FamilyTraits FindFamily(const Settings& settings, const Json& model) {
  const std::string name = settings.String("tokenizer_class", model["tokenizer_class"].as_string());
  const std::string model_type = name.empty() ? model["model_type"].as_string() : "";
  const std::string_view stem = absl::StripSuffix(absl::StripSuffix(name, "Fast"), "Tokenizer");
  for (const FamilyTraits& traits : kFamilies) {
    if (ListHas(traits.classes, stem) || ListHas(traits.model_types, model_type)) return traits;
  }
  return {.tokenizer_class = TokenizerClass::kGeneric};
}

// A null takes the token away.
absl::Status SetNamed(std::string_view name, const Json& value, std::string_view path,
                      TokenizerConfig& config) {
  auto entry = std::ranges::find_if(config.named, [&](auto& each) { return each.first == name; });
  if (entry == config.named.end()) {
    if (config.named.size() == kMaxNamedTokens) {
      return InvalidArgument(path, " names more than ", kMaxNamedTokens, " special tokens");
    }
    entry = config.named.emplace(entry, name, AddedToken());
  }
  NPUKIT_ASSIGN_OR_RETURN(entry->second,
                          AddedToken::Read(value.is_null() ? Json("") : value,
                                           absl::StrCat(path, ": ", name), {.special = true}));
  entry->second.special = true;
  return absl::OkStatus();
}

absl::Status ReadSpecialTokens(const Json& file, std::string_view path, TokenizerConfig& config) {
  for (size_t i = 0; i < file.size(); ++i) {
    const std::string& key = file.keys()[i];
    const Json& value = file.at(i);
    if (key == "additional_special_tokens" || key == "extra_special_tokens") {
      const std::string source = absl::StrCat(path, ": ", key);
      if (!value.is_null() && !value.is_array() && !value.is_object()) {
        return InvalidArgument(source, " is ", value.Dump(), "; give a list of tokens");
      }
      for (size_t j = 0; j < value.size(); ++j) {
        if (value.is_object()) {
          NPUKIT_RETURN_IF_ERROR(SetNamed(value.keys()[j], value.at(j), path, config));
        } else {
          NPUKIT_ASSIGN_OR_RETURN(config.extra_special.emplace_back(),
                                  AddedToken::Read(value.at(j), source, {.special = true}));
        }
      }
    } else if (std::ranges::find(kTokenNames, key) != kTokenNames.end() ||
               (key.ends_with("_token") && !key.starts_with("add_") &&
                (value.is_string() || value.contains("content")))) {
      NPUKIT_RETURN_IF_ERROR(SetNamed(key, value, path, config));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadAddedTokensDecoder(std::string_view path, TokenizerConfig& config) {
  const Settings decoder = config.settings.Child("added_tokens_decoder");
  for (size_t i = 0; i < decoder.json().size(); ++i) {
    const std::string& key = decoder.json().keys()[i];
    const std::string source = absl::StrCat(path, ": added_tokens_decoder.", key);
    int64_t id = 0;
    if (!absl::SimpleAtoi(key, &id)) return InvalidArgument(source, ": the key must be an id");
    NPUKIT_ASSIGN_OR_RETURN(config.added[id], AddedToken::Read(decoder.json().at(i), source, {}));
  }
  return absl::OkStatus();
}

// Before added_tokens_decoder, transformers kept this in two files of its own.
absl::Status ReadOlderFiles(const std::string& folder, TokenizerConfig& config) {
  const std::string map_path = JoinPath(folder, "special_tokens_map.json");
  NPUKIT_ASSIGN_OR_RETURN(const Settings map, Settings::LoadOptional(map_path));
  NPUKIT_RETURN_IF_ERROR(ReadSpecialTokens(map.json(), map_path, config));
  NPUKIT_ASSIGN_OR_RETURN(const Settings added,
                          Settings::LoadOptional(JoinPath(folder, "added_tokens.json")));
  std::set<std::string_view> specials;
  for (const auto& [name, token] : config.named) specials.insert(token.content);
  for (const AddedToken& token : config.extra_special) specials.insert(token.content);
  for (size_t i = 0; i < added.json().size(); ++i) {
    const std::string& content = added.json().keys()[i];
    const Json& id = added.json().at(i);
    const bool special = specials.contains(content);
    config.added[id.is_int() ? id.as_int() : added.Int(content)] = {
        .content = content, .special = special, .normalized = !special};
    NPUKIT_RETURN_IF_ERROR(added.status());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AddedToken> AddedToken::Read(const Json& value, std::string_view source,
                                            const AddedToken& defaults) {
  if (!value.is_string() && !value.is_object()) {
    return InvalidArgument(source, " is ", value.Dump().substr(0, 80),
                           "; give a string, or an object with `content`");
  }
  const Settings fields(value.is_string() ? Json::Object({{"content", value}}) : value,
                        std::string(source));
  const bool special = fields.Bool("special", defaults.special);
  AddedToken token = {.content = fields.String("content"),
                      .special = special,
                      .normalized = fields.Bool("normalized", !special),
                      .single_word = fields.Bool("single_word", false),
                      .lstrip = fields.Bool("lstrip", false),
                      .rstrip = fields.Bool("rstrip", false)};
  NPUKIT_RETURN_IF_ERROR(fields.status());
  return token;
}

absl::StatusOr<TokenizerConfig> TokenizerConfig::Load(const std::string& folder) {
  if (!IsDirectory(folder)) return absl::NotFoundError(absl::StrCat(folder, ": no such folder"));
  const std::string path = JoinPath(folder, "tokenizer_config.json");
  NPUKIT_ASSIGN_OR_RETURN(const Settings settings, Settings::LoadOptional(path));
  NPUKIT_ASSIGN_OR_RETURN(const Settings model,
                          Settings::LoadOptional(JoinPath(folder, "config.json")));
  const FamilyTraits traits = FindFamily(settings, model.json());
  TokenizerConfig config = {.settings = settings,
                            .tokenizer_class = traits.tokenizer_class,
                            .overrides_added = settings.Has("added_tokens_decoder")};
  config.keeps_pipeline =
      ListHas("deepseek_v3 granite granitemoe llava llava_next mistral mixtral olmo2 phi3 smolvlm",
              model.json()["model_type"].as_string());
  for (size_t i = 0; i < kTokenNames.size(); ++i) {
    config.named.emplace_back(
        kTokenNames[i], AddedToken{.content = std::string(traits.tokens[i]), .special = true});
  }
  NPUKIT_RETURN_IF_ERROR(ReadSpecialTokens(settings.json(), path, config));
  NPUKIT_RETURN_IF_ERROR(config.overrides_added ? ReadAddedTokensDecoder(path, config)
                                                : ReadOlderFiles(folder, config));
  std::erase_if(config.named, [](const auto& each) { return each.second.content.empty(); });
  NPUKIT_RETURN_IF_ERROR(settings.status());
  return config;
}

std::string TokenizerConfig::Named(std::string_view name) const {
  for (const auto& [key, token] : named) {
    if (key == name) return token.content;
  }
  return "";
}

}  // namespace npukit::text
