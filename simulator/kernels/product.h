// The operands of a matrix product, in the types that they are stored in.
#ifndef NPUKIT_SIMULATOR_KERNELS_PRODUCT_H_
#define NPUKIT_SIMULATOR_KERNELS_PRODUCT_H_

#include <cstddef>
#include <cstdint>

#include "sdk/tensor/dtype.h"

namespace npukit::sim {

struct MatrixView {
  std::byte* data = nullptr;
  DType dtype = DType::kF32;
  int64_t pitch = 0;  // Bytes from one row to the next.

  std::byte* Row(int64_t row) const { return data + row * pitch; }
  float* Floats(int64_t row) const { return reinterpret_cast<float*>(Row(row)); }

  // The part from that element on. An absent matrix stays absent.
  MatrixView From(int64_t row, int64_t column = 0) const {
    return data == nullptr ? *this : MatrixView{Row(row) + column * SizeOf(dtype), dtype, pitch};
  }
};

// c[m,n] = a[m,k] x b, where c is f32.
struct Gemm {
  bool has_e2m1() const { return code_values != nullptr && bits == 4 && code_values[7] == 6; }
  bool has_e4m3() const { return code_values != nullptr && bits == 8 && code_values[126] == 448; }
  int64_t ScaleRow(int64_t row) const {
    return block_rows == 1 ? row : (first_row + row) / block_rows;
  }

  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  MatrixView a;
  MatrixView b;
  MatrixView c;
  bool transposed = false;  // b is [n,k] instead of [k,n].
  bool accumulate = false;

  // If `bits` is not 0, b holds transposed codes, and code i of a row is in group
  // (origin + i) / group of that row's scales and zero points. The latter may be absent.
  // The rows of neither have padding.
  int bits = 0;
  int64_t group = 1;
  int64_t origin = 0;
  MatrixView scales;
  MatrixView zero_points;

  // Set if the codes are floats: the value of each. Row j of such codes has the scales in row
  // (first_row + j) / block_rows.
  const float* code_values = nullptr;
  int64_t block_rows = 1;
  int64_t first_row = 0;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_KERNELS_PRODUCT_H_
