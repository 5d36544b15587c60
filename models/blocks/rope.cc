#include "models/blocks/rope.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string>

namespace npukit {
namespace {

// In the order of Rope::Kind.
constexpr std::array<std::string_view, 5> kKindNames = {"default", "linear", "dynamic", "llama3",
                                                        "yarn"};
constexpr double kTurn = 2 * std::numbers::pi;

// The share of a frequency that is divided by the factor.
double ScaledShare(const Rope& rope, int64_t index, double frequency) {
  const auto context = static_cast<double>(rope.original_positions);
  if (rope.kind == Rope::Kind::kLlama3) {
    const double turns = context * frequency / kTurn;
    if (turns >= rope.fast_turns) return 0;
    return turns <= rope.slow_turns
               ? 1
               : (rope.fast_turns - turns) / (rope.fast_turns - rope.slow_turns);
  }
  if (rope.kind != Rope::Kind::kYarn) return rope.kind == Rope::Kind::kLinear ? 1 : 0;
  const auto width = static_cast<double>(rope.width);
  const auto index_of = [&](double turns) {
    return width * std::log(context / (turns * kTurn)) / (2 * std::log(rope.theta));
  };
  double low = index_of(rope.fast_turns);
  double high = index_of(rope.slow_turns);
  low = std::max(rope.truncate ? std::floor(low) : low, 0.0);
  high = std::min(rope.truncate ? std::ceil(high) : high, width - 1);
  return std::clamp((static_cast<double>(index) - low) / (high == low ? 0.001 : high - low), 0.0,
                    1.0);
}

void ReadYarn(const Settings& parameters, Rope& rope) {
  const auto or_default = [&](std::string_view key, double fallback) {
    const double value = parameters.Float(key, 0);
    return value == 0 ? fallback : value;
  };
  rope.fast_turns = or_default("beta_fast", 32);
  rope.slow_turns = or_default("beta_slow", 1);
  rope.truncate = parameters.Bool("truncate", true);
  const auto gain = [&](double weight) {
    return rope.factor <= 1 ? 1 : 0.1 * weight * std::log(rope.factor) + 1;
  };
  const double above = parameters.Float("mscale", 0);
  const double below = parameters.Float("mscale_all_dim", 0);
  rope.scale = parameters.Float("attention_factor",
                                above != 0 && below != 0 ? gain(above) / gain(below) : gain(1));
}

}  // namespace

std::vector<float> Rope::Frequencies(int64_t length) const {
  double base = theta;
  if (kind == Kind::kDynamic && length > max_positions) {
    const double stretch =
        factor * static_cast<double>(length) / static_cast<double>(max_positions) - (factor - 1);
    base *= std::pow(stretch, static_cast<double>(width) / static_cast<double>(width - 2));
  }
  std::vector<float> frequencies(width / 2);
  for (int64_t i = 0; i < width / 2; ++i) {
    // Models are trained on frequencies rounded at these steps, and far positions magnify the last
    // bit.
    const float exponent = static_cast<float>(2 * i) / static_cast<float>(width);
    const double frequency = 1 / static_cast<float>(std::pow(base, double{exponent}));
    const double share = ScaledShare(*this, i, frequency);
    frequencies[i] = static_cast<float>(frequency * (1 - share) + frequency / factor * share);
  }
  return frequencies;
}

int64_t Rope::Reach() const {
  if (kind == Kind::kDynamic) return Settings::kMaxSize;
  const auto context =
      static_cast<double>(kind == Kind::kLinear ? max_positions : original_positions);
  return std::max(max_positions,
                  static_cast<int64_t>(std::min<double>(context * factor, Settings::kMaxSize)));
}

Rope ReadRope(const Settings& config, const RopeDefaults& defaults) {
  Settings current = config.Child("rope_parameters");
  if (current.Has("full_attention") || current.Has("sliding_attention") || !defaults.scaled) {
    current = current.Child(defaults.layer_type);
  }
  const bool legacy = defaults.scaled && config.Child("rope_scaling").json().size() > 0;
  const Settings parameters = legacy ? config.Child("rope_scaling") : current;

  Rope rope{.max_positions = defaults.max_positions};
  rope.theta = parameters.Float(
      "rope_theta", current.Float("rope_theta", config.Float(defaults.theta_key, defaults.theta)));
  if (rope.theta <= 1)
    (parameters.Has("rope_theta") ? parameters : config)
        .Reject(defaults.theta_key, "it must be above 1");
  const double share =
      parameters.Float("partial_rotary_factor", config.Float("partial_rotary_factor", 1));
  rope.width =
      static_cast<int64_t>(static_cast<double>(defaults.head_dim) * std::clamp(share, 0.0, 1.0));
  if (share > 1 || rope.width == 0 || rope.width % 2 != 0) {
    config.Reject(share == 1 ? "head_dim" : "partial_rotary_factor",
                  "an even number of each head's elements must rotate");
  }

  const std::string_view key = parameters.Has("rope_type") ? "rope_type" : "type";
  const auto* const kind = std::ranges::find(kKindNames, parameters.String(key, "default"));
  if (kind == kKindNames.end()) {
    parameters.Reject(key, "only default, linear, dynamic, llama3 and yarn are implemented");
    return rope;
  }
  parameters.Require("mrope_section", Json());
  rope.kind = static_cast<Rope::Kind>(kind - kKindNames.begin());
  if (rope.kind == Rope::Kind::kDefault) return rope;

  rope.original_positions =
      config.Size("original_max_position_embeddings",
                  parameters.Size("original_max_position_embeddings", defaults.max_positions));
  const double implied =
      static_cast<double>(rope.max_positions) / static_cast<double>(rope.original_positions);
  rope.factor = parameters.Float(
      "factor", rope.kind == Rope::Kind::kYarn ? std::optional(implied) : std::nullopt);
  if (rope.factor <= 0) parameters.Reject("factor", "it must be positive");
  if (rope.kind == Rope::Kind::kYarn) ReadYarn(parameters, rope);
  if (rope.kind == Rope::Kind::kLlama3) {
    rope.slow_turns = parameters.Float("low_freq_factor");
    rope.fast_turns = parameters.Float("high_freq_factor");
  }
  return rope;
}

}  // namespace npukit
