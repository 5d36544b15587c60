// What a family does on the host to turn images and audio into the inputs of its graphs. Each
// family implements one of these in its own folder, and registers it with its Architecture.
#ifndef NPUKIT_MODELS_FAMILIES_PROCESSOR_H_
#define NPUKIT_MODELS_FAMILIES_PROCESSOR_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "models/image/image.h"
#include "models/text/tokenizer.h"
#include "sdk/base/settings.h"
#include "sdk/runtime/tokens.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// For a model that takes one square image.
class ImageProcessor {
 public:
  virtual ~ImageProcessor() = default;

  virtual int64_t image_size() const = 0;
  virtual void set_image_size(int64_t side) = 0;

  // f32[3, image_size, image_size].
  virtual absl::StatusOr<Tensor> Process(const Image& image) const = 0;
};

// For a model that takes one sound. transformers calls this a feature extractor.
class AudioProcessor {
 public:
  virtual ~AudioProcessor() = default;

  virtual int64_t sample_rate() const = 0;

  // The model's main input without its batch axis, from mono samples at that rate.
  virtual absl::StatusOr<Tensor> Process(std::span<const float> samples) const = 0;
};

// Makes `Processor::Load` into a loader that an Architecture can register.
template <typename Interface, typename Processor>
absl::StatusOr<std::shared_ptr<Interface>> LoadProcessor(const std::string& folder) {
  absl::StatusOr<Processor> processor = Processor::Load(folder);
  if (!processor.ok()) return processor.status();
  return std::make_shared<Processor>(*std::move(processor));
}

// For an image-text model: the work before its vision tower, and between that and the decoder.
class ImageTextProcessor {
 public:
  // Encoder::Run of the vision tower, which gives f32[batch,tokens,width].
  using VisionEncoder = absl::FunctionRef<absl::StatusOr<Tensor>(const TensorMap& inputs)>;

  struct ProcessOptions {
    // The checkpoint's folder, which holds the processor's settings.
    std::string folder;
    bool pan_and_scan = false;
  };

  struct Processed {
    // "pixel_values" and whatever goes with it.
    TensorMap inputs;

    // For each image, the text that takes the place of its placeholder.
    std::vector<std::string> texts;
  };

  struct BlankOptions {
    int64_t count = 1;

    // The main input of the tower's largest graph.
    TensorType tower_input;

    // The compile option of this name, and the checkpoint's folder. Either may be empty.
    std::vector<int64_t> image_size;
    std::string folder;
  };

  // The inputs of some black images, and the tokens that each takes.
  struct Blank {
    TensorMap inputs;
    int64_t tokens = 0;
  };

  virtual ~ImageTextProcessor() = default;

  // The inputs that the model takes besides those of text.
  virtual std::vector<std::string_view> input_names() const {
    return {"pixel_values", "image_sizes", "token_type_ids"};
  }

  // The input that is 1 for each image token. Empty if the model needs none.
  virtual std::string_view token_types_name() const { return {}; }

  // The id that stands for one row of an image's features.
  virtual int32_t image_token() const = 0;

  // The id that would stand for a video's, which no prompt may hold. -1 if there is none.
  virtual int32_t video_token() const { return -1; }

  // The id that users write once for each image.
  virtual int32_t placeholder() const { return image_token(); }

  // Whether the tokens of an image attend both ways, as "token_type_ids" then says.
  virtual bool bidirectional() const { return false; }

  virtual bool can_pan_and_scan() const { return false; }

  // `tokenizer` must have the placeholder.
  virtual absl::StatusOr<Processed> Process(std::span<const Image> images,
                                            const Tokenizer& tokenizer,
                                            const ProcessOptions& options) const = 0;

  // For each image or tile of those inputs, its features as f32[tokens,width].
  virtual absl::StatusOr<std::vector<Tensor>> Features(const TensorMap& inputs,
                                                       VisionEncoder tower) const = 0;

  // Completes the rows that were read from `inputs`, once the features are in them. A model whose
  // positions depend on its images sets them here.
  virtual absl::Status Complete(const TensorMap& inputs, std::span<Tokens> rows) const {
    return absl::OkStatus();
  }

  virtual absl::StatusOr<Blank> MakeBlank(const BlankOptions& options) const = 0;
};

// The processor that the architecture of `config` registers. Null for a model that takes no images
// beside its text, and for a config that names no supported architecture.
absl::StatusOr<std::unique_ptr<ImageTextProcessor>> MakeImageTextProcessor(const Json& config);

// The longest input of a vision tower that takes images of any size.
inline constexpr int64_t kMaxPatches = 1 << 16;

// The compile option `image_size`, which must be a side, or a height and a width.
absl::StatusOr<ImageSize> ParseImageSize(const std::vector<int64_t>& image_size);

// The token types of `ids`: 1 for each image token.
Tensor MarkImageTokens(const Tensor& ids, int32_t image_token);

// A special token's id, which transformers reads as `NAME_id` and writes as `NAME_index`.
int32_t ReadTokenId(const Settings& config, const std::string& name, int64_t fallback);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_PROCESSOR_H_
