// What an architecture tells the compiler, and how it registers. docs/models.md shows how to add
// one.
#ifndef NPUKIT_MODELS_FAMILIES_ARCHITECTURE_H_
#define NPUKIT_MODELS_FAMILIES_ARCHITECTURE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/blocks/network.h"
#include "models/blocks/stack.h"
#include "models/checkpoint/checkpoint.h"
#include "models/families/encoder_only.h"
#include "sdk/base/settings.h"

namespace npukit {

inline constexpr int64_t kMaxLayers = 1024;

// See models/families/processor.h.
class AudioProcessor;
class ImageProcessor;
class ImageTextProcessor;

// Those from kTextEncoder on are encoder-only: they have one graph, and generate nothing.
enum class ModelKind : uint8_t {
  kDecoderOnly,
  kSeq2Seq,
  kSpeech,
  kImageText,
  kTextEncoder,
  kVision,
  kAudio
};

struct EncoderSpec {
  LayerStack stack;

  // Builds the `encode` graph, whose output is "last_hidden_state" [1, length, decoder's hidden].
  std::function<void(Network& net, const LayerStack& stack, int64_t length)> build;

  // The length of the output unless the options say otherwise, and the range that they may say.
  int64_t length = 0;
  int64_t min_length = 1;
  int64_t max_length = Settings::kMaxSize;

  // For a vision tower that takes images of any size: the lengths to build a graph for, rising, by
  // the option `image_size`, which may be empty. The last is `encode`, and the others `encode_N`.
  std::function<absl::StatusOr<std::vector<int64_t>>(const std::vector<int64_t>& image_size)>
      buckets;
};

struct ModelSpec {
  LayerStack decoder;
  Head head;

  // The context that the model was made for, and whether the config says so or it is a default.
  int64_t max_positions = 0;
  bool max_positions_is_stated = true;

  int64_t prefill_chunk_size = 128;

  // Once a generated sequence outgrows this length, its cache is computed again from its start.
  // 0 if it never is.
  int64_t recompute_length = 0;

  // The longest run of tokens that attend both ways.
  int64_t bidirectional_tokens = 0;

  std::optional<EncoderSpec> encoder;
};

// A head, and how the name of a transformers class that has it ends.
struct HeadClass {
  std::string_view ending;
  DecoderOutput head;
};

struct Architecture {
  bool is_encoder_only() const { return define_encoder_only != nullptr; }

  // The `model_type` of config.json.
  std::string_view model_type;
  ModelKind kind = ModelKind::kDecoderOnly;

  // Reports what is wrong through `config`. It may ask `checkpoint` which names and shapes it has.
  ModelSpec (*define)(const Settings& config, const Checkpoint& checkpoint) = nullptr;

  // In place of `define`, for an encoder-only model, with one of `heads`.
  EncoderOnlySpec (*define_encoder_only)(const Settings& config, const Checkpoint& checkpoint,
                                         DecoderOutput head) = nullptr;
  std::vector<HeadClass> heads;

  // The host's side of a model that takes images or audio; it sets the one that fits its inputs.
  // The first reports what is wrong through `config`. The others read a checkpoint's `folder`.
  std::unique_ptr<ImageTextProcessor> (*make_image_text_processor)(const Settings& config) =
      nullptr;
  absl::StatusOr<std::shared_ptr<ImageProcessor>> (*load_image_processor)(
      const std::string& folder) = nullptr;
  absl::StatusOr<std::shared_ptr<AudioProcessor>> (*load_audio_processor)(
      const std::string& folder) = nullptr;

  // A tiny config.json that uses what is special to the architecture, for seeded models.
  std::string_view example_config;

  // For a class that is another kind of model than the rest of its family: the `model_type` and the
  // entry of `architectures` in its config.json.
  std::string_view saved_type;
  std::string_view saved_class;
};

// Define one at namespace scope.
struct ArchitectureRegistration {
  explicit ArchitectureRegistration(const Architecture& architecture);
};

// Sorted by `model_type`.
const std::vector<Architecture>& Architectures();

// The architecture that a config's `model_type` names.
absl::StatusOr<const Architecture*> FindArchitecture(const Settings& config);

// The head of an encoder-only model: `wanted`, or else that of the config's class.
absl::StatusOr<DecoderOutput> ChooseHead(const Architecture& architecture, const Settings& config,
                                         DecoderOutput wanted);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_ARCHITECTURE_H_
