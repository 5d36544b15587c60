#include "sdk/device/numerics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

constexpr double kLargestFunctionError = 0x1p-5;

constexpr std::string_view kFunctions[] = {"exp",       "log",        "sqrt",    "sin",
                                           "cos",       "tanh",       "sigmoid", "gelu",
                                           "gelu_tanh", "quick_gelu", "silu"};

struct IntegerKey {
  std::string_view key;
  int Numerics::* field;
  int least;
  int most;
};

constexpr IntegerKey kIntegerKeys[] = {
    {"f32_bits", &Numerics::f32_bits, 10, 23},
    {"f16_bits", &Numerics::f16_bits, 7, 10},
    {"operand_bits", &Numerics::operand_bits, 4, 23},
    {"block_size", &Numerics::block_size, 1, 64},
    {"accumulator_bits", &Numerics::accumulator_bits, 7, 23},
    {"accumulate_every", &Numerics::accumulate_every, 1, 1024},
};

// A key with two values, of which the first is the default.
struct Switch {
  std::string_view key;
  std::string_view usual;
  std::string_view other;
  void (*set)(Numerics& numerics);
};

constexpr Switch kSwitches[] = {
    {"subnormals", "keep", "flush", [](Numerics& n) { n.flushes_subnormals = true; }},
    {"rounding", "nearest", "toward_zero", [](Numerics& n) { n.rounding = Rounding::kTowardZero; }},
    {"accumulator_rounding", "toward_zero", "nearest",
     [](Numerics& n) { n.accumulator_rounding = Rounding::kNearest; }},
    {"nan", "ieee", "none", [](Numerics& n) { n.products_have_nan = false; }},
};

// What every declared range must hold, so that some arguments are left to judge.
std::pair<double, double> NarrowestRange(std::string_view function) {
  return function == "log" || function == "sqrt" ? std::pair(0.25, 4.0) : std::pair(-3.0, 3.0);
}

absl::Status SetFunction(std::string_view function, std::string_view part, const std::string& value,
                         FunctionAccuracy& accuracy) {
  if (part == "error") {
    if (absl::SimpleAtod(value, &accuracy.error) && accuracy.error > 0 &&
        accuracy.error <= kLargestFunctionError) {
      return absl::OkStatus();
    }
    return InvalidArgument("it must be above 0, and at most ", kLargestFunctionError);
  }
  const std::pair<std::string, std::string> ends = absl::StrSplit(value, absl::MaxSplits(':', 1));
  const auto [low, high] = NarrowestRange(function);
  if (absl::SimpleAtod(ends.first, &accuracy.lowest) &&
      absl::SimpleAtod(ends.second, &accuracy.highest) && accuracy.lowest <= low &&
      accuracy.highest >= high) {
    return absl::OkStatus();
  }
  return InvalidArgument("it must be LOW:HIGH, and hold at least ", low, ":", high);
}

absl::Status Set(const std::string& key, const std::string& value, Numerics& numerics) {
  std::vector<std::string_view> known;
  for (const auto& [name, field, least, most] : kIntegerKeys) {
    known.push_back(name);
    if (key != name) continue;
    int& number = numerics.*field;
    if (absl::SimpleAtoi(value, &number) && number >= least && number <= most)
      return absl::OkStatus();
    return InvalidArgument("it must be from ", least, " to ", most);
  }
  for (const auto& [name, usual, other, set] : kSwitches) {
    known.push_back(name);
    if (key != name) continue;
    if (value == other) set(numerics);
    if (value == usual || value == other) return absl::OkStatus();
    return InvalidArgument("it must be ", usual, " or ", other);
  }
  for (const std::string_view function : kFunctions) {
    for (const char* part : {"error", "range"}) {
      if (key != absl::StrCat(function, "_", part)) continue;
      return SetFunction(function, part, value, numerics.functions[std::string(function)]);
    }
  }
  return InvalidArgument("there is no such key; there are ", absl::StrJoin(known, ", "),
                         ", and NAME_error and NAME_range for ", absl::StrJoin(kFunctions, ", "));
}

}  // namespace

double RoundToBits(double value, int bits, Rounding rounding) {
  if (!std::isfinite(value)) return value;
  const int dropped = 52 - bits;
  auto word = std::bit_cast<uint64_t>(value);
  if (rounding == Rounding::kNearest)
    word += (uint64_t{1} << (dropped - 1)) - 1 + (word >> dropped & 1);
  return std::bit_cast<double>(word >> dropped << dropped);
}

int FractionBits(DType dtype) { return dtype == DType::kBF16 ? 7 : dtype == DType::kF16 ? 10 : 23; }

absl::StatusOr<Numerics> Numerics::Parse(std::string_view text) {
  Numerics numerics;
  std::set<std::string> seen;
  for (const std::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(word, absl::MaxSplits('=', 1));
    NPUKIT_RETURN_IF_ERROR(WithContext(seen.insert(parts.first).second
                                           ? Set(parts.first, parts.second, numerics)
                                           : InvalidArgument("the key is given twice"),
                                       absl::StrCat("the numerics have \"", word, "\"")));
  }
  return numerics;
}

std::string Numerics::Coarsest() {
  Numerics numerics{.f32_bits = 10,
                    .f16_bits = 7,
                    .flushes_subnormals = true,
                    .rounding = Rounding::kTowardZero,
                    .operand_bits = 4,
                    .block_size = 64,
                    .accumulator_bits = 7,
                    .products_have_nan = false};
  for (const std::string_view function : kFunctions) {
    const auto [low, high] = NarrowestRange(function);
    numerics.functions[std::string(function)] = {kLargestFunctionError, low, high};
  }
  return numerics.ToText();
}

std::span<const std::string_view> Numerics::FunctionNames() { return kFunctions; }

std::string Numerics::ToText() const {
  std::vector<std::string> words;
  for (const IntegerKey& entry : kIntegerKeys) {
    if (this->*entry.field != Numerics().*entry.field)
      words.push_back(absl::StrCat(entry.key, "=", this->*entry.field));
  }
  for (const Switch& entry : kSwitches) {
    Numerics switched = *this;
    entry.set(switched);
    if (switched == *this) words.push_back(absl::StrCat(entry.key, "=", entry.other));
  }
  for (const auto& [name, accuracy] : functions) {
    if (accuracy.error > 0)
      words.push_back(absl::StrFormat("%s_error=%.17g", name, accuracy.error));
    if (std::isfinite(accuracy.lowest) || std::isfinite(accuracy.highest)) {
      words.push_back(
          absl::StrFormat("%s_range=%.17g:%.17g", name, accuracy.lowest, accuracy.highest));
    }
  }
  return absl::StrJoin(words, " ");
}

std::string_view Numerics::Grade(DType precision) const {
  Numerics exact;
  exact.accumulate_every = accumulate_every;
  exact.accumulator_rounding = accumulator_rounding;
  if (*this == exact) return "exact";
  const int bits = FractionBits(precision);
  const bool functions_hold = std::ranges::all_of(
      functions, [&](const auto& entry) { return entry.second.error <= std::ldexp(1, -bits - 1); });
  // An accumulator rounds once for each term, so it needs bits to spare.
  const bool holds = functions_hold && StorageBits(precision) == bits && operand_bits >= bits &&
                     block_size == 1 && rounding == Rounding::kNearest &&
                     accumulator_bits >= std::min(23, bits + 12);
  return holds ? "reduced" : "coarse";
}

int Numerics::StorageBits(DType dtype) const {
  return dtype == DType::kF32 ? f32_bits : dtype == DType::kF16 ? f16_bits : FractionBits(dtype);
}

bool Numerics::StoresExactly(DType dtype) const {
  return StorageBits(dtype) == FractionBits(dtype) && rounding == Rounding::kNearest &&
         !flushes_subnormals;
}

float Numerics::Stored(double value, DType dtype) const {
  if (!std::isfinite(value)) return value;
  const int bits = StorageBits(dtype);
  const int lowest = dtype == DType::kF16 ? -14 : -126;
  if (std::abs(value) < std::ldexp(1, lowest)) {
    if (flushes_subnormals) return std::copysign(0.0, value);
    const double steps = std::ldexp(value, bits - lowest);
    return std::ldexp(rounding == Rounding::kNearest ? std::nearbyint(steps) : std::trunc(steps),
                      lowest - bits);
  }
  const double rounded = RoundToBits(value, bits, rounding);
  const double largest = std::ldexp(2 - std::ldexp(1, -bits), 1 - lowest);
  if (std::abs(rounded) <= largest) return rounded;
  return std::copysign(rounding == Rounding::kNearest ? INFINITY : largest, value);
}

FunctionAccuracy Numerics::Function(std::string_view name) const {
  const auto found = functions.find(name);
  return found == functions.end() ? FunctionAccuracy() : found->second;
}

}  // namespace npukit
