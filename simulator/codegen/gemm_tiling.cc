#include "simulator/codegen/gemm_tiling.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

namespace npukit::sim {
namespace {

constexpr int64_t kMaxSlots = 16;
constexpr double kRunOverheadBytes = 128;
constexpr double kClearGain = 0.9;

// Tile sizes for an axis, largest first: multiples of `step` that cut it into even parts.
std::vector<int64_t> Candidates(int64_t length, int64_t step) {
  std::vector<int64_t> sizes = {length};
  for (int64_t parts = 2; sizes.back() > step; parts *= 2) {
    for (const int64_t count : {parts, parts * 3 / 2}) {
      const int64_t size = RoundUp(CeilDiv(length, count), step);
      if (size < sizes.back()) sizes.push_back(size);
    }
  }
  return sizes;
}

class TilingModel {
 public:
  TilingModel(const Spec& spec, const GemmProblem& problem) : spec_(spec), p_(problem) {}

  // Completes a tiling whose sizes and order are set, with at most `depth` slots to a ring.
  void Plan(GemmTiling& t, int64_t depth) const {
    t.cores = t.grid_width == 0 ? std::min(spec_.cores, Items(t))
                                : std::min(spec_.cores / t.grid_width, Turns(t)) * t.grid_width;
    const int64_t items = ItemsOfACore(t);
    t.a_slots = std::min(depth, CeilDiv(Loads(t, t.rows_outer), t.cores));
    t.b_slots = std::min(depth, CeilDiv(Loads(t, !t.rows_outer), t.cores));
    t.c_slots = std::min(depth, items);
    // A core's run of tiles may straddle two turns of the outer loop.
    if (t.grid_width == 0 && t.k == p_.k && Items(t) > Inner(t) && Items(t) % t.cores != 0) {
      (t.rows_outer ? t.a_slots : t.b_slots) = std::min(depth, items);
    }
  }

  // The cores of a row must stay in step from one turn to the next.
  bool AllowsGrid(const GemmTiling& t, int64_t width) const {
    return spec_.cores % width == 0 && width <= Inner(t) &&
           (Inner(t) % width == 0 || Turns(t) <= spec_.cores / width);
  }

  // What no tiling can beat.
  double Bound() const {
    std::array<double, 2> traffic = {};
    traffic[p_.a.channel] += p_.a.element_bytes * p_.m * p_.k / p_.a_reuse;
    traffic[p_.b.channel] += p_.b.element_bytes * p_.n * p_.k;
    traffic[p_.c.channel] += p_.c.element_bytes * p_.m * p_.n;
    return p_.batch * std::max(Matrix(p_.m, p_.n, p_.k) / spec_.cores, ChannelCycles(traffic));
  }

  double Footprint(const GemmTiling& t) const {
    return t.a_slots * ABytes(t) + t.b_slots * BBytes(t) +
           t.c_slots * t.n * (t.m * (4.0 + p_.element_bytes) + p_.column_bytes) +
           (t.a_slots + t.b_slots + 5 * t.c_slots) * kAlignment;
  }

  // Further slots for weights, within `budget`.
  void Deepen(GemmTiling& t, double budget) const {
    const int64_t limit = std::min(kMaxSlots, CeilDiv(Loads(t, !t.rows_outer), t.cores));
    while (p_.b.constant && t.b_slots < limit && Footprint(t) + BBytes(t) + kAlignment <= budget) {
      ++t.b_slots;
    }
  }

  // The busiest resource, plus what the first loads and the last store cannot hide behind it.
  double Cycles(const GemmTiling& t) const {
    const double items = Items(t);
    const double share = ItemsOfACore(t) / items;
    const double steps = CeilDiv(p_.k, t.k);
    const double step = Matrix(t.m, t.n, t.k);
    const double all = MatrixCycles(t);
    const double matrix = t.cores == 1 ? all : std::min(all, share * items * steps * step);

    // A ragged edge makes the mean tile smaller than the full one.
    const double depth = p_.k / (steps * t.k);
    const double height = static_cast<double>(p_.m) / RoundUp(p_.m, t.m);
    const double width = static_cast<double>(p_.n) / RoundUp(p_.n, t.n);
    const double a = Loads(t, t.rows_outer) * ABytes(t) * height * depth;
    const double b = Loads(t, !t.rows_outer) * BBytes(t) * width * depth;
    const double a_receivers = Receivers(t, t.rows_outer);
    const double b_receivers = Receivers(t, !t.rows_outer);
    const double c = p_.c.element_bytes * p_.batch * p_.m * p_.n;
    std::array<double, 2> traffic = {};
    traffic[p_.a.channel] += a / p_.a_reuse / a_receivers;
    traffic[p_.b.channel] += b / b_receivers;
    traffic[p_.c.channel] += c;
    const double queued = p_.b.constant ? std::max({a, b, c}) : std::max(a + b, c);
    const double memory =
        std::max(ChannelCycles(traffic), queued * share / spec_.dma.bytes_per_cycle);

    const double a_burst = Burst(t, p_.a, ABytes(t), a_receivers);
    const double b_burst = Burst(t, p_.b, BBytes(t), b_receivers);
    const double first = a_burst + b_burst;
    const double last = Burst(t, p_.c, p_.c.element_bytes * t.m * t.n);
    const double commands = share * items * (2 * steps + 1) * spec_.dma.issue_cycles;
    // A slot is loaded, used and freed in turn, and two of them must cover that round trip.
    const double a_fetch = a_burst + LatencyCycles(spec_, p_.a.channel);
    const double b_fetch = b_burst + LatencyCycles(spec_, p_.b.channel);
    const bool streams_both = t.k < p_.k;
    const double trip = std::max(streams_both || !t.rows_outer ? a_fetch : 0,
                                 streams_both || t.rows_outer ? b_fetch : 0) +
                        step + MatrixCost(spec_, t.m, t.n, t.k, p_.precision, p_.narrow).latency;
    const double trips = share * items * steps * height * width * depth * trip / 2;
    // Reading a weight again is not free even when it hides behind arithmetic, since the next
    // kernel's weights could have come in that time.
    const double reread = (b / b_receivers - p_.b.element_bytes * p_.batch * p_.n * p_.k) /
                          BytesPerCycle(spec_, p_.b.channel);
    return std::max({first + matrix + last, memory + step, trips}) + commands + reread / 2;
  }

 private:
  int64_t Items(const GemmTiling& t) const {
    return p_.batch * CeilDiv(p_.m, t.m) * CeilDiv(p_.n, t.n);
  }
  int64_t Inner(const GemmTiling& t) const {
    return t.rows_outer ? CeilDiv(p_.n, t.n) : CeilDiv(p_.m, t.m);
  }
  int64_t Turns(const GemmTiling& t) const { return Items(t) / Inner(t); }
  int64_t Rounds(const GemmTiling& t) const { return CeilDiv(Turns(t), t.cores / t.grid_width); }
  int64_t ItemsOfACore(const GemmTiling& t) const {
    return t.grid_width == 0 ? CeilDiv(Items(t), t.cores)
                             : Rounds(t) * CeilDiv(Inner(t), t.grid_width);
  }

  // How many cores one read of an operand's tile serves, on average.
  double Receivers(const GemmTiling& t, bool outer) const {
    if (t.grid_width == 0) return 1;
    if (!outer) return static_cast<double>(Turns(t)) / Rounds(t);
    return t.k == p_.k ? t.grid_width
                       : static_cast<double>(Inner(t)) / CeilDiv(Inner(t), t.grid_width);
  }

  double ChannelCycles(const std::array<double, 2>& traffic) const {
    return std::max(traffic[kDramChannel] / BytesPerCycle(spec_, kDramChannel),
                    traffic[kSharedChannel] / BytesPerCycle(spec_, kSharedChannel));
  }

  double ABytes(const GemmTiling& t) const { return p_.a.element_bytes * t.m * t.k; }
  double BBytes(const GemmTiling& t) const { return p_.b.element_bytes * t.n * t.k; }

  // How many tiles of an operand all cores load.
  int64_t Loads(const GemmTiling& t, bool outer) const {
    if (!outer || t.k < p_.k) return Items(t) * CeilDiv(p_.k, t.k);
    const int64_t turns = Turns(t);
    if (t.grid_width != 0) return turns * t.grid_width;
    const bool aligned = turns % t.cores == 0 || t.cores % turns == 0;
    return std::min(Items(t), aligned ? std::max(turns, t.cores) : turns + t.cores - 1);
  }

  double Matrix(int64_t m, int64_t n, int64_t k) const {
    if (m == 0 || n == 0 || k == 0) return 0;
    return MatrixCost(spec_, m, n, DepthByTap(spec_, k, p_.tap), p_.precision, p_.narrow).busy;
  }

  // Of all tiles, on one core.
  double MatrixCycles(const GemmTiling& t) const {
    const int64_t whole_m = p_.m / t.m;
    const int64_t whole_n = p_.n / t.n;
    const int64_t whole_k = p_.k / t.k;
    const auto deep = [&](int64_t m, int64_t n) {
      return static_cast<double>(whole_k) * Matrix(m, n, t.k) + Matrix(m, n, p_.k % t.k);
    };
    const auto wide = [&](int64_t m) {
      return static_cast<double>(whole_n) * deep(m, t.n) + deep(m, p_.n % t.n);
    };
    return p_.batch * (static_cast<double>(whole_m) * wide(t.m) + wide(p_.m % t.m));
  }

  // The time for every core to move one tile at once.
  double Burst(const GemmTiling& t, const GemmProblem::Operand& operand, double bytes,
               double receivers = 1) const {
    return bytes / std::min(spec_.dma.bytes_per_cycle,
                            BytesPerCycle(spec_, operand.channel) * receivers / t.cores);
  }

  const Spec& spec_;
  const GemmProblem& p_;
};

struct Choice {
  GemmTiling tiling;
  double cycles = std::numeric_limits<double>::infinity();
};

// The cheapest tiling with one of `grid_widths`.
Choice Search(const Spec& spec, const GemmProblem& problem,
              const std::vector<int64_t>& grid_widths) {
  const TilingModel model(spec, problem);
  const std::vector<int64_t> heights = Candidates(problem.m, spec.matrix.rows);
  const std::vector<int64_t> widths = Candidates(problem.n, spec.matrix.columns);
  const std::vector<int64_t> depths =
      Candidates(problem.k, RoundUp(spec.matrix.rows, problem.depth_step));
  const double capacity = spec.scratchpad.bytes;

  Choice best{{heights.back(), widths.back(), depths.back(), !problem.columns_outer}};
  model.Plan(best.tiling, 1);
  const auto consider = [&](GemmTiling tiling) {
    if (tiling.grid_width != 0 && !model.AllowsGrid(tiling, tiling.grid_width)) return;
    model.Plan(tiling, 2);
    const double footprint = model.Footprint(tiling);
    if (footprint > capacity) return;
    // Past half of the scratchpad, the next kernel cannot fetch ahead.
    double cycles = model.Cycles(tiling) * (footprint > capacity / 2 ? 1.03 : 1);
    // Cutting the depth breaks an operand into short runs, which memory serves less well.
    if (tiling.k < problem.k)
      cycles *= 1 + kRunOverheadBytes / (tiling.k * problem.b.element_bytes);
    // A near tie goes to the larger tile, which comes first.
    if (cycles < best.cycles * 0.99) best = {tiling, cycles};
  };
  for (const int64_t m : heights) {
    for (const int64_t n : widths) {
      for (const int64_t k : depths) {
        for (const bool rows_outer : {true, false}) {
          if (rows_outer && problem.columns_outer) continue;
          for (const int64_t width : grid_widths)
            consider({.m = m, .n = n, .k = k, .rows_outer = rows_outer, .grid_width = width});
        }
      }
    }
  }
  model.Deepen(best.tiling, capacity * 3 / 8);
  return best;
}

// Of the kernel that adds the parts of a split depth, which cannot start before they end.
double AddingCycles(const Spec& spec, const GemmProblem& split) {
  const double elements = split.m * split.n;
  const double part = std::max(
      {split.c.element_bytes * elements / BytesPerCycle(spec, split.c.channel),
       spec.dma.issue_cycles,
       spec.vector.startup_cycles + elements / spec.vector.lanes * spec.vector.arithmetic_cycles});
  return spec.sync_cycles + 3 * LatencyCycles(spec, split.c.channel) + (split.batch + 1) * part;
}

}  // namespace

GemmProblem GemmProblem::SplitDepth(const Spec& spec, int64_t parts) const {
  GemmProblem split = *this;
  split.batch = parts;
  split.k /= parts;
  const bool fits = 8 * parts * m * n <= spec.shared_memory.bytes;
  split.c = {sizeof(float), fits ? kSharedChannel : kDramChannel};
  split.element_bytes = 0;
  return split;
}

GemmTiling ChooseGemmTiling(const Spec& spec, const GemmProblem& problem) {
  Choice best = Search(spec, problem, {0});
  // Multicasts tie cores together and a split adds a kernel, so either must gain clearly.
  const double bound = TilingModel(spec, problem).Bound();
  const auto is_near_bound = [&] { return best.cycles * kClearGain <= bound; };
  if (problem.batch > 1 || problem.columns_outer || spec.cores == 1 || is_near_bound())
    return best.tiling;

  if (spec.interconnect.multicast) {
    std::vector<int64_t> widths;
    for (int64_t width = 1; width <= spec.cores; ++width) {
      if (spec.cores % width == 0) widths.push_back(width);
    }
    const Choice grid = Search(spec, problem, widths);
    if (grid.cycles < best.cycles * kClearGain) best = grid;
  }

  const int64_t tiles =
      CeilDiv(problem.m, spec.matrix.rows) * CeilDiv(problem.n, spec.matrix.columns);
  const int64_t step = RoundUp(spec.matrix.rows, problem.depth_step);
  for (int64_t parts = 2; problem.may_split_depth && !is_near_bound() &&
                          parts * tiles <= spec.cores && problem.k % (parts * step) == 0;
       parts *= 2) {
    const GemmProblem shallow = problem.SplitDepth(spec, parts);
    Choice split = Search(spec, shallow, {0});
    split.tiling.depth_parts = parts;
    split.cycles += AddingCycles(spec, shallow);
    if (split.cycles < best.cycles * kClearGain) best = split;
  }
  return best.tiling;
}

}  // namespace npukit::sim
