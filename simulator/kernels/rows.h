// SIMD loops over runs of floats, chosen for the host at run time. A target may be its source.
// Nothing needs alignment, and nothing is touched past `count`.
#ifndef NPUKIT_SIMULATOR_KERNELS_ROWS_H_
#define NPUKIT_SIMULATOR_KERNELS_ROWS_H_

#include <cstddef>
#include <cstdint>

#include "sdk/ir/ops.h"
#include "sdk/tensor/dtype.h"

namespace npukit::sim {

enum class Arithmetic : uint8_t { kAdd, kSub, kMul, kDiv, kMax };

void Widen(DType dtype, const std::byte* source, float* target, int64_t count);
void Narrow(const float* source, DType dtype, std::byte* target, int64_t count);

void Combine(Arithmetic op, const float* a, const float* b, float* target, int64_t count);
void Activate(Activation activation, const float* source, float* target, int64_t count);

// target = source * scale + shift
void ScaleShift(const float* source, float scale, float shift, float* target, int64_t count);

// target = exp(source * scale - shift), with the product rounded. Returns its sum.
float ExpAndSum(const float* source, float scale, float shift, float* target, int64_t count);

float Sum(const float* source, int64_t count);
float SumOfSquares(const float* source, int64_t count);

// Unspecified if there is a NaN.
float Maximum(const float* source, int64_t count);

// Rotates the pairs (head[i], head[count + i]) in place, by cosines and then sines in `table`.
void Rotate(const float* table, float* head, int64_t count);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_ROWS_H_
