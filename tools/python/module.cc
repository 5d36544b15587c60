// The extension module npukit._core. npukit/_core.pyi describes it.
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "models/families/architecture.h"
#include "nanobind/nanobind.h"
#include "nanobind/ndarray.h"
#include "nanobind/stl/map.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/unique_ptr.h"
#include "nanobind/stl/vector.h"
#include "sdk/base/status.h"
#include "sdk/runtime/execution_hook.h"
#include "tools/cli/device_flags.h"
#include "tools/python/runtime.h"

namespace npukit::python {
namespace {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

void Raise(const absl::Status& status) {
  if (status.ok()) return;
  // A signal's handler has raised its own.
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  PyObject* type = PyExc_ValueError;
  if (absl::IsUnimplemented(status)) type = PyExc_NotImplementedError;
  if (absl::IsNotFound(status)) type = PyExc_FileNotFoundError;
  if (absl::IsInternal(status) || absl::IsUnknown(status) || absl::IsAborted(status))
    type = PyExc_RuntimeError;
  const std::string message(status.message());
  const nb::object text =
      nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace"));
  PyErr_SetObject(type, text.ptr());
  throw nb::python_error();
}

template <typename T>
T Raise(absl::StatusOr<T> result) {
  Raise(result.status());
  return *std::move(result);
}

// Shares the array's memory, if that is aligned.
Tensor ToTensor(const std::string& name, nb::handle value) {
  using Code = nb::dlpack::dtype_code;
  static const std::map<std::pair<Code, int>, DType> kTypes = {
      {{Code::Float, 32}, DType::kF32}, {{Code::Float, 16}, DType::kF16},
      {{Code::Float, 64}, DType::kF64}, {{Code::Bfloat, 16}, DType::kBF16},
      {{Code::Int, 64}, DType::kI64},   {{Code::Int, 32}, DType::kI32},
      {{Code::Int, 16}, DType::kI16},   {{Code::Int, 8}, DType::kI8},
      {{Code::UInt, 8}, DType::kU8},    {{Code::Bool, 8}, DType::kBool}};
  Array array;
  if (!nb::try_cast(value, array) || !array.is_valid())
    throw nb::type_error(absl::StrCat("`", name, "` must be a tensor on the CPU").c_str());
  const auto found = kTypes.find({static_cast<Code>(array.dtype().code), array.dtype().bits});
  if (found == kTypes.end())
    throw nb::type_error(
        absl::StrCat("`", name, "` has a dtype that npukit does not take").c_str());
  const TensorType type{found->second, Shape(array.shape_ptr(), array.shape_ptr() + array.ndim())};
  Raise(WithContext(ValidateShape(type.shape), absl::StrCat("`", name, "`")));
  if (type.elements() == 0)
    Raise(InvalidArgument("`", name, "` is empty: its shape is ", ToString(type.shape)));
  if (reinterpret_cast<uintptr_t>(array.data()) % SizeOf(type.dtype) != 0)
    Raise(InvalidArgument("`", name, "` is not aligned; clone it"));
  return Tensor::View(type, array.data(), std::make_shared<Array>(array));
}

TensorMap ToTensors(const nb::dict& values) {
  TensorMap tensors;
  for (const auto& [key, value] : values) {
    const std::string name = nb::str(key).c_str();
    tensors[name] = ToTensor(name, value);
  }
  return tensors;
}

nb::object ToTorch(const Tensor& tensor) {
  auto* const held = new Tensor(tensor.As(DType::kF32));
  const nb::capsule owner(held, [](void* data) noexcept { delete static_cast<Tensor*>(data); });
  const std::vector<size_t> shape(held->shape().begin(), held->shape().end());
  return nb::ndarray<nb::pytorch, float>(held->mutable_values<float>().data(), shape.size(),
                                         shape.data(), owner)
      .cast();
}

// Runs `work` without the GIL, and lets signal handlers run between its graphs.
template <typename Work>
auto Released(Work work) {
  using Clock = std::chrono::steady_clock;
  const auto run = [&] {
    const nb::gil_scoped_release release;
    const ExecutionHook hook([last = Clock::now()]() mutable {
      if (Clock::now() - last < std::chrono::milliseconds(100)) return absl::OkStatus();
      last = Clock::now();
      const nb::gil_scoped_acquire acquire;
      return PyErr_CheckSignals() == 0 ? absl::OkStatus() : absl::CancelledError();
    });
    return work();
  };
  return Raise(run());
}

struct Handle {
  // Threads take turns.
  template <typename Work>
  auto Call(Work work) {
    return Released([&] {
      const std::scoped_lock lock(mutex);
      return work(*runtime);
    });
  }

  std::unique_ptr<Runtime> runtime;
  std::mutex mutex;
};

std::unique_ptr<Handle> Open(const std::string& name, const std::string& options,
                             const std::string& device,
                             const std::vector<std::string>& device_options, int64_t threads) {
  auto handle = std::make_unique<Handle>();
  handle->runtime = Released([&]() -> absl::StatusOr<std::unique_ptr<Runtime>> {
    NPUKIT_ASSIGN_OR_RETURN(const Json json, Json::Parse(options));
    NPUKIT_ASSIGN_OR_RETURN(Plugin plugin,
                            DeviceFlags{device, device_options, threads}.GetPlugin());
    return Runtime::Open(name, json, std::move(plugin));
  });
  return handle;
}

// "generates", "encodes", or empty for a model that has no family here.
std::string KindOf(const std::string& config) {
  const absl::StatusOr<const Architecture*> found =
      FindArchitecture({Raise(Json::Parse(config)), "config.json"});
  return !found.ok() ? "" : (*found)->is_encoder_only() ? "encodes" : "generates";
}

nb::object Step(Handle& self, const std::vector<std::vector<int32_t>>& blocks,
                const std::vector<int64_t>& lengths, const std::vector<std::vector<int32_t>>& ids) {
  if (blocks.size() != lengths.size())
    Raise(InvalidArgument("`blocks` and `lengths` differ in length"));
  std::vector<CacheView> caches;
  caches.reserve(blocks.size());
  for (size_t i = 0; i < blocks.size(); ++i)
    caches.push_back({.blocks = blocks[i], .length = lengths[i]});
  return ToTorch(self.Call([&](Runtime& runtime) { return runtime.Step(caches, ids); }));
}

void DefinePasses(nb::class_<Handle>& runtime) {
  runtime.def("forward", [](Handle& self, const nb::dict& given) {
    const TensorMap inputs = ToTensors(given);
    nb::dict outputs;
    for (const auto& [name, tensor] : self.Call([&](Runtime& own) { return own.Forward(inputs); }))
      outputs[name.c_str()] = ToTorch(tensor);
    return outputs;
  });
  runtime.def("encode", [](Handle& self, const nb::dict& given) {
    const TensorMap inputs = ToTensors(given);
    return ToTorch(self.Call([&](Runtime& own) { return own.Encode(inputs); }));
  });
  runtime.def("begin", [](Handle& self, Batch& batch, const nb::dict& given, bool all_logits) {
    const TensorMap inputs = ToTensors(given);
    return ToTorch(self.Call([&](Runtime& own) { return own.Begin(batch, inputs, all_logits); }));
  });
  runtime.def("extend", [](Handle& self, Batch& batch, nb::handle given, bool all_logits) {
    const Tensor ids = ToTensor("input_ids", given);
    return ToTorch(self.Call([&](Runtime& own) { return own.Extend(batch, ids, all_logits); }));
  });
  runtime.def("reorder", [](Handle& self, Batch& batch, const std::vector<int64_t>& sources) {
    self.Call([&](Runtime& own) { return own.Reorder(batch, sources); });
  });
  runtime.def("crop", [](Handle& self, Batch& batch, int64_t tokens) {
    self.Call([&](Runtime& own) { return own.Crop(batch, tokens); });
  });
  runtime.def("step", Step);
}

void Define(nb::module_& module) {
  using Text = absl::StatusOr<std::string>;
  nb::set_leak_warnings(false);
  module.def("kind_of", KindOf).def("open", Open);
  nb::class_<Batch>(module, "Batch").def(nb::init<>()).def("copy", [](const Batch& self) {
    return self.Detached();
  });
  nb::class_<Handle> runtime(module, "Runtime");
  DefinePasses(runtime);
  runtime.def("folder", [](Handle& self) {
    return self.Call([](Runtime& own) { return Text(own.folder()); });
  });
  runtime.def("options", [](Handle& self) {
    return self.Call([](Runtime& own) { return Text(own.compiled().ToJson().Dump()); });
  });
  runtime.def("save", [](Handle& self, const std::string& path, const std::string& assets) {
    self.Call([&](Runtime& own) { return own.Save(path, assets); });
  });
  runtime.def("counters", [](Handle& self) {
    const Counters counters =
        self.Call([](Runtime& own) { return absl::StatusOr<Counters>(own.usage().device); });
    return std::map<std::string, double>(counters.begin(), counters.end());
  });
  runtime.def("report", [](Handle& self, const std::string& kind) {
    return self.Call([&](Runtime& own) -> Text {
      NPUKIT_ASSIGN_OR_RETURN(Model* const model, own.Reserve({}));
      return model->device().Report(kind);
    });
  });
}

}  // namespace
}  // namespace npukit::python

// NOLINTNEXTLINE: the macro's own code.
NB_MODULE(_core, module) { npukit::python::Define(module); }
