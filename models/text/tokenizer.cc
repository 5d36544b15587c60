#include "models/text/tokenizer.h"

#include <utility>

#include "models/text/added_tokens.h"
#include "models/text/blueprint.h"
#include "models/text/decoder.h"
#include "models/text/post_processor.h"
#include "models/text/pre_tokenizer.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr size_t kMaxTextBytes = size_t{16} << 20;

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

struct Tokenizer::Impl {
  text::AddedTokens added;
  text::PreTokenizer pre_tokenizer;
  std::unique_ptr<const text::SubwordModel> model;
  text::PostProcessor post_processor;
  text::Decoder decoder;  // At the start of a stream. Each stream runs a copy.
};

Tokenizer::Tokenizer(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

absl::StatusOr<Tokenizer> Tokenizer::Load(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const auto config, text::TokenizerConfig::Load(folder));
  NPUKIT_ASSIGN_OR_RETURN(text::Blueprint plan, text::ReadBlueprint(folder, config));
  const auto impl = std::make_shared<Impl>();
  impl->model = std::move(plan.model);
  NPUKIT_ASSIGN_OR_RETURN(text::Normalizer normalizer,
                          text::Normalizer::Read(plan.normalizer, plan.path + ": normalizer"));
  NPUKIT_ASSIGN_OR_RETURN(
      impl->added, text::AddedTokens::Create(
                       plan.added, impl->model->vocabulary(), std::move(normalizer),
                       {.match_special = !config.settings.Bool("split_special_tokens", false)}));
  NPUKIT_ASSIGN_OR_RETURN(
      impl->pre_tokenizer,
      text::PreTokenizer::Read(plan.pre_tokenizer, plan.path + ": pre_tokenizer"));
  NPUKIT_ASSIGN_OR_RETURN(
      impl->post_processor,
      text::PostProcessor::Read(plan.post_processor, plan.path + ": post_processor"));
  NPUKIT_ASSIGN_OR_RETURN(impl->decoder,
                          text::Decoder::Read(plan.decoder, plan.path + ": decoder"));
  // BPE keeps the spaces of its input, so transformers 5 does not clean up after it.
  if (config.settings.Bool("clean_up_tokenization_spaces", false) && !plan.is_bpe) {
    impl->decoder.AddSpaceCleanUp();
  }
  NPUKIT_RETURN_IF_ERROR(config.settings.status());
  Tokenizer tokenizer(impl);
  NPUKIT_RETURN_IF_ERROR(AppendIds(tokenizer, plan.before, plan.path, impl->post_processor.before));
  NPUKIT_RETURN_IF_ERROR(AppendIds(tokenizer, plan.after, plan.path, impl->post_processor.after));
  return tokenizer;
}

absl::StatusOr<std::vector<int32_t>> Tokenizer::Encode(std::string_view text,
                                                       EncodeOptions options) const {
  if (text.size() > kMaxTextBytes) {
    return InvalidArgument("the text has ", text.size(), " bytes; the limit is ", kMaxTextBytes);
  }
  NPUKIT_RETURN_IF_ERROR(text::CheckUtf8(text));
  NPUKIT_ASSIGN_OR_RETURN(auto segments, impl_->added.Split(text));
  const auto& [before, after] = impl_->post_processor;
  std::vector<int32_t> ids;
  if (options.add_special_tokens) ids = before;
  for (auto& segment : segments) {
    if (segment.id) {
      ids.push_back(*segment.id);
      continue;
    }
    NPUKIT_ASSIGN_OR_RETURN(
        const std::vector<text::Word> words,
        impl_->pre_tokenizer.Split(
            {.text = std::move(segment.text), .starts_input = &segment == segments.data()}));
    for (const text::Word& word : words) {
      NPUKIT_RETURN_IF_ERROR(impl_->model->Encode(word.text, ids));
    }
  }
  if (options.add_special_tokens) ids.insert(ids.end(), after.begin(), after.end());
  return ids;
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
