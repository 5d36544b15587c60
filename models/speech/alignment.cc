#include "models/speech/alignment.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace npukit::speech {
namespace {

using Matrix = std::vector<std::vector<float>>;

// One head's [token][position], with a mean of 0 and a variance of 1 at each position.
Matrix Standardize(const Tensor& attention, int64_t head) {
  Matrix rows;
  for (int64_t token = 0; token < attention.dim(0); ++token) {
    rows.push_back(attention.Row(token).Row(head).ToFloats());
  }
  const auto count = static_cast<double>(rows.size());
  for (int64_t at = 0; at < attention.dim(2); ++at) {
    double sum = 0;
    for (const std::vector<float>& row : rows) sum += row[at];
    const double mean = sum / count;
    double squares = 0;
    for (const std::vector<float>& row : rows) squares += (row[at] - mean) * (row[at] - mean);
    const double deviation = std::sqrt(squares / count);
    for (std::vector<float>& row : rows) {
      row[at] = deviation > 0 ? static_cast<float>((row[at] - mean) / deviation) : 0;
    }
  }
  return rows;
}

// The row is mirrored at both ends. One that is too short for that stays as it is.
std::vector<float> MedianFilter(std::vector<float> row, int64_t width) {
  const int64_t half = width / 2;
  const int64_t last = std::ssize(row) - 1;
  if (last < half) return row;
  std::vector<float> medians;
  std::vector<float> window(width);
  for (int64_t at = 0; at <= last; ++at) {
    for (int64_t i = 0; i < width; ++i) {
      window[i] = row[last - std::abs(last - std::abs(at + i - half))];
    }
    std::ranges::nth_element(window, window.begin() + half);
    medians.push_back(window[half]);
  }
  return medians;
}

std::vector<int64_t> DynamicTimeWarping(const Matrix& gains) {
  const int64_t tokens = std::ssize(gains);
  const int64_t positions = std::ssize(gains[0]);
  // The best sum that covers the first i tokens and the first j positions.
  Matrix best(tokens + 1, std::vector(positions + 1, -std::numeric_limits<float>::infinity()));
  best[0][0] = 0;
  // On any tie the path stays on the same token, as in transformers.
  const auto previous = [&](int64_t i, int64_t j) {
    const float both = best[i - 1][j - 1];
    if (both > std::max(best[i - 1][j], best[i][j - 1])) return std::pair(i - 1, j - 1);
    return best[i - 1][j] > std::max(both, best[i][j - 1]) ? std::pair(i - 1, j)
                                                           : std::pair(i, j - 1);
  };
  for (int64_t i = 1; i <= tokens; ++i) {
    for (int64_t j = 1; j <= positions; ++j) {
      const auto [from_i, from_j] = previous(i, j);
      best[i][j] = best[from_i][from_j] + gains[i - 1][j - 1];
    }
  }
  std::vector<int64_t> starts(tokens);
  for (std::pair at(tokens, positions); at.first > 0 && at.second > 0;
       at = previous(at.first, at.second)) {
    starts[at.first - 1] = at.second - 1;
  }
  return starts;
}

}  // namespace

std::vector<int64_t> AlignTokens(const Tensor& attention, int64_t median_width) {
  const int64_t heads = attention.dim(1);
  Matrix mean(attention.dim(0), std::vector<float>(attention.dim(2)));
  for (int64_t head = 0; head < heads; ++head) {
    const Matrix rows = Standardize(attention, head);
    for (size_t token = 0; token < rows.size(); ++token) {
      const std::vector<float> smooth = MedianFilter(rows[token], median_width);
      for (size_t at = 0; at < smooth.size(); ++at) {
        mean[token][at] += smooth[at] / static_cast<float>(heads);
      }
    }
  }
  return DynamicTimeWarping(mean);
}

}  // namespace npukit::speech
