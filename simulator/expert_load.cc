#include "simulator/expert_load.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "sdk/base/checksum.h"
#include "sdk/base/json.h"

namespace npukit::sim {
namespace {

// A draw that keeps meeting taken experts goes to the next free one.
constexpr int kTries = 32;

}  // namespace

ExpertLoad::Layer& ExpertLoad::LayerOf(const Routing& routing) {
  const auto [place, added] =
      places_.try_emplace({routing.label, routing.expert_count}, layers_.size());
  if (added) layers_.push_back({routing.label, std::vector<int64_t>(routing.expert_count)});
  return layers_[place->second];
}

void ExpertLoad::Draw(const Routing& routing, const AddressMap& memory, int chips) {
  const int64_t count = routing.expert_count;
  std::vector<double>& cumulative = LayerOf(routing).cumulative;
  if (cumulative.empty()) {
    // The standard library's shuffles and distributions differ from one host to another.
    std::mt19937_64 order(Checksum(routing.label, seed_));
    for (int64_t rank = 1; rank <= count; ++rank) {
      cumulative.push_back(std::pow(rank, -skew_));
      std::swap(cumulative.back(), cumulative[order() % rank]);
    }
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
  }
  const auto draw = [&] {
    const double point = static_cast<double>(random_() >> 11) * 0x1p-53 * cumulative.back();
    return static_cast<int32_t>(std::ranges::lower_bound(cumulative, point) - cumulative.begin());
  };
  std::vector<int32_t> chosen;
  for (int64_t token = 0; token < routing.tokens; ++token) {
    chosen.clear();
    while (std::ssize(chosen) < routing.choices) {
      int32_t expert = draw();
      for (int tries = 1; std::ssize(chosen) < count && std::ranges::count(chosen, expert) > 0;
           ++tries)
        expert = tries < kTries ? draw() : (expert + 1) % count;
      chosen.push_back(expert);
    }
    const size_t bytes = chosen.size() * sizeof(int32_t);
    for (int chip = 0; chip < chips; ++chip)
      std::memcpy(memory.Resolve(routing.experts, chip) + token * bytes, chosen.data(), bytes);
  }
}

void ExpertLoad::Count(const Routing& routing, const AddressMap& memory) {
  std::vector<int64_t>& tokens = LayerOf(routing).tokens;
  for (int64_t pair = 0; pair < routing.tokens * routing.choices; ++pair) {
    if (routing.live.present() &&
        ReadIndex(memory.Resolve(routing.live, 0), pair / routing.choices) == 0)
      continue;
    const int32_t expert = ReadIndex(memory.Resolve(routing.experts, 0), pair);
    if (expert >= 0 && expert < routing.expert_count) ++tokens[expert];
  }
}

std::string ExpertLoad::ToJson() const {
  Json layers = Json::Array();
  bool drawn = false;
  for (const Layer& layer : layers_) {
    layers.Append(Json::Object({{"label", layer.label}, {"tokens", Json::ArrayOf(layer.tokens)}}));
    drawn |= !layer.cumulative.empty();
  }
  Json report = Json::Object({{"drawn", drawn}, {"layers", layers}});
  if (drawn) {
    report.Set("routing_skew", skew_);
    report.Set("routing_seed", static_cast<int64_t>(seed_));
  }
  return report.Dump();
}

}  // namespace npukit::sim
