#ifndef NPUKIT_SIMULATOR_EXPERT_LOAD_H_
#define NPUKIT_SIMULATOR_EXPERT_LOAD_H_

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "simulator/isa/address.h"
#include "simulator/isa/program.h"

namespace npukit::sim {

// Counts the tokens that each expert gets. For a device that computes no floats, it also stands in
// for the routers: the expert of rank r is chosen in proportion to r^-skew, and each layer ranks
// its experts in an order of its own.
class ExpertLoad {
 public:
  ExpertLoad(double skew, uint64_t seed) : skew_(skew), seed_(seed), random_(seed) {}

  // Writes different experts for each token's choices, the same on every chip.
  void Draw(const Routing& routing, const AddressMap& memory, int chips);

  void Count(const Routing& routing, const AddressMap& memory);

  // As docs/timing.md describes it.
  std::string ToJson() const;

 private:
  struct Layer {
    std::string label;
    std::vector<int64_t> tokens;

    // For each expert, its popularity and that of those before it. Empty until routes are drawn.
    std::vector<double> cumulative;
  };

  Layer& LayerOf(const Routing& routing);

  double skew_;
  uint64_t seed_;
  std::mt19937_64 random_;
  std::vector<Layer> layers_;
  std::map<std::pair<std::string, int64_t>, size_t> places_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXPERT_LOAD_H_
