#include "models/pipeline/feeds.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <string>

#include "models/inputs/inputs.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

using Feeds = std::vector<Feed>;
using Integers = std::span<const int32_t>;

absl::Status CheckRange(std::string_view name, Integers values, int64_t limit) {
  for (const int32_t value : values) {
    if (value >= 0 && value < limit) continue;
    return InvalidArgument("`", name, "` holds ", value, "; for this model it must hold 0 to ",
                           limit - 1);
  }
  return absl::OkStatus();
}

std::vector<int32_t> Positions(const TextInput& text, Integers ids) {
  std::vector<int32_t> positions;
  auto next = static_cast<int32_t>(text.padding_id.value_or(-1) + 1);
  for (const int32_t id : ids) positions.push_back(id == text.padding_id ? id : next++);
  return positions;
}

int64_t PooledToken(const TextInput& text, Integers ids) {
  if (text.pooling == TextInput::Pooling::kFirst) return 0;
  const auto found = text.pooling == TextInput::Pooling::kHighestId
                         ? std::ranges::max_element(ids)
                         : std::ranges::find(ids, text.end_id);
  return found == ids.end() ? 0 : found - ids.begin();
}

// A span cannot have holes, so the tokens that the mask keeps go first. Each takes its position
// along, which makes the order of no consequence. Where distances count, the tokens stay in place.
Feed FeedTokens(const TextInput& text, int64_t length, const Tokens& tokens, Integers types) {
  const int64_t count = tokens.size();
  const auto is_kept = [&](int64_t t) { return tokens.mask.empty() || tokens.mask[t] == 1; };
  const auto kept = static_cast<int32_t>(count - std::ranges::count(tokens.mask, 0));
  const auto padding = static_cast<int32_t>(tokens.LeftPadding());
  Feed feed;
  std::vector<int32_t> spans(2 * length);
  for (int32_t t = 0, seen = 0; t < count; ++t) {
    if (text.relative_length > 0) {
      feed.places.push_back(t);
      spans[2 * t] = padding;
      spans[2 * t + 1] = padding + kept;
      continue;
    }
    const int32_t place = is_kept(t) ? seen++ : kept + t - seen;
    feed.places.push_back(place);
    spans[2 * place + 1] = text.causal ? seen : kept;
  }
  const auto add = [&](std::string_view name, Integers values) {
    std::vector<int32_t> placed(length);
    for (size_t t = 0; t < values.size(); ++t) placed[feed.places[t]] = values[t];
    feed.inputs.emplace(name, Tensor::FromInts({1, length}, placed));
  };
  add(signature::kIds, tokens.ids);
  add(signature::kTokenTypes, types);
  add(signature::kPositions,
      tokens.positions.empty() ? Positions(text, tokens.ids) : tokens.positions);
  feed.inputs.emplace(signature::kEncoderSpans, Tensor::FromInts({1, length, 2}, spans));
  feed.inputs.emplace(signature::kPooledIndex,
                      Tensor::FromInts({1}, {&feed.places[PooledToken(text, tokens.ids)], 1}));
  return feed;
}

absl::StatusOr<Feeds> FeedText(const TextInput& text, int64_t length, const TensorMap& inputs) {
  NPUKIT_RETURN_IF_ERROR(CheckInputNames(
      inputs, std::to_array<std::string_view>({signature::kIds, "attention_mask",
                                               signature::kTokenTypes, signature::kPositions})));
  NPUKIT_ASSIGN_OR_RETURN(const TokenBatch batch, ReadTokenBatch(inputs, ""));
  if (!batch[0].axis_positions.empty())
    return InvalidArgument(
        "`position_ids` has several axes; for this model it must be [batch,tokens]");
  const int64_t count = batch[0].size();
  NPUKIT_RETURN_IF_ERROR(CheckTextLength(count, text, length));
  NPUKIT_ASSIGN_OR_RETURN(std::vector<int32_t> types,
                          ReadIntegers(inputs, signature::kTokenTypes, {std::ssize(batch), count}));
  types.resize(batch.size() * count);
  // As in transformers, a model that has no table of token types ignores them.
  if (text.token_types > 0)
    NPUKIT_RETURN_IF_ERROR(CheckRange(signature::kTokenTypes, types, text.token_types));
  Feeds feeds;
  for (const Tokens& tokens : batch) {
    NPUKIT_RETURN_IF_ERROR(CheckRange(signature::kIds, tokens.ids, text.vocab_size));
    NPUKIT_RETURN_IF_ERROR(CheckRange(signature::kPositions, tokens.positions, text.positions));
    if (text.relative_length > 0 &&
        (!tokens.positions.empty() ||
         !std::is_sorted(std::ranges::find(tokens.mask, 1), tokens.mask.end(), std::greater<>()))) {
      return InvalidArgument(
          "this model takes no `position_ids`, and each row of its `attention_mask` must be one "
          "run of ones");
    }
    feeds.push_back(
        FeedTokens(text, length, tokens, Integers(types).subspan(feeds.size() * count, count)));
  }
  return feeds;
}

// `value` at the first `count` places, and zeros after them.
Tensor Leading(Shape shape, int64_t count, float value) {
  Tensor tensor = Tensor::Zeros({DType::kF32, std::move(shape)});
  std::ranges::fill(tensor.mutable_values<float>().first(count), value);
  return tensor;
}

// As in transformers, the norm over time takes in every sample that was given, masked or not, and
// the mask counts only by its number of ones.
Feed FeedSamples(const WaveformInput& waveform, int64_t length, const Tensor& samples,
                 int64_t unmasked) {
  const int64_t frames = waveform.Frames(length);
  const int64_t kept = waveform.Frames(unmasked);
  const int64_t steps = waveform.steps[0].Apply(samples.dim(1));
  Feed feed{.places = std::vector<int32_t>(waveform.Frames(samples.dim(1)))};
  std::iota(feed.places.begin(), feed.places.end(), 0);
  std::vector<int32_t> spans(2 * frames);
  for (const int32_t place : feed.places) spans[2 * place + 1] = static_cast<int32_t>(kept);
  feed.inputs.emplace(signature::kAudio, Pad(samples, 1, 0, length - samples.dim(1)));
  feed.inputs.emplace(signature::kEncoderSpans, Tensor::FromInts({1, frames, 2}, spans));
  feed.inputs.emplace(signature::kFrameMask, Leading({1, frames, 1}, kept, 1));
  feed.inputs.emplace(signature::kTimeWeights, Leading({1, 1, waveform.steps[0].Apply(length)},
                                                       steps, 1 / static_cast<float>(steps)));
  return feed;
}

absl::StatusOr<Feeds> FeedWaveform(const WaveformInput& waveform, int64_t length,
                                   const TensorMap& inputs) {
  NPUKIT_RETURN_IF_ERROR(CheckInputNames(
      inputs, std::to_array<std::string_view>({signature::kAudio, "attention_mask"})));
  NPUKIT_ASSIGN_OR_RETURN(const Tensor all, FindInput(inputs, signature::kAudio));
  if (all.rank() != 2 || all.dim(0) == 0 || !IsFloat(all.dtype())) {
    return InvalidArgument("`input_values` is ", ToString(all.type()),
                           "; this model takes floats of shape [batch,samples]");
  }
  const int64_t count = all.dim(1);
  if (count < waveform.frame_length) {
    return InvalidArgument("the audio is too short: it has ", count,
                           " samples, and one frame takes ", waveform.frame_length);
  }
  if (count > length) {
    return absl::OutOfRangeError(absl::StrCat("the audio is too long: it has ", count,
                                              " samples and max_seq_len is ", length,
                                              "; shorten it or raise max_seq_len"));
  }
  NPUKIT_ASSIGN_OR_RETURN(std::vector<int32_t> mask,
                          ReadIntegers(inputs, "attention_mask", all.shape()));
  mask.resize(all.elements(), 1);
  NPUKIT_RETURN_IF_ERROR(CheckRange("attention_mask", mask, 2));
  Feeds feeds;
  for (int64_t row = 0; row < all.dim(0); ++row) {
    const int64_t unmasked = std::ranges::count(Integers(mask).subspan(row * count, count), 1);
    if (unmasked < waveform.frame_length) {
      return InvalidArgument("row ", row, " of `attention_mask` keeps ", unmasked,
                             " samples, and one frame takes ", waveform.frame_length);
    }
    feeds.push_back(FeedSamples(waveform, length, all.Rows(row, 1).As(DType::kF32), unmasked));
  }
  return feeds;
}

// Padding would change the results, so the size is exact.
absl::StatusOr<Feeds> FeedWhole(std::string_view name, Shape shape, const TensorMap& inputs) {
  NPUKIT_RETURN_IF_ERROR(CheckInputNames(inputs, {&name, 1}));
  NPUKIT_ASSIGN_OR_RETURN(const Tensor all, ReadFloatRows(inputs, name, std::move(shape)));
  Feeds feeds(all.dim(0));
  for (int64_t row = 0; row < all.dim(0); ++row)
    feeds[row].inputs.emplace(name, all.Rows(row, 1).As(DType::kF32));
  return feeds;
}

}  // namespace

absl::Status CheckTextLength(int64_t tokens, const TextInput& text, int64_t max_seq_len) {
  if (tokens <= std::min(max_seq_len, text.max_length())) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat(
      "the text is too long: it has ", tokens, " tokens and ",
      tokens > text.max_length()
          ? absl::StrCat("this model takes ", text.max_length(), "; shorten it")
          : absl::StrCat("max_seq_len is ", max_seq_len, "; shorten it or raise max_seq_len")));
}

std::pair<std::string_view, Shape> MainInput(const EncoderInput& input,
                                             const CompileOptions& options) {
  if (const auto* image = std::get_if<ImageInput>(&input)) {
    Shape shape = options.image_size;
    shape.insert(shape.begin(), image->channels);
    return {signature::kPixels, shape};
  }
  if (const auto* spectrogram = std::get_if<SpectrogramInput>(&input))
    return {signature::kAudio, {spectrogram->frames, spectrogram->bins}};
  return {std::holds_alternative<TextInput>(input) ? signature::kIds : signature::kAudio,
          {options.max_seq_len}};
}

absl::StatusOr<Feeds> MakeFeeds(const EncoderInput& input, const CompileOptions& options,
                                const TensorMap& inputs) {
  if (const auto* text = std::get_if<TextInput>(&input))
    return FeedText(*text, options.max_seq_len, inputs);
  if (const auto* waveform = std::get_if<WaveformInput>(&input))
    return FeedWaveform(*waveform, options.max_seq_len, inputs);
  const auto [name, shape] = MainInput(input, options);
  return FeedWhole(name, shape, inputs);
}

}  // namespace npukit
