// Rotary position embeddings: their settings, their frequencies, and their table in a graph.
#ifndef NPUKIT_MODELS_BLOCKS_ROPE_H_
#define NPUKIT_MODELS_BLOCKS_ROPE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "models/blocks/network.h"
#include "sdk/base/settings.h"

namespace npukit {

inline constexpr int64_t kPositionAxes = 3;

struct Rope {
  enum class Kind : uint8_t {
    kDefault,
    kLinear,
    kDynamic,
    kLlama3,
    kYarn,
    kLongRope,
    kProportional
  };

  // One for each pair of rotated elements. `length` is that of the sequence so far.
  std::vector<float> Frequencies(int64_t length) const;

  // The frequencies are the same for all lengths up to this. Only those of dynamic RoPE and
  // LongRoPE ever change.
  int64_t StaticLength() const;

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

  // LongRoPE divides each frequency by its own factor: a short one while the sequence fits the
  // original context, and a long one after.
  std::vector<double> short_factors;
  std::vector<double> long_factors;

  // In proportional RoPE the pairs span the whole head, and only this many of them turn.
  int64_t turning_pairs = 0;

  // Multiplies both cosine and sine.
  double scale = 1;

  // Empty if a position is one number. In multimodal RoPE it has kPositionAxes of them (time,
  // height and width), and this says which one each frequency turns with.
  std::vector<int64_t> axis_of;
};

// How a family reads its settings, and transformers' defaults for those that are absent.
struct RopeDefaults {
  int64_t head_dim = 0;
  int64_t max_positions = 0;
  double theta = 10000;

  // Where transformers 5 keeps these layers' settings, if it keeps them by layer type.
  std::string_view layer_type = "full_attention";

  // Where transformers 4 keeps their base, and whether `rope_scaling` applies to them.
  std::string_view theta_key = "rope_theta";
  bool scaled = true;

  // Whether `partial_rotary_factor` may be below 1. Most families ignore it in transformers.
  bool partial = false;

  // Positive for a family whose only scaling is LongRoPE, which its early configs call "su" or
  // "yarn". It is the default of a top-level `original_max_position_embeddings`.
  int64_t longrope_positions = 0;

  // The default `mrope_section` of a family whose positions have several axes, and whether the
  // axes take turns from one frequency to the next instead of taking a section each.
  std::vector<int64_t> sections;
  bool interleaved = false;

  // The default `partial_rotary_factor`.
  double share = 1;

  // As JSON, the parameters of a config that gives none.
  std::string_view parameters = "{}";
};

Rope ReadRope(const Settings& config, const RopeDefaults& defaults);

struct RopeTableOptions {
  // Starts the names of the weights that hold the frequencies.
  std::string name;
  int64_t rows = 1;

  // Of the sequences that the graph serves.
  int64_t max_length = 0;
};

// The cosines and sines that the `rope` op takes. `positions` gives i32[rows,tokens] for an axis.
ValueId BuildRopeTable(Network& net, const Rope& rope, const RopeTableOptions& options,
                       absl::FunctionRef<ValueId(int64_t axis)> positions);

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_ROPE_H_
