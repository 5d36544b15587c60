#ifndef NPUKIT_SIMULATOR_ISA_RANGE_MAP_H_
#define NPUKIT_SIMULATOR_ISA_RANGE_MAP_H_

#include <cstdint>
#include <iterator>
#include <map>

namespace npukit::sim {

// A value for every address from 0 up, stored by ranges. All start as T{}.
template <typename T>
class RangeMap {
 public:
  // Calls `visit(T&)` for each piece of [begin, end).
  template <typename Visit>
  void Update(int64_t begin, int64_t end, Visit visit) {
    const auto last = Split(end);
    for (auto piece = Split(begin); piece != last; ++piece) visit(piece->second);
  }

  void Assign(int64_t begin, int64_t end, const T& value) {
    const auto last = Split(end);
    const auto first = Split(begin);
    first->second = value;
    pieces_.erase(std::next(first), last);
  }

 private:
  auto Split(int64_t address) {
    const auto after = pieces_.upper_bound(address);
    return pieces_.try_emplace(after, address, std::prev(after)->second);
  }

  std::map<int64_t, T> pieces_ = {{0, T{}}};
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_ISA_RANGE_MAP_H_
