// Rotary position embeddings: their settings and their frequencies.
#ifndef NPUKIT_MODELS_BLOCKS_ROPE_H_
#define NPUKIT_MODELS_BLOCKS_ROPE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "sdk/base/settings.h"

namespace npukit {

struct Rope {
  enum class Kind : uint8_t { kDefault, kLinear, kDynamic, kLlama3, kYarn };

  // One for each pair of rotated elements. Only dynamic RoPE depends on `length`.
  std::vector<float> Frequencies(int64_t length) const;

  // The longest sequence that the settings are made for.
  int64_t Reach() const;

  bool operator==(const Rope& other) const = default;

  Kind kind = Kind::kDefault;

  // The elements of a head that rotate.
  int64_t width = 0;
  double theta = 10000;
  double factor = 1;
  int64_t max_positions = 0;
  int64_t original_positions = 0;

  // Turns over the original context below which a frequency is divided by `factor`, and above
  // which it is kept. Llama 3 and YaRN blend in between, each in its own way.
  double slow_turns = 1;
  double fast_turns = 32;
  bool truncate = true;

  // Multiplies both cosine and sine.
  double scale = 1;
};

struct RopeDefaults {
  int64_t head_dim = 0;
  int64_t max_positions = 0;
  double theta = 10000;

  // Where transformers 5 keeps these layers' settings, if it keeps them by layer type.
  std::string_view layer_type = "full_attention";

  // Where transformers 4 keeps their base, and whether `rope_scaling` applies to them.
  std::string_view theta_key = "rope_theta";
  bool scaled = true;
};

Rope ReadRope(const Settings& config, const RopeDefaults& defaults);

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_ROPE_H_
