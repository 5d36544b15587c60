#include "models/audio/fourier.h"

#include <algorithm>
#include <numbers>

#include "absl/log/check.h"

namespace npukit {

FourierTransform::FourierTransform(int64_t length) : spectrum_(length), parts_(length) {
  for (int64_t i = 0; i < length; ++i) {
    roots_.push_back(std::polar(1.0, -2 * std::numbers::pi * i / length));
  }
}

std::span<const std::complex<double>> FourierTransform::Apply(std::span<const double> signal) {
  CHECK_EQ(signal.size(), roots_.size());
  Transform(signal.data(), std::ssize(signal), spectrum_.data());
  return spectrum_;
}

// Cooley-Tukey: transforms `radix` interleaved subsequences, then combines them.
void FourierTransform::Transform(const double* signal, int64_t length,
                                 std::complex<double>* spectrum) {
  const int64_t total = std::ssize(roots_);
  const int64_t stride = total / length;
  int64_t radix = std::min<int64_t>(2, length);
  while (length % radix != 0) ++radix;
  const int64_t part = length / radix;
  for (int64_t r = 0; r < radix; ++r) {
    if (part == 1) {
      spectrum[r] = signal[r * stride];
    } else {
      Transform(signal + r * stride, part, spectrum + r * part);
    }
  }
  std::copy_n(spectrum, length, parts_.begin());
  for (int64_t k = 0, within = 0; k < length; ++k) {
    std::complex<double> sum = parts_[within];
    for (int64_t r = 1, root = 0; r < radix; ++r) {
      root += k * stride;
      if (root >= total) root -= total;
      sum += roots_[root] * parts_[r * part + within];
    }
    spectrum[k] = sum;
    if (++within == part) within = 0;
  }
}

}  // namespace npukit
