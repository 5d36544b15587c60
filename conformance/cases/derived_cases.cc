#include "conformance/cases/derived_cases.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "conformance/cases/op_case.h"
#include "conformance/cases/plan.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

constexpr int kDrawsForEachDimension = 3;

// A drawn point is shrunk in this many steps to fit a device's limits.
constexpr int64_t kShrinkingSteps = 64;

// Rows of levels, made greedily: each starts from a pair that is still missing, and then takes for
// each other factor the level that adds most.
std::vector<std::vector<int>> CoveringArray(const std::vector<int>& levels) {
  const int count = std::ssize(levels);
  std::set<std::array<int, 4>> missing;
  for (int a = 0; a < count; ++a) {
    for (int b = a + 1; b < count; ++b) {
      for (int i = 0; i < levels[a] * levels[b]; ++i)
        missing.insert({a, i / levels[b], b, i % levels[b]});
    }
  }
  const auto pair = [](int a, int x, int b, int y) {
    return a < b ? std::array{a, x, b, y} : std::array{b, y, a, x};
  };
  std::vector<std::vector<int>> rows;
  while (!missing.empty()) {
    std::vector<int> row(count, -1);
    const auto [a, x, b, y] = *missing.begin();
    row[a] = x;
    row[b] = y;
    for (int factor = 0; factor < count; ++factor) {
      std::pair<int, int> best = {-1, row[factor]};
      for (int level = 0; row[factor] < 0 && level < levels[factor]; ++level) {
        int gain = 0;
        for (int other = 0; other < count; ++other)
          gain += missing.contains(pair(factor, level, other, row[other]));
        if (gain > best.first) best = {gain, level};
      }
      row[factor] = best.second;
    }
    std::erase_if(missing,
                  [&](const auto& met) { return row[met[0]] == met[1] && row[met[2]] == met[3]; });
    rows.push_back(std::move(row));
  }
  return rows;
}

// Sizes that are multiples of a tile take a device's fast paths, and their neighbours its tails.
int64_t DrawSize(const Dimension& dimension, int bits, Random& random) {
  const int64_t most = std::min(dimension.reach, int64_t{1} << bits);
  int64_t size = most - random.Below(most / 2 + 1);
  const int64_t tile = std::min<int64_t>(64, std::bit_floor<uint64_t>(size));
  const int kind = random.Below(4);
  if (kind > 0) size = size / tile * tile + (kind == 1 ? random.Below(3) - 1 : 0);
  return std::max(dimension.step, size / dimension.step * dimension.step);
}

// The dimensions share out the bits of a budget of work, unevenly.
Point DrawPoint(const OpSpace& space, uint64_t seed) {
  Random random(~seed);
  Point point{.whole = random.Below(2) == 0, .seed = seed};
  for (const Factor& factor : space.factors)
    point.levels[factor.name] = factor.levels[random.Below(std::ssize(factor.levels))];
  std::vector<int> bits(space.dimensions.size());
  std::vector<size_t> tickets;
  int costly = 0;
  for (size_t i = 0; i < bits.size(); ++i) {
    costly += space.dimensions[i].cost > 0;
    if (space.dimensions[i].cost == 0) bits[i] = random.Below(21);
    if (space.dimensions[i].cost > 0) tickets.insert(tickets.end(), 1 << random.Below(3), i);
  }
  const bool sums = std::ranges::count(space.dimensions, "depth", &Dimension::name) > 0;
  for (int budget = sums ? 23 : 16, tries = 0; budget > 0 && tries < 64 * costly; ++tries) {
    const size_t i = tickets[random.Below(std::ssize(tickets))];
    const Dimension& dimension = space.dimensions[i];
    if (int64_t{1} << bits[i] >= std::min<int64_t>(dimension.reach, 4096)) continue;
    ++bits[i];
    budget -= dimension.cost;
  }
  for (size_t i = 0; i < bits.size(); ++i)
    point.sizes[space.dimensions[i].name] = DrawSize(space.dimensions[i], bits[i], random);
  return point;
}

Plan PlanDrawn(const OpSpace& space, const Trial& trial) {
  const Point drawn = DrawPoint(space, trial.seed);
  const auto shrunk = [&](int64_t steps) {
    Point point = drawn;
    for (const Dimension& dimension : space.dimensions) {
      int64_t& size = point.sizes[dimension.name];
      size = std::max<int64_t>(1, size / dimension.step * steps / kShrinkingSteps) * dimension.step;
    }
    return space.RecipeAt(point);
  };
  return PlanFor(shrunk, kShrinkingSteps, 1, trial, trial.memory_bytes / 2);
}

struct Extreme {
  const char* name;
  double (*change)(double value, bool is_f16, Random& random);
};

constexpr Extreme kExtremes[] = {
    // A few activations in the thousands, as the residual streams of language models have.
    {"outliers", [](double value, bool,
                    Random& random) { return random.Below(32) == 0 ? value * 3000 : value; }},
    // Past the range of fp16, or if that is the type, near its end.
    {"large",
     [](double value, bool is_f16, Random&) { return value * (is_f16 ? 0x1p10 : 0x1p20); }},
    // As scores are where all of a row is masked.
    {"very_negative", [](double value, bool is_f16,
                         Random&) { return -(1 + std::abs(value)) * (is_f16 ? 0x1p12 : 0x1p30); }},
    // Subnormal in fp16. In the other types, far below fp16's range, and some subnormal.
    {"small",
     [](double value, bool is_f16, Random& random) {
       return value * (is_f16 ? 0x1p-16 : random.Below(8) == 0 ? 0x1p-129 : 0x1p-40);
     }},
};

void AddExtremes(const OpSpace& space, const std::string& feature, std::vector<Case>& cases) {
  const OpDefinition& definition = DefinitionOf(space.op);
  // Each function of `activation` and `unary` meets them. Other ops keep their plainest form.
  std::vector<std::pair<std::string, Point>> forms = {{"", space.PointAt()}};
  for (const Factor& factor : space.factors) {
    const AttributeDefinition* attribute = definition.FindAttribute(factor.name);
    if (attribute == nullptr || attribute->choices.empty() || definition.operands.size() > 2)
      continue;
    forms.clear();
    for (const std::string& level : factor.levels) {
      forms.emplace_back(level + "_", space.PointAt()).second.levels[factor.name] = level;
    }
  }
  for (const auto& [form, point] : forms) {
    const OpRecipe usual = space.RecipeAt(point);
    for (size_t i = 0; i < std::min(usual.operands.size(), definition.operands.size()); ++i) {
      const OperandRecipe& operand = usual.operands[i];
      if (!operand.shape || operand.keeps_its_range ||
          operand.dtype.value_or(DType::kF32) != DType::kF32)
        continue;
      for (const Extreme& extreme : kExtremes) {
        if (i > 0 && extreme.name == std::string_view("very_negative")) continue;
        const auto planner = [usual, i, &extreme](const Trial& trial) {
          OpRecipe recipe = usual;
          const bool is_f16 = recipe.operands[i].dtype.value_or(trial.precision) == DType::kF16;
          recipe.operands[i].changes.emplace_back(
              [&extreme, is_f16](int64_t, double value, Random& random) {
                return extreme.change(value, is_f16, random);
              });
          return PlanFor(recipe, trial);
        };
        cases.push_back(
            MakePlannedCase(absl::StrCat("values/", space.Name(), "/", form, extreme.name, "_",
                                         definition.operands[i].name),
                            feature, planner));
      }
    }
  }
}

}  // namespace

std::vector<Point> PairwisePoints(const OpSpace& space) {
  std::vector<int> levels;
  levels.reserve(space.factors.size() + space.dimensions.size());
  for (const Factor& factor : space.factors) levels.push_back(std::ssize(factor.levels));
  for (const Dimension& dimension : space.dimensions)
    levels.push_back(dimension.usual == dimension.step ? 1 : 2);
  std::vector<Point> points;
  for (const std::vector<int>& row : CoveringArray(levels)) {
    Point point{.whole = points.size() % 2 == 1};
    auto level = row.begin();
    for (const Factor& factor : space.factors) point.levels[factor.name] = factor.levels[*level++];
    for (const Dimension& dimension : space.dimensions)
      point.sizes[dimension.name] = *level++ == 0 ? dimension.usual : dimension.step;
    points.push_back(std::move(point));
  }
  return points;
}

std::vector<Case> DerivedCases() {
  std::vector<Case> pairs;
  std::vector<Case> extremes;
  std::vector<Case> drawn;
  for (const OpSpace& each : OpSpaces()) {
    const auto space = std::make_shared<const OpSpace>(each);
    const std::string feature = FeatureOf(space->RecipeAt(space->PointAt()));
    int number = 0;
    for (const Point& point : PairwisePoints(*space)) {
      pairs.push_back(MakePlannedCase(absl::StrCat("pairs/", space->Name(), "/", ++number), feature,
                                      [space, point](const Trial& trial) {
                                        Point seeded = point;
                                        seeded.seed = trial.seed;
                                        return PlanFor(space->RecipeAt(seeded), trial);
                                      }));
      pairs.back().conditions = BothConditions();
    }
    AddExtremes(*space, feature, extremes);
    for (size_t i = 1; i <= kDrawsForEachDimension * space->dimensions.size(); ++i) {
      drawn.push_back(
          MakePlannedCase(absl::StrCat("drawn/", space->Name(), "/", i), feature,
                          [space](const Trial& trial) { return PlanDrawn(*space, trial); }));
      drawn.back().conditions = {Condition::kReloaded};
    }
  }
  pairs.insert(pairs.end(), extremes.begin(), extremes.end());
  pairs.insert(pairs.end(), drawn.begin(), drawn.end());
  return pairs;
}

}  // namespace npukit::conformance
