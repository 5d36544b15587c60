#include "simulator/timing/fabric.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace npukit::sim {
namespace {

// Chips that exchange data over one kind of link: those of a node, or one from each node.
struct Level {
  double chips = 1;
  double rate = 1;     // In bytes a cycle, over all the links of a chip.
  double latency = 0;  // To the farthest chip.

  // The links that a byte crosses to reach a chip drawn at random, which may be its own.
  double mean_hops = 0;
};

// The sides of the most even grid of `chips` in that many dimensions.
std::vector<int64_t> Sides(int64_t chips, int dimensions) {
  std::vector<int64_t> sides;
  for (; dimensions > 0; --dimensions) {
    auto side = static_cast<int64_t>(std::pow(chips + 0.5, 1.0 / dimensions));
    while (chips % side != 0) --side;
    if (side > 1) sides.push_back(side);
    chips /= side;
  }
  return sides;
}

Level NodeLevel(const Spec& spec, int64_t chips) {
  const double rate = spec.BytesPerCycle(spec.link.gigabytes_per_second);
  const double hop = spec.Cycles(spec.link.latency_ns);
  const double count = chips;
  const Topology topology = spec.fabric.topology;
  if (chips == 1) return {};
  if (topology == Topology::kOneWayRing) return {count, rate, hop * (count - 1), (count - 1) / 2};
  if (topology == Topology::kSwitch) return {count, rate, hop, 1 - 1 / count};
  // The data is cut into a part for each direction of each dimension, so all links work at once.
  Level level{.chips = count, .rate = 0};
  const int dimensions = topology == Topology::kRing ? 1 : topology == Topology::kTorus2d ? 2 : 3;
  for (const int64_t side : Sides(chips, dimensions)) {
    // In a ring of two, both ways lead over the same link.
    level.rate += side == 2 ? rate : 2 * rate;
    const int64_t farthest = side / 2;
    level.latency += hop * farthest;
    level.mean_hops += static_cast<double>(farthest * (side - farthest)) / side;
  }
  return level;
}

struct Levels {
  Levels(const Spec& spec, int chips) {
    const Spec::Fabric& fabric = spec.fabric;
    const int64_t nodes = fabric.chips_per_node > 0 ? CeilDiv(chips, fabric.chips_per_node) : 1;
    node = NodeLevel(spec, CeilDiv(chips, nodes));
    if (nodes == 1) return;
    network = {static_cast<double>(nodes), spec.BytesPerCycle(fabric.network_gigabytes_per_second),
               spec.Cycles(fabric.network_latency_ns), 1 - 1.0 / nodes};
  }

  // For each byte of a tile, a chip sends so many within its node, and so many between nodes.
  LinkUse Send(double within, double between) const {
    return {within + between, within / node.rate + between / network.rate,
            node.latency + network.latency};
  }

  // A node's chips each take a part, so only that part of the data leaves the node.
  LinkUse Lap() const { return Send(1 - 1 / node.chips, (1 - 1 / network.chips) / node.chips); }

  Level node;
  Level network;
};

}  // namespace

AllReducePlan PlanAllReduce(const Spec& spec, int chips, double bytes) {
  const Levels levels(spec, chips);
  const LinkUse lap = levels.Lap();
  const LinkUse direct = levels.Send(levels.node.chips - 1, levels.network.chips - 1);
  const auto time = [&](const LinkUse& use) { return use.latency + bytes * use.cycles; };
  if (spec.fabric.topology != Topology::kOneWayRing && time(direct) < 2 * time(lap))
    return {direct};
  return {lap, lap};
}

LinkUse PlanAllGather(const Spec& spec, int chips) {
  const Levels levels(spec, chips);
  const double others = std::max(1.0, levels.node.chips * levels.network.chips - 1);
  return levels.Send((levels.node.chips - 1) * levels.network.chips / others,
                     (levels.network.chips - 1) / others);
}

LinkUse PlanAllToAll(const Spec& spec, int chips) {
  const Levels levels(spec, chips);
  return levels.Send(levels.node.mean_hops, levels.network.mean_hops);
}

LinkUse PlanGatherOfSums(const Spec& spec, int chips) { return Levels(spec, chips).Lap(); }

}  // namespace npukit::sim
