#include "models/text/tokenizer_spec.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "models/text/sentence_piece.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::text {
namespace {

constexpr std::string_view kSpaceMark = "▁";
constexpr std::string_view kQwen2Words =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|)"
    R"(\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kClipWords =
    R"(<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+)";
constexpr int64_t kMaxExtraIds = 100000;

Json Step(std::string_view type,
          std::initializer_list<std::pair<std::string_view, Json>> fields = {}) {
  Json step = Json::Object(fields);
  step.Set("type", type);
  return step;
}

Json Sequence(std::string_view list_key, std::vector<Json> steps) {
  return Step("Sequence", {{list_key, Json::Array(std::move(steps))}});
}

// Sets `key` in every pre-tokenizer or normalizer step of the given type.
Json WithField(Json stage, std::string_view type, std::string_view key, const Json& value) {
  if (stage["type"].as_string() == type) stage.Set(key, value);
  for (const std::string_view list_key : {"pretokenizers", "normalizers"}) {
    if (!stage[list_key].is_array()) continue;
    Json steps = Json::Array();
    for (const Json& step : stage[list_key].items()) {
      steps.Append(WithField(step, type, key, value));
    }
    stage.Set(list_key, std::move(steps));
  }
  return stage;
}

absl::Status SetModel(const Settings& model, TokenizerSpec& spec) {
  // The oldest files give no type.
  std::string_view implied = model.json()["vocab"].is_array() ? "Unigram" : "WordPiece";
  if (model.Has("merges")) implied = "BPE";
  const std::string type = model.String("type", implied);
  spec.is_bpe = type == "BPE";
  SubwordModelOr result;
  if (spec.is_bpe) {
    result = ReadBpe(model);
    spec.word_suffix = model.String("end_of_word_suffix", "");
  } else if (type == "Unigram") {
    result = ReadUnigram(model);
  } else if (type == "WordPiece") {
    result = ReadWordPiece(model);
    spec.subword_prefix = model.String("continuing_subword_prefix", "##");
  } else {
    model.Reject("type", "the supported ones are BPE, Unigram and WordPiece");
  }
  NPUKIT_RETURN_IF_ERROR(model.status());
  NPUKIT_ASSIGN_OR_RETURN(spec.model, WithContext(std::move(result), spec.path));
  return absl::OkStatus();
}

// Spaces become "▁" and the text stays one word, as for Llama 2 and Gemma.
void UseSpaceMarks(const Settings& settings, const bool prefix_by_default, TokenizerSpec& spec) {
  const bool prefix = settings.Bool("add_prefix_space", prefix_by_default);
  std::string_view scheme = settings.Bool("legacy", false) ? "always" : "first";
  if (!prefix) scheme = "never";
  spec.pre_tokenizer = Step(
      "Metaspace", {{"replacement", kSpaceMark}, {"prepend_scheme", scheme}, {"split", false}});
  spec.decoder = Sequence(
      "decoders",
      {Step("Replace", {{"pattern", Json::Object({{"String", kSpaceMark}})}, {"content", " "}}),
       Step("ByteFallback"), Step("Fuse"),
       Step("Strip", {{"content", " "}, {"start", prefix ? 1 : 0}})});
}

// Without a tokenizer.json, the tokenizer's class decides which special tokens go around a text.
void SetTemplateTokens(const TokenizerConfig& config, TokenizerSpec& spec) {
  const Settings& settings = config.settings;
  if (config.tokenizer_class == TokenizerClass::kBert ||
      config.tokenizer_class == TokenizerClass::kRoberta) {
    spec.before = {config.Named("cls_token")};
    spec.after = {config.Named("sep_token")};
    return;
  }
  if (config.tokenizer_class == TokenizerClass::kClip) {
    spec.before = {config.Named("bos_token")};
    spec.after = {config.Named("eos_token")};
    return;
  }
  if (config.tokenizer_class == TokenizerClass::kWhisper) {
    spec.before = {"<|startoftranscript|>", "<|notimestamps|>"};
  } else if (settings.Bool("add_bos_token", false)) {
    spec.before = {config.Named("bos_token")};
  }
  if (config.tokenizer_class == TokenizerClass::kWhisper ||
      config.tokenizer_class == TokenizerClass::kT5 || settings.Bool("add_eos_token", false)) {
    spec.after = {config.Named("eos_token")};
  }
  std::erase(spec.before, "");
  std::erase(spec.after, "");
}

// The first step of this type, or null.
Json FindNormalizer(const Json& stage, std::string_view type) {
  if (stage["type"].as_string() == type) return stage;
  for (const Json& step : stage["normalizers"].items()) {
    if (step["type"].as_string() == type) return step;
  }
  return {};
}

// transformers builds the pipeline from the tokenizer's class, and takes only the vocabulary from
// tokenizer.json. For models that were trained with SentencePiece, the class follows that library
// and the file is an early approximation of it. For byte-level models it is the file that they were
// trained with, although some of them name the Llama class too.
void FollowSentencePiece(const TokenizerConfig& config, const Settings& model,
                         TokenizerSpec& spec) {
  const bool is_t5 = config.tokenizer_class == TokenizerClass::kT5;
  if (config.tokenizer_class == TokenizerClass::kLlama && model.Bool("byte_fallback", false)) {
    spec.normalizer = Json();
    UseSpaceMarks(config.settings, /*prefix_by_default=*/true, spec);
  } else if (model.json()["vocab"].is_array() &&
             (is_t5 || config.tokenizer_class == TokenizerClass::kRoberta)) {
    const bool prefix = is_t5 || config.settings.Bool("add_prefix_space", true);
    spec.normalizer = FindNormalizer(spec.normalizer, "Precompiled");
    spec.decoder = Step("Metaspace", {{"replacement", kSpaceMark},
                                      {"prepend_scheme", prefix ? "always" : "never"}});
    spec.pre_tokenizer = Sequence("pretokenizers", {Step("WhitespaceSplit"), spec.decoder});
  }
}

absl::Status ReadTokenizerJson(const TokenizerConfig& config, std::map<int64_t, AddedToken>& added,
                               TokenizerSpec& spec) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings file, Settings::Load(spec.path));
  if (!file.Has("model")) return InvalidArgument(spec.path, ": `model` is missing");
  const Settings model = file.Child("model");
  NPUKIT_RETURN_IF_ERROR(SetModel(model, spec));
  spec.normalizer = file.json()["normalizer"];
  spec.pre_tokenizer = file.json()["pre_tokenizer"];
  spec.post_processor = file.json()["post_processor"];
  spec.decoder = file.json()["decoder"];
  const Json& tokens = file.json()["added_tokens"];
  if (!tokens.is_null() && !tokens.is_array()) file.Reject("added_tokens", "give a list");
  const std::string source = absl::StrCat(spec.path, ": added_tokens");
  for (const Json& entry : tokens.items()) {
    NPUKIT_ASSIGN_OR_RETURN(AddedToken token, AddedToken::Read(entry, source, {}));
    if (!entry["id"].is_int()) return InvalidArgument(source, ": `", token.content, "` has no id");
    const int64_t id = entry["id"].as_int();
    if (!config.overrides_added || !added.contains(id)) added[id] = std::move(token);
  }
  if (!config.keeps_pipeline) FollowSentencePiece(config, model, spec);
  return file.status();
}

absl::StatusOr<std::vector<std::string>> ReadLines(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxJsonBytes));
  std::vector<std::string> lines;
  for (const std::string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    lines.emplace_back(absl::StripSuffix(line, "\r"));
  }
  return lines;
}

absl::Status ReadVocabAndMerges(const std::string& folder, const TokenizerConfig& config,
                                TokenizerSpec& spec) {
  NPUKIT_ASSIGN_OR_RETURN(Json vocab, Json::Load(spec.path));
  NPUKIT_ASSIGN_OR_RETURN(auto merges, ReadLines(JoinPath(folder, "merges.txt")));
  std::erase_if(merges, [](auto& line) { return line.empty() || line.starts_with("#version"); });
  Json model = Step("BPE");
  model.Set("vocab", std::move(vocab));
  model.Set("merges", Json::ArrayOf(merges));
  spec.path += " with merges.txt";
  spec.decoder = Step("ByteLevel");
  spec.pre_tokenizer = Step("ByteLevel", {{"add_prefix_space", false}});
  if (config.tokenizer_class == TokenizerClass::kQwen2) {
    spec.normalizer = Step("NFC");
    spec.pre_tokenizer.Set("use_regex", false);
    spec.pre_tokenizer = Sequence(
        "pretokenizers",
        {Step("Split", {{"pattern", Json::Object({{"Regex", kQwen2Words}})}}), spec.pre_tokenizer});
  }
  if (config.tokenizer_class == TokenizerClass::kClip) {
    model.Set("end_of_word_suffix", "</w>");
    model.Set("unk_token", config.Named("unk_token"));
    const Json spaces =
        Step("Replace", {{"pattern", Json::Object({{"Regex", R"(\s+)"}})}, {"content", " "}});
    spec.normalizer = Sequence("normalizers", {Step("NFC"), spaces, Step("Lowercase")});
    const Json words = Step("Split", {{"pattern", Json::Object({{"Regex", kClipWords}})},
                                      {"behavior", "Removed"},
                                      {"invert", true}});
    spec.pre_tokenizer = Sequence("pretokenizers", {words, spec.pre_tokenizer});
  }
  return SetModel(Settings(std::move(model), spec.path), spec);
}

absl::Status ReadVocabTxt(const TokenizerConfig& config, TokenizerSpec& spec) {
  NPUKIT_ASSIGN_OR_RETURN(const auto lines, ReadLines(spec.path));
  Vocabulary vocabulary;
  for (const std::string& line : lines) {
    NPUKIT_RETURN_IF_ERROR(WithContext(vocabulary.Add(line, vocabulary.size()), spec.path));
  }
  const Settings model(Json::Object({{"unk_token", config.Named("unk_token")}}), spec.path);
  spec.model = MakeWordPiece(std::move(vocabulary), model);
  spec.subword_prefix = "##";
  spec.normalizer = Step("BertNormalizer");
  spec.pre_tokenizer = Step("BertPreTokenizer");
  spec.decoder = Step("WordPiece");
  return model.status();
}

absl::Status ReadSentencePiece(const TokenizerConfig& config, TokenizerSpec& spec) {
  NPUKIT_ASSIGN_OR_RETURN(SentencePieceFile file, SentencePieceFile::Load(spec.path));
  spec.model = std::move(file.model);
  spec.added = std::move(file.symbols);
  spec.is_bpe = file.is_bpe;
  spec.normalizer =
      Step("Precompiled", {{"precompiled_charsmap", absl::Base64Escape(file.charsmap)}});
  if (file.collapses_whitespace) {
    const Json metaspace = Step("Metaspace", {{"replacement", kSpaceMark}});
    spec.pre_tokenizer = Sequence("pretokenizers", {Step("WhitespaceSplit"), metaspace});
    spec.decoder = Sequence("decoders", {Step("ByteFallback"), metaspace});
    if (!file.adds_prefix_space) {
      return Unsupported(spec.path, ": remove_extra_whitespaces without add_dummy_prefix is ",
                         "not supported; put the checkpoint's tokenizer.json beside it");
    }
  } else {
    UseSpaceMarks(config.settings, file.adds_prefix_space, spec);
  }
  if (config.tokenizer_class != TokenizerClass::kT5) return absl::OkStatus();
  // T5's sentinel tokens get the ids after the model's own pieces, the highest-numbered one first.
  const int64_t sentinels = config.settings.Int("extra_ids", 100);
  if (sentinels > kMaxExtraIds) {
    config.settings.Reject("extra_ids", absl::StrCat("the limit is ", kMaxExtraIds));
    return config.settings.status();
  }
  for (int64_t i = sentinels; i > 0; --i) {
    spec.added.push_back({.content = absl::StrCat("<extra_id_", i - 1, ">"), .special = true});
  }
  return absl::OkStatus();
}

// Applies those settings of tokenizer_config.json with which transformers overrides the steps.
void ApplySettings(const TokenizerConfig& config, TokenizerSpec& spec) {
  const Settings& settings = config.settings;
  const auto apply = [&](std::string_view setting, Json& stage, std::string_view type,
                         std::string_view key) {
    if (settings.Has(setting)) stage = WithField(stage, type, key, settings.Bool(setting));
  };
  if (config.tokenizer_class == TokenizerClass::kBert) {
    apply("do_lower_case", spec.normalizer, "BertNormalizer", "lowercase");
    apply("strip_accents", spec.normalizer, "BertNormalizer", "strip_accents");
    apply("tokenize_chinese_chars", spec.normalizer, "BertNormalizer", "handle_chinese_chars");
  } else if (config.tokenizer_class != TokenizerClass::kGeneric &&
             config.tokenizer_class != TokenizerClass::kLlama &&
             config.tokenizer_class != TokenizerClass::kClip) {
    apply("add_prefix_space", spec.pre_tokenizer, "ByteLevel", "add_prefix_space");
  }
}

// A special token that is already an added token keeps its flags.
void AddSpecialTokens(const TokenizerConfig& config, TokenizerSpec& spec) {
  absl::flat_hash_set<std::string> present;
  absl::flat_hash_set<std::string> named;
  for (const auto& [name, token] : config.named) named.insert(token.content);
  for (AddedToken& token : spec.added) {
    present.insert(token.content);
    if (config.tokenizer_class != TokenizerClass::kGeneric && named.contains(token.content))
      token.special = true;
  }
  const auto add = [&](const AddedToken& token) {
    if (present.insert(token.content).second) spec.added.push_back(token);
  };
  for (const auto& [name, token] : config.named) add(token);
  std::ranges::for_each(config.extra_special, add);
}

}  // namespace

absl::StatusOr<TokenizerSpec> ReadTokenizerSpec(const std::string& folder,
                                                const TokenizerConfig& config) {
  TokenizerSpec spec;
  const auto has = [&](std::string_view name) {
    spec.path = JoinPath(folder, name);
    return IsFile(spec.path);
  };
  std::map<int64_t, AddedToken> added = config.added;
  if (has("tokenizer.json")) {
    NPUKIT_RETURN_IF_ERROR(ReadTokenizerJson(config, added, spec));
  } else {
    if (has("merges.txt") && has("vocab.json")) {
      NPUKIT_RETURN_IF_ERROR(ReadVocabAndMerges(folder, config, spec));
    } else if (has("tokenizer.model") || has("spiece.model")) {
      NPUKIT_RETURN_IF_ERROR(ReadSentencePiece(config, spec));
    } else if (config.tokenizer_class == TokenizerClass::kBert && has("vocab.txt")) {
      NPUKIT_RETURN_IF_ERROR(ReadVocabTxt(config, spec));
    } else {
      return absl::NotFoundError(absl::StrCat(
          folder, " has no tokenizer: it needs tokenizer.json, vocab.json with merges.txt, ",
          "tokenizer.model, spiece.model or BERT's vocab.txt"));
    }
    SetTemplateTokens(config, spec);
  }
  for (auto& [id, token] : added) spec.added.push_back(std::move(token));
  AddSpecialTokens(config, spec);
  ApplySettings(config, spec);
  NPUKIT_RETURN_IF_ERROR(config.settings.status());
  return spec;
}

}  // namespace npukit::text
