#ifndef NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_STEP_H_
#define NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_STEP_H_

#include <cstddef>
#include <vector>

namespace npukit::ort {

// Where each node's value lies during one execution, by the node's index. It is null for a value
// that stays inside a session.
using Addresses = std::vector<std::byte*>;

// A part of a program, which reads some values and writes others.
class Step {
 public:
  virtual ~Step() = default;
  virtual void Run(const Addresses& values) = 0;
};

}  // namespace npukit::ort

#endif  // NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_STEP_H_
