// What an encoder-only architecture tells the compiler, and the host that feeds its graph.
#ifndef NPUKIT_MODELS_FAMILIES_ENCODER_ONLY_H_
#define NPUKIT_MODELS_FAMILIES_ENCODER_ONLY_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "models/blocks/network.h"
#include "models/blocks/stack.h"
#include "sdk/compiler/options.h"

namespace npukit {

// Inputs of such graphs, beside those of sdk/runtime/signature.h. They are part of the package
// format. A graph has those that it needs.
namespace signature {

inline constexpr std::string_view kTokenTypes = "token_type_ids";  // [B,T]
inline constexpr std::string_view kPooledIndex = "pooled_index";   // [B]: counts through all rows.
inline constexpr std::string_view kPixels = "pixel_values";        // [B,channels,height,width]
inline constexpr std::string_view kAudio = "input_values";         // [B,samples] or [B,frames,bins]
inline constexpr std::string_view kFrameMask = "frame_mask";       // [B,frames,1]: 0 for padding.

// [B,1,steps of the first convolution]: each step's share in a mean over time.
inline constexpr std::string_view kTimeWeights = "time_weights";

inline constexpr std::string_view kPooled = "pooler_output";

}  // namespace signature

struct TextInput {
  // Which token of a row stands for the whole.
  enum class Pooling : uint8_t { kFirst, kHighestId, kEndToken };

  int64_t max_length() const { return positions - (padding_id.has_value() ? *padding_id + 1 : 0); }

  int64_t vocab_size = 0;
  int64_t positions = 0;

  // 0 if the model has no table of token types.
  int64_t token_types = 0;

  // RoBERTa's: this token stands at the position of its id, and the others count on from there.
  std::optional<int64_t> padding_id;
  bool causal = false;
  Pooling pooling = Pooling::kFirst;
  int64_t end_id = 0;

  // Positive if attention goes by the distance between places, as T5's does. Such a model has no
  // table of positions, and this is the length that it was trained on.
  int64_t relative_length = 0;
};

// Of any size.
struct ImageInput {
  int64_t channels = 0;
};

struct SpectrogramInput {
  int64_t frames = 0;
  int64_t bins = 0;
};

// Convolutions without padding turn samples into frames.
struct WaveformInput {
  struct Step {
    int64_t Apply(int64_t length) const { return length < taps ? 0 : (length - taps) / stride + 1; }

    int64_t taps = 1;
    int64_t stride = 1;
  };

  int64_t Frames(int64_t samples) const {
    for (const Step& step : steps) samples = step.Apply(samples);
    return samples;
  }

  std::vector<Step> steps;

  // The samples under one frame, and from one frame to the next.
  int64_t frame_length = 1;
  int64_t hop_length = 1;
};

using EncoderInput = std::variant<TextInput, ImageInput, SpectrogramInput, WaveformInput>;

struct EncoderOnlySpec {
  EncoderInput input;

  // Without layers for a model that is no transformer.
  LayerStack stack;

  // Builds the graph for resolved options. Its outputs have transformers' names.
  std::function<void(Network& net, const LayerStack& stack, const CompileOptions& options)> build;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_ENCODER_ONLY_H_
