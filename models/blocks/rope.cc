#include "models/blocks/rope.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

// In the order of Rope::Kind.
constexpr std::array<std::string_view, 7> kKindNames = {
    "default", "linear", "dynamic", "llama3", "yarn", "longrope", "proportional"};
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
  if (rope.kind != Rope::Kind::kYarn)
    return rope.kind == Rope::Kind::kLinear || rope.kind == Rope::Kind::kProportional ? 1 : 0;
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

void ReadLongRope(const Settings& parameters, Rope& rope) {
  const auto read_factors = [&](std::string_view key) {
    std::vector<double> factors = parameters.Floats(key);
    if (std::ssize(factors) != rope.width / 2 ||
        !std::ranges::all_of(factors, [](double factor) { return factor > 0; })) {
      parameters.Reject(key, absl::StrCat("it must hold ", rope.width / 2,
                                          " positive numbers, one for each pair that rotates"));
    }
    return factors;
  };
  rope.short_factors = read_factors("short_factor");
  rope.long_factors = read_factors("long_factor");
  const double growth = std::log(rope.factor) / std::log(rope.original_positions);
  rope.scale = parameters.Float("attention_factor", rope.factor <= 1 ? 1 : std::sqrt(1 + growth));
}

void ReadAxes(const Settings& parameters, const RopeDefaults& defaults, Rope& rope) {
  constexpr std::string_view kKey = "mrope_section";
  if (defaults.sections.empty()) return parameters.Require(kKey, Json());
  parameters.Require("mrope_interleaved", defaults.interleaved);
  const std::vector<int64_t> sections = parameters.Ints(kKey, defaults.sections);
  const int64_t pairs = rope.width / 2;
  constexpr int64_t kMaxPairs = 1 << 16;
  const auto is_size = [](int64_t size) { return size >= 0 && size <= kMaxPairs; };
  if (std::ssize(sections) != kPositionAxes || !std::ranges::all_of(sections, is_size) ||
      (!defaults.interleaved && std::reduce(sections.begin(), sections.end()) != pairs)) {
    return parameters.Reject(
        kKey, absl::StrCat("it must hold ", kPositionAxes, " sizes that add up to ", pairs,
                           ", the pairs of a head that rotate"));
  }
  for (int64_t pair = 0; pair < pairs; ++pair) {
    // Once an interleaved axis has had its share, its turns go to the first axis.
    const int64_t turn = pair % kPositionAxes;
    rope.axis_of.push_back(defaults.interleaved
                               ? (pair / kPositionAxes < sections[turn] ? turn : 0)
                               : (pair >= sections[0]) + (pair >= sections[0] + sections[1]));
  }
}

Rope::Kind ReadKind(const Settings& parameters, const RopeDefaults& defaults) {
  const std::string_view key = parameters.Has("rope_type") ? "rope_type" : "type";
  const std::string name = parameters.String(key, "default");
  if (name == "mrope" && !defaults.sections.empty()) return Rope::Kind::kDefault;
  if (defaults.longrope_positions > 0 && name != "default") {
    if (name != "longrope" && name != "su" && name != "yarn")
      parameters.Reject(key, "this model has only default and longrope");
    return Rope::Kind::kLongRope;
  }
  const auto* const kind = std::ranges::find(kKindNames, name);
  if (kind != kKindNames.end()) return static_cast<Rope::Kind>(kind - kKindNames.begin());
  parameters.Reject(
      key,
      "only default, linear, dynamic, llama3, yarn, longrope and proportional are implemented");
  return Rope::Kind::kDefault;
}

// f32[rows or 1, pairs]: the frequencies for the length that each row has reached.
ValueId BuildFrequencies(Network& net, const Rope& rope, const RopeTableOptions& options) {
  // Row i of the table has the frequencies of the length `first + i`.
  const auto table = [&](int64_t first, int64_t count) {
    const TensorType type{DType::kF32, {count, rope.width / 2}};
    return net.Pin(net.Computed(
        options.name, {type, [=] {
                         Tensor rows = Tensor::Uninitialized(type);
                         for (int64_t row = 0; row < count; ++row) {
                           std::ranges::copy(rope.Frequencies(first + row),
                                             rows.Row(row).mutable_values<float>().begin());
                         }
                         return rows;
                       }}));
  };
  const auto lengths = [&] { return net.Indices(signature::kRopeLengths, {options.rows}); };
  const int64_t boundary = rope.StaticLength();
  if (options.max_length <= boundary) return table(0, 1);
  if (rope.kind == Rope::Kind::kDynamic)
    return net.Add(Op::kGather, {table(0, options.max_length + 1), lengths()});
  // LongRoPE has just two rows, and a second table says which of them each length takes.
  const TensorType type{DType::kI32, {options.max_length + 1}};
  const ValueId is_long =
      net.Computed(options.name + ".is_long",
                   {type, [=] {
                      Tensor flags = Tensor::Zeros(type);
                      std::ranges::fill(flags.mutable_values<int32_t>().subspan(boundary + 1), 1);
                      return flags;
                    }});
  return net.Add(Op::kGather, {table(boundary, 2), net.Add(Op::kGather, {is_long, lengths()})});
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
    auto period = static_cast<float>(std::pow(base, double{exponent}));
    if (kind == Kind::kLongRope)
      period *= static_cast<float>((length > original_positions ? long_factors : short_factors)[i]);
    const double frequency = 1 / period;
    const double share = ScaledShare(*this, i, frequency);
    frequencies[i] = static_cast<float>(frequency * (1 - share) + frequency / factor * share);
  }
  if (kind == Kind::kProportional)
    std::fill(frequencies.begin() + turning_pairs, frequencies.end(), 0);
  return frequencies;
}

int64_t Rope::StaticLength() const {
  if (kind == Kind::kDynamic) return max_positions;
  return kind == Kind::kLongRope ? original_positions : Settings::kMaxSize;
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
  if (current.json().size() == 0 && defaults.parameters != "{}")
    current = Settings(*Json::Parse(defaults.parameters), "the defaults");
  const bool legacy = defaults.scaled && config.Child("rope_scaling").json().size() > 0;
  const Settings parameters = legacy ? config.Child("rope_scaling") : current;

  Rope rope{.max_positions = defaults.max_positions};
  rope.theta = parameters.Float(
      "rope_theta", current.Float("rope_theta", config.Float(defaults.theta_key, defaults.theta)));
  if (rope.theta <= 1)
    (parameters.Has("rope_theta") ? parameters : config)
        .Reject(defaults.theta_key, "it must be above 1");
  const double share = parameters.Float("partial_rotary_factor",
                                        config.Float("partial_rotary_factor", defaults.share));
  rope.kind = ReadKind(parameters, defaults);
  const bool proportional = rope.kind == Rope::Kind::kProportional;
  if (share != 1 && !defaults.partial)
    (parameters.Has("partial_rotary_factor") ? parameters : config)
        .Require("partial_rotary_factor", 1);
  rope.width =
      static_cast<int64_t>(static_cast<double>(defaults.head_dim) * std::clamp(share, 0.0, 1.0));
  if (proportional) rope.turning_pairs = std::exchange(rope.width, defaults.head_dim) / 2;
  if (share > 1 || rope.width == 0 || rope.width % 2 != 0) {
    config.Reject(share == 1 ? "head_dim" : "partial_rotary_factor",
                  "an even number of each head's elements must rotate");
  }

  ReadAxes(parameters, defaults, rope);
  if (rope.kind == Rope::Kind::kDefault) return rope;

  // A value at the top of the config wins, and so does a default that the family has for it there.
  constexpr std::string_view kOriginal = "original_max_position_embeddings";
  rope.original_positions =
      config.Size(kOriginal, defaults.longrope_positions > 0
                                 ? defaults.longrope_positions
                                 : parameters.Size(kOriginal, defaults.max_positions));
  const double implied =
      static_cast<double>(rope.max_positions) / static_cast<double>(rope.original_positions);
  const bool may_be_implied = rope.kind == Rope::Kind::kYarn || rope.kind == Rope::Kind::kLongRope;
  rope.factor = parameters.Float("factor", may_be_implied ? std::optional(implied)
                                           : proportional ? std::optional(1.0)
                                                          : std::nullopt);
  if (rope.factor <= 0) parameters.Reject("factor", "it must be positive");
  if (rope.kind == Rope::Kind::kYarn) ReadYarn(parameters, rope);
  if (rope.kind == Rope::Kind::kLongRope) {
    if (rope.original_positions < 2) config.Reject(kOriginal, "it must be at least 2");
    ReadLongRope(parameters, rope);
  }
  if (rope.kind == Rope::Kind::kLlama3) {
    rope.slow_turns = parameters.Float("low_freq_factor");
    rope.fast_turns = parameters.Float("high_freq_factor");
  }
  return rope;
}

ValueId BuildRopeTable(Network& net, const Rope& rope, const RopeTableOptions& options,
                       absl::FunctionRef<ValueId(int64_t axis)> positions) {
  const ValueId frequencies = BuildFrequencies(net, rope, options);
  const auto table_of = [&](int64_t axis) {
    return net.Pin(
        net.Add(Op::kRopeTable, {positions(axis), frequencies}, {{"scale", rope.scale}}));
  };
  if (rope.axis_of.empty()) return table_of(0);
  // Each axis gets a whole table, of which a mask keeps its own frequencies. The entries are finite
  // and the masks are ones and zeros, so the sum rounds nothing.
  ValueId sum = kNoValue;
  for (int64_t axis = 0; axis < kPositionAxes; ++axis) {
    std::vector<float> owned;
    owned.reserve(rope.axis_of.size());
    for (const int64_t owner : rope.axis_of) owned.push_back(owner == axis ? 1 : 0);
    const ValueId mask = net.Computed(absl::StrCat(options.name, ".axis.", axis),
                                      Weight::Of(Tensor::FromFloats({std::ssize(owned)}, owned)));
    const ValueId part = net.Pin(net.Add(Op::kMul, {table_of(axis), mask}));
    sum = axis == 0 ? part : net.Pin(net.Sum(sum, part));
  }
  return sum;
}

}  // namespace npukit
