// What faults do to the tensors of a step.
#ifndef NPUKIT_CONFORMANCE_TEST_DEVICES_EDITS_H_
#define NPUKIT_CONFORMANCE_TEST_DEVICES_EDITS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sdk/tensor/tensor.h"

namespace npukit::conformance {

inline std::span<float> Floats(Tensor& tensor) { return tensor.mutable_values<float>(); }
inline std::span<int32_t> Ints(Tensor& tensor) { return tensor.mutable_values<int32_t>(); }

// Replaces each element with `change(value, index)`. It writes only what changes, so that the
// untouched pages of a huge tensor take no memory.
template <typename T, typename Change>
void Edit(Tensor& tensor, Change change) {
  int64_t index = 0;
  for (T& value : tensor.mutable_values<T>()) {
    const T changed = change(value, index++);
    if (changed != value) value = changed;
  }
}

// Makes element i what element `source(i)` was.
template <typename Source>
void Shuffle(Tensor& tensor, Source source) {
  const std::vector<float> old = tensor.ToFloats();
  Edit<float>(tensor, [&](float, int64_t i) { return old[source(i)]; });
}

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_TEST_DEVICES_EDITS_H_
