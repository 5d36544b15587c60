#ifndef NPUKIT_MODELS_AUDIO_FOURIER_H_
#define NPUKIT_MODELS_AUDIO_FOURIER_H_

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace npukit {

// The discrete Fourier transform at any length. Its cost is the length times the sum of the
// length's prime factors.
class FourierTransform {
 public:
  explicit FourierTransform(int64_t length);

  // The result has the signal's length, and lasts until the next call.
  std::span<const std::complex<double>> Apply(std::span<const double> signal);

 private:
  void Transform(const double* signal, int64_t length, std::complex<double>* spectrum);

  std::vector<std::complex<double>> roots_;
  std::vector<std::complex<double>> spectrum_;
  std::vector<std::complex<double>> parts_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_AUDIO_FOURIER_H_
