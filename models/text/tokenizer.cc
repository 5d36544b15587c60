#include "models/text/tokenizer.h"

#include <functional>
#include <map>
#include <utility>

#include "absl/strings/strip.h"
#include "models/text/added_tokens.h"
#include "models/text/decoder.h"
#include "models/text/offsets.h"
#include "models/text/post_processor.h"
#include "models/text/pre_tokenizer.h"
#include "models/text/tokenizer_spec.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr size_t kMaxTextBytes = size_t{16} << 20;
constexpr size_t kLongWordBytes = size_t{1} << 20;

absl::Status AppendIds(const Tokenizer& tokenizer, const std::vector<std::string>& tokens,
                       std::string_view path, std::vector<int32_t>& ids) {
  for (const std::string& token : tokens) {
    const std::optional<int32_t> id = tokenizer.TokenId(token);
    if (!id) return InvalidArgument(path, " lacks `", token, "`, which its tokenizer class needs");
    ids.push_back(*id);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<int32_t> Column(std::span<const PlacedToken> tokens, int32_t PlacedToken::* field) {
  std::vector<int32_t> values;
  values.reserve(tokens.size());
  for (const PlacedToken& token : tokens) values.push_back(token.*field);
  return values;
}

struct Tokenizer::Impl {
  // Gets a word and its ids. `is_added` says that the word is an added token.
  using OnWord = std::function<void(const text::AlignedText& word, std::span<const int32_t> ids,
                                    bool is_added)>;

  absl::Status ForEachWord(std::string_view input, text::AlignedText (*wrap)(std::string_view),
                           const OnWord& on_word, std::optional<int64_t> max_tokens = {}) const {
    if (input.size() > kMaxTextBytes)
      return InvalidArgument("the text has ", input.size(), " bytes; the limit is ", kMaxTextBytes);
    NPUKIT_RETURN_IF_ERROR(text::CheckUtf8(input));
    int64_t count = 0;
    const auto check_room = [&](int64_t more) {
      if (!max_tokens || count + more <= *max_tokens) return absl::OkStatus();
      return absl::OutOfRangeError(absl::StrCat("the text is too long: it has more than the ",
                                                *max_tokens, " tokens that the model takes"));
    };
    const auto pass_on = [&](const text::AlignedText& word, std::span<const int32_t> ids,
                             bool is_added) {
      count += std::ssize(ids);
      on_word(word, ids, is_added);
      return check_room(0);
    };
    std::vector<int32_t> ids;
    const auto encode = [&](const text::Word& word) {
      // Cutting a word takes many times its size in memory, and one word may be the whole text.
      if (max_tokens && word.text().size() > kLongWordBytes)
        NPUKIT_RETURN_IF_ERROR(check_room(FewestTokens(word.text())));
      ids.clear();
      NPUKIT_RETURN_IF_ERROR(model->Encode(word.text(), ids));
      return pass_on(word.aligned, ids, /*is_added=*/false);
    };
    bool is_first = true;
    return added.Split(wrap(input), [&](text::AddedTokens::Segment segment) {
      const bool starts_input = std::exchange(is_first, false);
      if (segment.id) return pass_on(segment.text, {&*segment.id, 1}, /*is_added=*/true);
      return pre_tokenizer.Split({.aligned = std::move(segment.text), .starts_input = starts_input},
                                 encode);
    });
  }

  // How many of the vocabulary's longest tokens it would take to spell `word`.
  int64_t FewestTokens(std::string_view word) const {
    size_t longest = 1;
    for (int32_t id = 0; id < model->vocabulary().size(); ++id)
      longest =
          std::max(longest, text::CountCharacters(model->vocabulary().Token(id).value_or("")));
    return static_cast<int64_t>(text::CountCharacters(word) / longest);
  }

  std::vector<text::Offsets> Locate(std::string_view word, std::span<const int32_t> ids) const {
    std::vector<std::string_view> spellings;
    for (const int32_t id : ids) {
      std::string_view spelling = model->vocabulary().Token(id).value_or("");
      if (!spellings.empty()) absl::ConsumePrefix(&spelling, subword_prefix);
      if (spellings.size() + 1 == ids.size()) absl::ConsumeSuffix(&spelling, word_suffix);
      spellings.push_back(spelling);
    }
    return text::LocateTokens(word, spellings);
  }

  std::string subword_prefix;
  std::string word_suffix;
  std::map<std::string, std::string, std::less<>> roles;
  text::AddedTokens added;
  text::PreTokenizer pre_tokenizer;
  std::unique_ptr<const text::SubwordModel> model;
  text::PostProcessor post_processor;
  text::Decoder decoder;  // In its initial state. Each stream runs its own copy.
};

Tokenizer::Tokenizer(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

absl::StatusOr<Tokenizer> Tokenizer::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const auto config, text::TokenizerConfig::Load(folder));
  NPUKIT_ASSIGN_OR_RETURN(text::TokenizerSpec spec, text::ReadTokenizerSpec(folder, config));
  const auto impl = std::make_shared<Impl>();
  impl->model = std::move(spec.model);
  impl->subword_prefix = spec.subword_prefix;
  impl->word_suffix = spec.word_suffix;
  for (const auto& [role, token] : config.named) impl->roles[role] = token.content;
  NPUKIT_ASSIGN_OR_RETURN(text::Normalizer normalizer,
                          text::Normalizer::Read(spec.normalizer, spec.path + ": normalizer"));
  NPUKIT_ASSIGN_OR_RETURN(
      impl->added, text::AddedTokens::Create(
                       spec.added, impl->model->vocabulary(), std::move(normalizer),
                       {.match_special = !config.settings.Bool("split_special_tokens", false)}));
  NPUKIT_ASSIGN_OR_RETURN(
      impl->pre_tokenizer,
      text::PreTokenizer::Read(spec.pre_tokenizer, spec.path + ": pre_tokenizer"));
  NPUKIT_ASSIGN_OR_RETURN(
      impl->post_processor,
      text::PostProcessor::Read(spec.post_processor, spec.path + ": post_processor"));
  NPUKIT_ASSIGN_OR_RETURN(impl->decoder,
                          text::Decoder::Read(spec.decoder, spec.path + ": decoder"));
  if (config.tokenizer_class == text::TokenizerClass::kClip && !spec.word_suffix.empty())
    impl->decoder.AddWordEnds(spec.word_suffix);
  // BPE keeps the spaces of its input, so transformers 5 does not clean up after it.
  if (config.settings.Bool("clean_up_tokenization_spaces", false) && !spec.is_bpe) {
    impl->decoder.AddSpaceCleanUp();
  }
  NPUKIT_RETURN_IF_ERROR(config.settings.status());
  Tokenizer tokenizer(impl);
  NPUKIT_RETURN_IF_ERROR(AppendIds(tokenizer, spec.before, spec.path, impl->post_processor.before));
  NPUKIT_RETURN_IF_ERROR(AppendIds(tokenizer, spec.after, spec.path, impl->post_processor.after));
  if (!spec.before.empty() || !spec.after.empty()) {
    impl->post_processor.pair.clear();
    if (config.tokenizer_class == text::TokenizerClass::kBert) impl->post_processor.PairAsBert();
    if (config.tokenizer_class == text::TokenizerClass::kRoberta ||
        config.tokenizer_class == text::TokenizerClass::kClip)
      impl->post_processor.PairAsRoberta();
  }
  return tokenizer;
}

absl::StatusOr<std::vector<int32_t>> Tokenizer::Encode(std::string_view text,
                                                       EncodeOptions options) const {
  const text::PostProcessor& frame = impl_->post_processor;
  std::vector<int32_t> ids;
  if (options.add_special_tokens) ids = frame.before;
  NPUKIT_RETURN_IF_ERROR(impl_->ForEachWord(
      text, text::AlignedText::Unaligned,
      [&](const auto&, std::span<const int32_t> more, bool) {
        ids.insert(ids.end(), more.begin(), more.end());
      },
      options.max_tokens));
  if (options.add_special_tokens) ids.insert(ids.end(), frame.after.begin(), frame.after.end());
  return ids;
}

absl::StatusOr<std::vector<PlacedToken>> Tokenizer::Place(std::string_view text) const {
  std::vector<PlacedToken> tokens;
  int32_t words = 0;
  const auto place = [&](const text::AlignedText& word, std::span<const int32_t> ids,
                         bool is_added) {
    const std::vector<text::Offsets> offsets =
        is_added ? std::vector<text::Offsets>{{0, word.text().size()}}
                 : impl_->Locate(word.text(), ids);
    for (size_t i = 0; i < ids.size(); ++i) {
      const auto [from, to] = word.Origin(offsets[i].begin, offsets[i].end);
      const std::string_view source =
          text::StripTrailingWhitespace(text::StripLeadingWhitespace(text.substr(from, to - from)));
      const size_t begin = source.data() - text.data();
      tokens.push_back(
          {.id = ids[i], .text = 0, .word = words, .begin = begin, .end = begin + source.size()});
    }
    ++words;
  };
  NPUKIT_RETURN_IF_ERROR(impl_->ForEachWord(text, text::AlignedText::Aligned, place));
  return tokens;
}

std::vector<PlacedToken> Tokenizer::Frame(std::span<const PlacedToken> text) const {
  std::vector<PlacedToken> tokens;
  for (const int32_t id : impl_->post_processor.before) tokens.push_back({.id = id});
  tokens.insert(tokens.end(), text.begin(), text.end());
  for (const int32_t id : impl_->post_processor.after) tokens.push_back({.id = id});
  return tokens;
}

absl::StatusOr<std::vector<PlacedToken>> Tokenizer::Frame(
    std::span<const PlacedToken> first, std::span<const PlacedToken> second) const {
  if (impl_->post_processor.pair.empty())
    return InvalidArgument("the tokenizer has no valid `pair` template, so it takes only one text");
  std::vector<PlacedToken> tokens;
  for (const auto [id, type] : impl_->post_processor.pair) {
    if (id >= 0) {
      tokens.push_back({.id = id, .type = type});
      continue;
    }
    const bool is_first = id == text::PostProcessor::Piece::kFirstText;
    for (PlacedToken token : is_first ? first : second) {
      token.type = type;
      token.text = is_first ? 0 : 1;
      tokens.push_back(token);
    }
  }
  return tokens;
}

std::string Tokenizer::Decode(std::span<const int32_t> ids, DecodeOptions options) const {
  TextStream stream(*this, options);
  std::string text;
  for (const int32_t id : ids) text += stream.Push(id);
  text += stream.Flush();
  return text;
}

std::optional<int32_t> Tokenizer::TokenId(std::string_view token) const {
  if (const std::optional<int32_t> id = impl_->added.Id(token)) return id;
  return impl_->model->vocabulary().Id(token);
}

std::optional<std::string> Tokenizer::Token(int32_t id) const {
  if (const text::AddedToken* const added = impl_->added.Find(id)) return added->content;
  return std::optional<std::string>(impl_->model->vocabulary().Token(id));
}

std::optional<int32_t> Tokenizer::SpecialId(std::string_view role) const {
  const auto found = impl_->roles.find(role);
  return found == impl_->roles.end() ? std::nullopt : TokenId(found->second);
}

int32_t Tokenizer::size() const { return impl_->added.size(); }

struct TextStream::State {
  Tokenizer tokenizer;
  DecodeOptions options;
  text::Decoder decoder = tokenizer.impl_->decoder;
};

TextStream::TextStream(Tokenizer tokenizer, DecodeOptions options)
    : state_(std::make_unique<State>(std::move(tokenizer), options)) {}

TextStream::TextStream(Tokenizer tokenizer, std::span<const int32_t> context, DecodeOptions options)
    : TextStream(std::move(tokenizer), options) {
  for (const int32_t id : context) Push(id);
  Flush();
}

TextStream::TextStream(TextStream&& other) noexcept = default;
TextStream& TextStream::operator=(TextStream&& other) noexcept = default;
TextStream::~TextStream() = default;

std::string TextStream::Push(int32_t id) {
  const text::AddedToken* const added = state_->tokenizer.impl_->added.Find(id);
  if (added != nullptr && added->special && state_->options.skip_special_tokens) return "";
  const std::optional<std::string> token = state_->tokenizer.Token(id);
  return token ? state_->decoder.Push(*token) : "";
}

std::string TextStream::Flush() { return state_->decoder.Flush(); }

}  // namespace npukit
