// Builds ONNX models in memory and runs them. Only session.cc sees ONNX Runtime's headers.
#ifndef NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_SESSION_H_
#define NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_SESSION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "conformance/stacks/onnxruntime/graph.h"

namespace npukit::ort {

// The name of a value in an ONNX graph.
using Name = std::string;

using Attributes = std::vector<
    std::pair<std::string, std::variant<int64_t, float, std::string, std::vector<int64_t>>>>;

// In the shape of a model's input or output, an axis whose length each run chooses.
inline constexpr int64_t kDynamic = -1;

// A tensor in the caller's memory.
struct View {
  Type type;
  void* data = nullptr;
};

struct RuntimeOptions {
  bool optimize = true;     // Whether ONNX Runtime may rewrite and fuse nodes.
  bool workarounds = true;  // Whether to avoid the kernels that docs/stacks.md finds fault with.
};

// ONNX Runtime's environment, with telemetry off. It must outlive its sessions.
class Runtime {
 public:
  explicit Runtime(RuntimeOptions options);
  ~Runtime();

  static std::string Version();
  const RuntimeOptions& options() const { return options_; }

 private:
  friend class ModelBuilder;
  struct State;

  RuntimeOptions options_;
  std::unique_ptr<State> state_;
};

class Session {
 public:
  Session(Session&&) noexcept;
  ~Session();

  // Takes both lists in the order in which the builder declared them. Nothing is copied.
  void Run(const std::vector<View>& inputs, const std::vector<View>& outputs);

 private:
  friend class ModelBuilder;
  struct State;

  explicit Session(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

class ModelBuilder {
 public:
  explicit ModelBuilder(const Runtime& runtime);
  ~ModelBuilder();

  const RuntimeOptions& options() const { return runtime_.options(); }

  Name Input(const Type& type);
  void Output(const Name& value, const Type& type);

  // A node of ONNX's default domain, with one result.
  Name Op(const std::string& op, const std::vector<Name>& operands,
          const Attributes& attributes = {});

  // Constants: an fp32 scalar, an int64 scalar, an int64 vector, and a tensor of one repeated byte.
  Name Float(float value);
  Name Int(int64_t value);
  Name Ints(const std::vector<int64_t>& values);
  Name Filled(const Type& type, uint8_t byte);

  // Adds no node if the two types are the same.
  Name Cast(const Name& x, int32_t from, int32_t to);
  Name CastToInt64(const Name& x);

  Name Reshape(const Name& x, const Shape& shape) { return Op("Reshape", {x, Ints(shape)}); }
  Name Transpose(const Name& x, const Shape& perm) {
    return Op("Transpose", {x}, {{"perm", perm}});
  }
  Name Concat(const std::vector<Name>& parts, int64_t axis) {
    return Op("Concat", parts, {{"axis", axis}});
  }
  Name Slice(const Name& x, int64_t axis, int64_t start, int64_t size) {
    return Op("Slice", {x, Ints({start}), Ints({start + size}), Ints({axis})});
  }

  Session Build() &&;

 private:
  struct State;

  const Runtime& runtime_;
  std::unique_ptr<State> state_;
};

}  // namespace npukit::ort

#endif  // NPUKIT_CONFORMANCE_STACKS_ONNXRUNTIME_SESSION_H_
