#include "models/compile/encoder_only_options.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "models/compile/module_options.h"
#include "models/families/processor.h"
#include "models/image/pixel_settings.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr int64_t kMaxTokens = 1 << 16;

// At 16 kHz, these are 30 seconds and nearly 9 minutes.
constexpr int64_t kDefaultSamples = 480'000;
constexpr int64_t kMaxSamples = 1 << 23;

constexpr int64_t kDefaultImageSide = 224;

absl::Status RefuseUnused(const CompileOptions& options, const EncoderOnlySpec& spec) {
  std::vector<std::string_view> used = {"precision", "batch_size", "output", "device_map"};
  if (std::holds_alternative<ImageInput>(spec.input)) {
    used.emplace_back("image_size");
  } else if (!std::holds_alternative<SpectrogramInput>(spec.input)) {
    used.emplace_back("max_seq_len");
  }
  if (!spec.stack.layers.empty()) {
    used.insert(used.end(), {"quantization", "quantization_group_size", "quantization_method",
                             "tensor_parallel_size", "num_hidden_layers"});
  } else if (options.decoder.device_map.size() > 1) {
    return InvalidArgument("`device_map` is ", ToString(options.decoder.device_map),
                           "; this model runs on one chip");
  }
  const Json given = options.ToJson();
  const Json idle = CompileOptions{.decoder = {.tensor_parallel_size = 1}}.ToJson();
  for (const std::string& key : given.keys()) {
    if (given[key] == idle[key] || std::ranges::count(used, key) > 0) continue;
    return InvalidArgument("`", key, "` is ", given[key].Dump(),
                           ", but it does not apply to this model, whose options are ",
                           absl::StrJoin(used, ", "));
  }
  return absl::OkStatus();
}

absl::Status ResolveImageSize(std::vector<int64_t>& size, const Sizing& sizing,
                              const Architecture& architecture, const std::string& folder) {
  if (size.empty() && sizing.image_height > 0) size = {sizing.image_height, sizing.image_width};
  if (size.empty()) {
    // An error in the processor's settings waits until an image needs them.
    const auto processor = architecture.load_image_processor(folder);
    size = {processor.ok() && !folder.empty() ? (*processor)->image_size() : kDefaultImageSide};
  }
  if (size.size() > 2 || std::ranges::min(size) < 1 || std::ranges::max(size) > kMaxProcessedSide) {
    return InvalidArgument("`image_size` is ", ToString(size),
                           "; it must be a side, or a height and a width, from 1 to ",
                           kMaxProcessedSide);
  }
  size = {size.front(), size.back()};
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CompileOptions> ResolveEncoderOnlyOptions(CompileOptions options,
                                                         const Sizing& sizing,
                                                         const Architecture& architecture,
                                                         const std::string& folder,
                                                         EncoderOnlySpec& spec) {
  NPUKIT_RETURN_IF_ERROR(RefuseUnused(options, spec));
  NPUKIT_RETURN_IF_ERROR(ResolveModule(options.decoder, spec.stack));
  NPUKIT_RETURN_IF_ERROR(ResolveOption("batch_size", options.batch_size,
                                       std::clamp<int64_t>(sizing.batch_size, 1, kMaxBatchSize), 1,
                                       kMaxBatchSize));
  const auto resolve_length = [&](int64_t wanted, int64_t usual, int64_t least, int64_t most) {
    return ResolveOption("max_seq_len", options.max_seq_len,
                         std::clamp(wanted > 0 ? wanted : usual, least, most), least, most);
  };
  if (const auto* text = std::get_if<TextInput>(&spec.input)) {
    const int64_t most = std::min(text->max_length(), kMaxTokens);
    NPUKIT_RETURN_IF_ERROR(resolve_length(
        sizing.enc_seq_len, text->relative_length > 0 ? text->relative_length : most, 1, most));
  } else if (const auto* waveform = std::get_if<WaveformInput>(&spec.input)) {
    NPUKIT_RETURN_IF_ERROR(
        resolve_length(sizing.samples, kDefaultSamples, waveform->frame_length, kMaxSamples));
  } else if (std::holds_alternative<ImageInput>(spec.input)) {
    NPUKIT_RETURN_IF_ERROR(ResolveImageSize(options.image_size, sizing, architecture, folder));
  }
  return options;
}

}  // namespace npukit
