#include "simulator/codegen/gemm_tiling.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

namespace npukit::sim {
namespace {

constexpr int64_t kMaxSlots = 16;
constexpr double kRunOverheadBytes = 128;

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
    t.cores = std::min(spec_.cores, Items(t));
    const int64_t items = CeilDiv(Items(t), t.cores);
    t.a_slots = std::min(depth, CeilDiv(Loads(t, t.rows_outer), t.cores));
    t.b_slots = std::min(depth, CeilDiv(Loads(t, !t.rows_outer), t.cores));
    t.c_slots = std::min(depth, items);
    // A core's run of tiles may straddle two turns of the outer loop.
    if (t.k == p_.k && Items(t) > Inner(t) && Items(t) % t.cores != 0) {
      (t.rows_outer ? t.a_slots : t.b_slots) = std::min(depth, items);
    }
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
    const double share = CeilDiv(Items(t), t.cores) / items;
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
    const double c = p_.c.element_bytes * p_.batch * p_.m * p_.n;
    std::array<double, 2> traffic = {};
    traffic[p_.a.channel] += a / p_.a_reuse;
    traffic[p_.b.channel] += b;
    traffic[p_.c.channel] += c;
    const double queued = p_.b.constant ? std::max({a, b, c}) : std::max(a + b, c);
    const double memory = std::max({traffic[kDramChannel] / BytesPerCycle(spec_, kDramChannel),
                                    traffic[kSharedChannel] / BytesPerCycle(spec_, kSharedChannel),
                                    queued * share / spec_.dma.bytes_per_cycle});

    const double first = Burst(t, p_.a, ABytes(t)) + Burst(t, p_.b, BBytes(t));
    const double last = Burst(t, p_.c, p_.c.element_bytes * t.m * t.n);
    const double commands = share * items * (2 * steps + 1) * spec_.dma.issue_cycles;
    // A slot is loaded, used and freed in turn, and two of them must cover that round trip.
    const auto fetch = [&](const GemmProblem::Operand& operand, double bytes) {
      return Burst(t, operand, bytes) + LatencyCycles(spec_, operand.channel);
    };
    const bool streams_both = t.k < p_.k;
    const double trip = std::max(streams_both || !t.rows_outer ? fetch(p_.a, ABytes(t)) : 0,
                                 streams_both || t.rows_outer ? fetch(p_.b, BBytes(t)) : 0) +
                        step + MatrixCost(spec_, t.m, t.n, t.k, p_.precision, p_.narrow).latency;
    const double trips = share * items * steps * height * width * depth * trip / 2;
    // Reading a weight again is not free even when it hides behind arithmetic, since the next
    // kernel's weights could have come in that time.
    const double reread =
        (b - p_.b.element_bytes * p_.batch * p_.n * p_.k) / BytesPerCycle(spec_, p_.b.channel);
    return std::max({first + matrix + last, memory + step, trips}) + commands + reread / 2;
  }

 private:
  int64_t Items(const GemmTiling& t) const {
    return p_.batch * CeilDiv(p_.m, t.m) * CeilDiv(p_.n, t.n);
  }
  int64_t Inner(const GemmTiling& t) const {
    return t.rows_outer ? CeilDiv(p_.n, t.n) : CeilDiv(p_.m, t.m);
  }
  double ABytes(const GemmTiling& t) const { return p_.a.element_bytes * t.m * t.k; }
  double BBytes(const GemmTiling& t) const { return p_.b.element_bytes * t.n * t.k; }

  // How many tiles of an operand all cores load.
  int64_t Loads(const GemmTiling& t, bool outer) const {
    if (!outer || t.k < p_.k) return Items(t) * CeilDiv(p_.k, t.k);
    const int64_t turns = Items(t) / Inner(t);
    const bool aligned = turns % t.cores == 0 || t.cores % turns == 0;
    return std::min(Items(t), aligned ? std::max(turns, t.cores) : turns + t.cores - 1);
  }

  double Matrix(int64_t m, int64_t n, int64_t k) const {
    return m == 0 || n == 0 || k == 0 ? 0
                                      : MatrixCost(spec_, m, n, k, p_.precision, p_.narrow).busy;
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
  double Burst(const GemmTiling& t, const GemmProblem::Operand& operand, double bytes) const {
    return bytes /
           std::min(spec_.dma.bytes_per_cycle, BytesPerCycle(spec_, operand.channel) / t.cores);
  }

  const Spec& spec_;
  const GemmProblem& p_;
};

}  // namespace

GemmTiling ChooseGemmTiling(const Spec& spec, const GemmProblem& problem) {
  const TilingModel model(spec, problem);
  const std::vector<int64_t> heights = Candidates(problem.m, spec.matrix.rows);
  const std::vector<int64_t> widths = Candidates(problem.n, spec.matrix.columns);
  const std::vector<int64_t> depths =
      Candidates(problem.k, RoundUp(spec.matrix.rows, problem.depth_step));
  const double capacity = spec.scratchpad.bytes;

  GemmTiling best{heights.back(), widths.back(), depths.back(), !problem.columns_outer};
  model.Plan(best, 1);
  double least = std::numeric_limits<double>::infinity();
  for (const int64_t m : heights) {
    for (const int64_t n : widths) {
      for (const int64_t k : depths) {
        for (const bool rows_outer : {true, false}) {
          if (rows_outer && problem.columns_outer) continue;
          GemmTiling tiling{m, n, k, rows_outer};
          model.Plan(tiling, 2);
          const double footprint = model.Footprint(tiling);
          if (footprint > capacity) continue;
          // Past half of the scratchpad, the next kernel cannot fetch ahead.
          double cycles = model.Cycles(tiling) * (footprint > capacity / 2 ? 1.03 : 1);
          // Cutting the depth breaks an operand into short runs, which memory serves less well.
          if (k < problem.k) cycles *= 1 + kRunOverheadBytes / (k * problem.b.element_bytes);
          // A near tie goes to the larger tile, which comes first.
          if (cycles < least * 0.99) {
            least = cycles;
            best = tiling;
          }
        }
      }
    }
  }
  model.Deepen(best, capacity * 3 / 8);
  return best;
}

}  // namespace npukit::sim
