#include "conformance/judge/row_judge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "conformance/judge/choices.h"
#include "sdk/base/status.h"
#include "sdk/tensor/layout.h"

namespace npukit::conformance {
namespace {

using Row = std::span<const float>;

class Rows {
 public:
  explicit Rows(const Tensor& tensor) : values_(tensor.ToFloats()) {
    for (int64_t axis = tensor.rank(); axis-- > 0 && width_ < kLeastRowWidth;)
      width_ *= tensor.dim(axis);
  }

  size_t size() const { return values_.size() / width_; }
  Row operator[](size_t row) const { return Row(values_).subspan(row * width_, width_); }

 private:
  std::vector<float> values_;
  size_t width_ = 1;
};

// A tensor of four axes is a feature map. Its channels come first, but its rows are pixels: a
// channel that ReLU has almost emptied is too short for its relative error to mean anything.
Rows RowsOf(const std::string& name, const Tensor& tensor, const Rules& rules) {
  if (tensor.rank() != 4 || (rules.of_suite_1() && name != "last_hidden_state"))
    return Rows(tensor);
  return Rows(Transpose(tensor, std::array<int64_t, 4>{0, 2, 3, 1}));
}

// The mean over rows of the sum of their finite squares. If all are zeros it is 1, so that errors
// are absolute.
double MeanSquaredLength(const Rows& rows) {
  double sum = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const double value : rows[row]) sum += std::isfinite(value) ? value * value : 0;
  }
  return sum > 0 ? sum / rows.size() : 1;
}

// Infinite if `row` has a NaN or an infinity that `exact` lacks, or the other way round. A row of
// zeros, as ReLU leaves, has no length of its own, and takes `usual_squared_length`.
double RelativeError(Row row, Row exact, double usual_squared_length) {
  double difference = 0;
  double length = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    if (std::isfinite(row[i]) && std::isfinite(exact[i])) {
      const double error = double{row[i]} - exact[i];
      difference += error * error;
      length += double{exact[i]} * exact[i];
    } else if (row[i] != exact[i] && !(std::isnan(row[i]) && std::isnan(exact[i]))) {
      return std::numeric_limits<double>::infinity();
    }
  }
  return difference == 0 ? 0 : std::sqrt(difference / (length > 0 ? length : usual_squared_length));
}

double LogSumExp(Row row) {
  const double top = std::ranges::max(row);
  double sum = 0;
  for (const float logit : row) sum += std::exp(logit - top);
  return top + std::log(sum);
}

double KlDivergence(Row exact, Row row) {
  const double exact_total = LogSumExp(exact);
  const double total = LogSumExp(row);
  double divergence = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    const double log_p = exact[i] - exact_total;
    if (std::isfinite(log_p)) divergence += std::exp(log_p) * (log_p - (row[i] - total));
  }
  return divergence;
}

std::vector<int> BestFive(Row row) {
  std::vector<int> tokens(row.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  const auto end = tokens.begin() + std::min<size_t>(5, row.size());
  std::partial_sort(tokens.begin(), end, tokens.end(),
                    [&](int a, int b) { return row[a] > row[b] || (row[a] == row[b] && a < b); });
  return {tokens.begin(), end};
}

Agreement MeasureAgreement(const Rows& actual, const Rows& exact) {
  Agreement agreement;
  for (size_t row = 0; row < exact.size(); ++row) {
    agreement.max_kl = std::max(agreement.max_kl, KlDivergence(exact[row], actual[row]));
    const std::vector<int> want = BestFive(exact[row]);
    const std::vector<int> got = BestFive(actual[row]);
    agreement.top1 += want[0] == got[0];
    for (const int token : want) {
      agreement.top5 += static_cast<double>(std::ranges::count(got, token)) / want.size();
    }
  }
  agreement.top1 /= exact.size();
  agreement.top5 /= exact.size();
  return agreement;
}

// A run of the reference that is not exact, and how many times its error a device may show.
struct Yardstick {
  TensorMap outputs;
  double multiple;
};

// Raises the bound of each row to what `rounded` allows. False if that run overflowed.
bool RaiseBounds(const Rows& rounded, const Rows& exact, double multiple,
                 std::vector<double>& bounds) {
  const double usual = MeanSquaredLength(exact);
  std::vector<double> noise(exact.size());
  for (size_t row = 0; row < exact.size(); ++row) {
    noise[row] = RelativeError(rounded[row], exact[row], usual);
  }
  const double typical =
      std::sqrt(std::inner_product(noise.begin(), noise.end(), noise.begin(), 0.0) / noise.size());
  for (size_t row = 0; row < exact.size(); ++row) {
    bounds[row] = std::max(bounds[row], multiple * std::max(noise[row], typical));
  }
  return std::isfinite(typical);
}

void JudgeTensor(const std::string& name, const Rows& actual, const Rows& exact,
                 const std::vector<double>& bounds, Judgement& judgement) {
  const double usual = MeanSquaredLength(exact);
  for (size_t row = 0; row < exact.size(); ++row) {
    const double error = RelativeError(actual[row], exact[row], usual);
    const double bound = bounds[row];
    judgement.errors.push_back(error);
    judgement.bounds.push_back(bound);
    if (error > 0) judgement.ratio = std::max(judgement.ratio, error / bound);
    if (error <= bound || !judgement.passed()) continue;
    judgement.failure =
        std::isfinite(error)
            ? absl::StrFormat(
                  "row %d of %s is the first to depart: its relative error is %.3g, "
                  "and the bound is %.3g",
                  row, name, error, bound)
            : absl::StrFormat("row %d of %s has a NaN or an infinity, unlike the reference", row,
                              name);
  }
}

}  // namespace

// The reference sums in float64. At 16 bits a device's fp32 sums add nothing that shows, but at
// fp32 they outweigh the rounding of results, by about the root of their length.
double NoiseMultiple(DType precision) { return precision == DType::kF32 ? 32 : 4; }

absl::StatusOr<Judgement> JudgeRows(const Plugin& reference, const Workload& workload,
                                    DType precision, const TensorMap& actual, const Rules& rules) {
  const auto choices = actual.find(kChoices);
  const auto run = [&](const Plugin& on, std::vector<Ranking>& rankings) {
    return choices == actual.end() ? workload(on)
                                   : FollowChoices(choices->second, on, workload, rankings);
  };
  std::vector<Ranking> exact_rankings;
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap exact, run(reference, exact_rankings));
  std::vector<Yardstick> yardsticks;
  std::vector<NoisyRankings> noisy_rankings;
  Plugin rounding = reference;
  const auto add_yardstick = [&](double multiple) {
    noisy_rankings.push_back({.multiple = multiple});
    NPUKIT_ASSIGN_OR_RETURN(TensorMap outputs, run(rounding, noisy_rankings.back().rankings));
    yardsticks.push_back({std::move(outputs), multiple});
    return absl::OkStatus();
  };
  rounding.options.settings["round"] = "1";
  NPUKIT_RETURN_IF_ERROR(add_yardstick(NoiseMultiple(precision)));
  // Even the default numerics let fp32 sums truncate, though that cannot show at 16 bits.
  if (!rules.of_suite_1() &&
      ((precision == DType::kF32 && rules.allows_truncation) || rules.numerics != Numerics())) {
    rounding.options.settings["numerics"] = rules.numerics.ToText();
    NPUKIT_RETURN_IF_ERROR(add_yardstick(NoiseMultiple(DType::kBF16)));
  }
  Judgement judgement = JudgeChoices(exact_rankings, noisy_rankings);
  for (const auto& [name, tensor] : exact) {
    const auto found = actual.find(name);
    if (found == actual.end() || found->second.type() != tensor.type()) {
      return Judgement{absl::StrCat("there is no ", name, " of ", ToString(tensor.type()))};
    }
    const Rows exact_rows = RowsOf(name, tensor, rules);
    std::vector<double> bounds(exact_rows.size());
    for (const auto& [outputs, multiple] : yardsticks) {
      if (RaiseBounds(RowsOf(name, outputs.at(name), rules), exact_rows, multiple, bounds))
        continue;
      return InvalidArgument(name, " overflows ", NameOf(precision),
                             " on the reference itself; choose a wider precision");
    }
    JudgeTensor(name, RowsOf(name, found->second, rules), exact_rows, bounds, judgement);
    if (name == "logits" && tensor.rank() > 0 && tensor.dim(-1) >= kLeastRowWidth &&
        std::isfinite(judgement.ratio)) {
      judgement.agreement = MeasureAgreement(Rows(found->second), Rows(tensor));
    }
  }
  return judgement;
}

}  // namespace npukit::conformance
