#include "sdk/base/suggestion.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace npukit {
namespace {

constexpr size_t kLongestName = 100;
constexpr size_t kShortestPrefix = 3;
constexpr size_t kMostEdits = 3;

std::string Plain(std::string_view name) {
  std::string plain = absl::AsciiStrToLower(name);
  std::ranges::replace(plain, '_', '-');
  return plain.erase(0, plain.find_first_not_of('-'));
}

// The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other.
size_t Edits(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string DidYouMean(std::string_view typed, std::span<const std::string_view> names) {
  if (typed.size() > kLongestName) return "";
  const std::string wanted = Plain(typed);
  const size_t allowed = std::min(wanted.size() / 3, kMostEdits);
  std::string_view nearest;
  size_t best = SIZE_MAX;
  for (const std::string_view name : names) {
    const std::string plain = Plain(name);
    const size_t edits = Edits(wanted, plain);
    const bool begun = wanted.size() >= kShortestPrefix && plain.starts_with(wanted);
    // Of two names that are equally near, prefer the one that starts with what was typed.
    const size_t rank = 2 * edits + (begun ? 0 : 1);
    if ((edits > allowed && !begun) || rank >= best) continue;
    nearest = name;
    best = rank;
  }
  return nearest.empty() ? "" : absl::StrCat(" (did you mean \"", nearest, "\"?)");
}

}  // namespace npukit
