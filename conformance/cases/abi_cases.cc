#include "conformance/cases/abi_cases.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <thread>
#include <utility>

#include "conformance/cases/expectations.h"
#include "conformance/cases/random.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"

namespace npukit::conformance {
namespace {

using Code = absl::StatusCode;
constexpr int64_t kElements = 67;

absl::Status ExpectInvalid(const absl::Status& status, std::string_view call) {
  return ExpectRefusal(status, Code::kInvalidArgument, call);
}

// An open device. Its graph adds small whole numbers, which every precision does exactly.
class Checks {
 public:
  static absl::StatusOr<Checks> Open(const Plugin& plugin, const Trial& trial) {
    NPUKIT_ASSIGN_OR_RETURN(Device device, OpenChips(plugin, 1));
    return Checks(plugin, trial, std::move(device));
  }

  absl::Status Description() {
    const DeviceInfo& info = device_.info();
    NPUKIT_RETURN_IF_ERROR(Expect(!info.name.empty() && !info.vendor.empty() &&
                                      !info.version.empty() && !info.fingerprint.empty(),
                                  "the name, vendor, version and fingerprint are set"));
    return Expect(info.memory_bytes > 0, "memory_bytes is set");
  }

  absl::Status Zeros() {
    for (const int64_t size : {1, 4099, 1 << 20}) {
      NPUKIT_RETURN_IF_ERROR(Upload(device_, Noise(size)).status());
      NPUKIT_ASSIGN_OR_RETURN(const Buffer buffer, device_.CreateBuffer({.size = size}));
      NPUKIT_RETURN_IF_ERROR(ExpectContents(buffer, Bytes(size), "a new buffer holds zeros"));
    }
    return absl::OkStatus();
  }

  absl::Status Ranges() {
    Bytes expected = Noise(4099);
    NPUKIT_ASSIGN_OR_RETURN(const Buffer buffer, Upload(device_, expected));
    for (const auto& [offset, size] : {std::pair{1, 1}, {63, 130}, {4092, 7}}) {
      const Bytes patch = Noise(size);
      std::ranges::copy(patch, expected.begin() + offset);
      NPUKIT_RETURN_IF_ERROR(buffer.Write(offset, patch));
      NPUKIT_RETURN_IF_ERROR(
          ExpectContents(buffer, patch, "a range reads back as it was written", offset));
    }
    return ExpectContents(buffer, expected, "a write changes only its range");
  }

  absl::Status Overwrites() {
    for (const int64_t size : {64, 4096, 70'001}) {
      NPUKIT_ASSIGN_OR_RETURN(const Buffer buffer, Upload(device_, Noise(size)));
      NPUKIT_ASSIGN_OR_RETURN(const Buffer zeros, device_.CreateBuffer({.size = size}));
      Bytes expected = Noise(size / 8);
      expected.resize(size);
      NPUKIT_RETURN_IF_ERROR(buffer.Write(0, expected));
      NPUKIT_RETURN_IF_ERROR(buffer.Write(size, std::span(expected).first(0)));
      NPUKIT_RETURN_IF_ERROR(
          ExpectContents(buffer, expected, "zeros are written as other bytes are"));
      NPUKIT_RETURN_IF_ERROR(buffer.CopyFrom(0, zeros, 0, size));
      NPUKIT_RETURN_IF_ERROR(ExpectContents(buffer, Bytes(size),
                                            "a buffer that was never written is copied as zeros"));
    }
    return absl::OkStatus();
  }

  // As tied embeddings are; and an output then becomes an input, in a buffer that is too large.
  absl::Status SharedParameters() {
    GraphBuilder b("doubling");
    b.AddOutput("y", b.Add({Op::kAdd, {b.Input("a", type_), b.Input("b", type_)}, {}, type_}));
    NPUKIT_ASSIGN_OR_RETURN(const Graph graph, std::move(b).Finish());
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, device_.Compile(graph));
    const auto filled = [&](float value) {
      return Tensor::FromFloats({kElements}, std::vector<float>(kElements, value)).As(type_.dtype);
    };
    NPUKIT_ASSIGN_OR_RETURN(Buffer x, Upload(device_, filled(3).bytes()));
    NPUKIT_ASSIGN_OR_RETURN(Buffer y, Upload(device_, Noise(3 * type_.bytes())));
    for (int i = 0; i < 4; ++i, std::swap(x, y))
      NPUKIT_RETURN_IF_ERROR(executable.Execute(std::array{x, x}, {&y, 1}));
    return ExpectValue(x, filled(48),
                       "one buffer may be two parameters, and an output the next input");
  }

  absl::Status AfterAnotherCloses() {
    NPUKIT_RETURN_IF_ERROR(Works());
    NPUKIT_RETURN_IF_ERROR(RoundTrip());
    NPUKIT_RETURN_IF_ERROR(Works());
    NPUKIT_ASSIGN_OR_RETURN(const std::string bytes, Serialized());
    NPUKIT_ASSIGN_OR_RETURN(const Executable loaded, device_.Load(bytes));
    return Adds(loaded);
  }

  absl::Status Copies() {
    const Bytes original = Noise(301);
    Bytes expected = Noise(517);
    NPUKIT_ASSIGN_OR_RETURN(const Buffer source, Constant(original));
    NPUKIT_ASSIGN_OR_RETURN(const Buffer target, Upload(device_, expected));
    NPUKIT_RETURN_IF_ERROR(target.CopyFrom(5, source, 33, 131));
    std::copy_n(&original[33], 131, &expected[5]);
    NPUKIT_RETURN_IF_ERROR(target.CopyFrom(300, target, 1, 217));
    std::copy_n(&expected[1], 217, &expected[300]);
    return ExpectContents(target, expected, "a copy moves exactly its range");
  }

  absl::Status GuardBytes() {
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, Compile());
    const Bytes guard = Noise(type_.bytes() + 131);
    std::array<Buffer, 3> buffers;
    for (Buffer& buffer : buffers) {
      NPUKIT_ASSIGN_OR_RETURN(buffer, Upload(device_, guard));
    }
    NPUKIT_ASSIGN_OR_RETURN(const Tensor sum, Add(executable, buffers[1]));
    Bytes expected = guard;
    std::ranges::copy(sum.bytes(), expected.begin());
    NPUKIT_RETURN_IF_ERROR(
        ExpectContents(buffers[1], expected, "the rest of an output buffer is untouched"));
    NPUKIT_RETURN_IF_ERROR(ExpectContents(buffers[0], guard, "other buffers are untouched"));
    return ExpectContents(buffers[2], guard, "other buffers are untouched");
  }

  absl::Status OutOfMemory() {
    const int64_t memory = std::min(device_.info().memory_bytes, int64_t{1} << 61);
    for (const int64_t size : {memory + 1, int64_t{-1}}) {
      NPUKIT_RETURN_IF_ERROR(ExpectRefusal(device_.CreateBuffer({.size = size}).status(),
                                           Code::kResourceExhausted, "a buffer past memory_bytes"));
    }
    return Works();
  }

  absl::Status UnknownOption() {
    Plugin plugin = plugin_;
    plugin.options.settings["npukit_no_such_option"] = "1";
    return ExpectRefusal(Device::Open(plugin).status(), Code::kUnimplemented, "an unknown option");
  }

  absl::Status UnknownOp() {
    // Device::Compile takes only valid graphs, so the op is renamed on its way to the device.
    static decltype(NpukitDeviceApi::compile) compile;
    compile = plugin_.api->compile;
    NpukitDeviceApi api = CopyOfTable(*plugin_.api);
    api.compile = [](NpukitDevice* device, const NpukitGraph* graph, NpukitExecutable** executable,
                     NpukitError* error) {
      const_cast<NpukitNode*>(graph->nodes[graph->num_nodes - 1])->op = "no_such_op";
      return compile(device, graph, executable, error);
    };
    NPUKIT_ASSIGN_OR_RETURN(const Checks renaming, Open({&api, plugin_.options}, trial_));
    const absl::Status status = renaming.Compile().status();
    NPUKIT_RETURN_IF_ERROR(ExpectRefusal(status, Code::kUnimplemented, "an unknown op"));
    return Expect(status.message().find("no_such_op") != std::string_view::npos,
                  "the message names the unknown op");
  }

  absl::Status BadRanges() {
    const Bytes contents = Noise(64);
    NPUKIT_ASSIGN_OR_RETURN(const Buffer buffer, Upload(device_, contents));
    Bytes piece = Noise(8);
    // As an unsigned offset, -4 wraps around when the size is added.
    for (const int64_t offset : {57, 64, -4}) {
      NPUKIT_RETURN_IF_ERROR(ExpectInvalid(buffer.Write(offset, piece), "a write past the end"));
      NPUKIT_RETURN_IF_ERROR(ExpectInvalid(buffer.Read(offset, piece), "a read past the end"));
      NPUKIT_RETURN_IF_ERROR(
          ExpectInvalid(buffer.CopyFrom(offset, buffer, 16, 8), "a copy to past the end"));
      NPUKIT_RETURN_IF_ERROR(
          ExpectInvalid(buffer.CopyFrom(16, buffer, offset, 8), "a copy from past the end"));
    }
    return ExpectContents(buffer, contents, "a refused call changes nothing");
  }

  absl::Status WriteToConstant() {
    const Bytes contents = Noise(64);
    NPUKIT_ASSIGN_OR_RETURN(const Buffer constant, Constant(contents));
    NPUKIT_ASSIGN_OR_RETURN(const Buffer other, Upload(device_, Noise(64)));
    NPUKIT_RETURN_IF_ERROR(ExpectInvalid(constant.Write(0, Noise(8)), "a write to a constant"));
    NPUKIT_RETURN_IF_ERROR(
        ExpectInvalid(constant.CopyFrom(0, other, 0, 8), "a copy to a constant"));
    return ExpectContents(constant, contents, "a constant buffer holds its data");
  }

  absl::Status BadBuffers() {
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, Compile());
    NPUKIT_ASSIGN_OR_RETURN(const Buffer x, Upload(device_, Bytes(type_.bytes())));
    NPUKIT_ASSIGN_OR_RETURN(const Buffer y, Upload(device_, Bytes(type_.bytes())));
    NPUKIT_ASSIGN_OR_RETURN(const Buffer small, Upload(device_, Bytes(type_.bytes() - 1)));
    const auto refused = [&](const std::vector<Buffer>& in, const std::vector<Buffer>& out,
                             const char* call) {
      return ExpectInvalid(executable.Execute(in, out), call);
    };
    NPUKIT_RETURN_IF_ERROR(refused({x}, {y}, "too few parameters"));
    NPUKIT_RETURN_IF_ERROR(refused({x, x, x}, {y}, "too many parameters"));
    NPUKIT_RETURN_IF_ERROR(refused({x, x}, {}, "too few outputs"));
    NPUKIT_RETURN_IF_ERROR(refused({x, small}, {y}, "a parameter that is too small"));
    NPUKIT_RETURN_IF_ERROR(refused({x, x}, {small}, "an output that is too small"));
    return Add(executable, y).status();
  }

  absl::Status RepeatedOutputs() {
    GraphBuilder b("repeated_outputs");
    const ValueId x = b.Input("x", type_);
    const ValueId column = b.Reshape(x, {kElements, 1});
    b.AddOutput("input", x);
    b.AddOutput("first", column);
    b.AddOutput("second", column);
    NPUKIT_ASSIGN_OR_RETURN(const Graph graph, std::move(b).Finish());
    const Tensor value =
        MadeStorable({.operands = {{random_.Normal(type_)}}}, trial_.rules.numerics)[0];
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, RunGraph(device_, graph, {{"x", value}}));
    for (const auto& [name, output] : outputs) {
      NPUKIT_RETURN_IF_ERROR(
          Expect(std::ranges::equal(output.bytes(), value.bytes()),
                 absl::StrCat("an input may be an output, and a value two outputs, but \"", name,
                              "\" starts with ", output.ToFloats()[0],
                              " for an input that starts with ", value.ToFloats()[0])));
    }
    return absl::OkStatus();
  }

  absl::Status RoundTrip() {
    NPUKIT_ASSIGN_OR_RETURN(std::string bytes, Serialized());
    NPUKIT_ASSIGN_OR_RETURN(Checks other, Open(plugin_, trial_));
    NPUKIT_ASSIGN_OR_RETURN(const Executable loaded, other.device_.Load(bytes));
    std::ranges::fill(bytes, '\0');
    return other.Adds(loaded);
  }

  absl::Status DamagedExecutable() {
    NPUKIT_ASSIGN_OR_RETURN(const std::string bytes, Serialized());
    NPUKIT_RETURN_IF_ERROR(Expect(!bytes.empty(), "an executable serializes to some bytes"));
    std::string flipped = bytes;
    flipped[random_.Below(std::ssize(bytes))] ^= 0x10;
    for (const std::string& damaged :
         {std::string(), std::string(999, 'x'), bytes.substr(0, bytes.size() - 1), flipped}) {
      NPUKIT_RETURN_IF_ERROR(ExpectInvalid(device_.Load(damaged).status(), "damaged bytes"));
    }
    return Works();
  }

  absl::Status ExecutableLifetimes() {
    std::vector<Executable> executables(8);
    for (Executable& executable : executables) {
      NPUKIT_ASSIGN_OR_RETURN(executable, Compile());
    }
    for (const int32_t i : random_.Permutation(std::ssize(executables))) {
      NPUKIT_RETURN_IF_ERROR(Adds(std::exchange(executables[i], {})));
    }
    return absl::OkStatus();
  }

  absl::Status DeviceLifetimes() {
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, Compile());
    for (int i = 0; i < 4; ++i) {
      NPUKIT_ASSIGN_OR_RETURN(Checks other, Open(plugin_, trial_));
      NPUKIT_RETURN_IF_ERROR(other.Works());
    }
    return Adds(executable);
  }

  absl::Status AnyThread() {
    absl::StatusOr<Executable> executable;
    std::thread([&] { executable = Compile(); }).join();
    absl::Status status = executable.status();
    for (int i = 0; i < 3 && status.ok(); ++i)
      std::thread([&] { status = Adds(*executable); }).join();
    return status;
  }

  // Threads that follow one another may have the same id, and these two cannot.
  absl::Status BetweenThreads() {
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, Compile());
    absl::Status status = Adds(executable);
    if (status.ok()) std::thread([&] { status = Adds(executable); }).join();
    return status.ok() ? Adds(executable) : status;
  }

  absl::Status OverlappingDevices() {
    std::array<absl::Status, 3> statuses;
    std::vector<std::thread> threads;
    threads.reserve(statuses.size());
    for (size_t i = 0; i < statuses.size(); ++i) {
      threads.emplace_back([this, i, &status = statuses[i]] {
        absl::StatusOr<Checks> own = Open(plugin_, {trial_.precision, trial_.seed + i});
        status = own.status();
        for (int round = 0; round < 30 && status.ok(); ++round) status = own->Works();
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (const absl::Status& status : statuses) NPUKIT_RETURN_IF_ERROR(status);
    return absl::OkStatus();
  }

 private:
  Checks(Plugin plugin, const Trial& trial, Device device)
      : plugin_(std::move(plugin)),
        trial_(trial),
        device_(std::move(device)),
        random_(trial.seed),
        type_{trial.precision, {kElements}} {}

  Bytes Noise(int64_t size) { return conformance::Noise(random_, size); }

  absl::StatusOr<Buffer> Constant(std::span<const std::byte> bytes) const {
    return device_.CreateBuffer({.size = std::ssize(bytes), .constant_data = bytes.data()});
  }

  // The graph is overwritten afterwards, since a device may not keep pointers into it.
  absl::StatusOr<Executable> Compile() const {
    GraphBuilder b("sum");
    b.AddOutput("y", b.Add({Op::kAdd, {b.Input("x", type_), b.Weight("w", type_)}, {}, type_}));
    NPUKIT_ASSIGN_OR_RETURN(Graph graph, std::move(b).Finish());
    absl::StatusOr<Executable> executable = device_.Compile(graph);
    for (Node& node : graph.nodes) {
      std::ranges::fill(node.type.shape, 1);
      std::ranges::fill(node.operands, 0);
    }
    return executable;
  }

  absl::StatusOr<std::string> Serialized() const {
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, Compile());
    return executable.Serialize();
  }

  // Checks a new sum, and gives it.
  absl::StatusOr<Tensor> Add(const Executable& executable, const Buffer& output) {
    std::array<std::vector<float>, 3> terms;
    for (int64_t i = 0; i < kElements; ++i) {
      terms[0].push_back(random_.Below(100));
      terms[1].push_back(random_.Below(100));
      terms[2].push_back(terms[0][i] + terms[1][i]);
    }
    const auto tensor = [&](int i) {
      return Tensor::FromFloats({kElements}, terms[i]).As(type_.dtype);
    };
    const Tensor weight = tensor(1);
    std::array<Buffer, 2> parameters;
    NPUKIT_ASSIGN_OR_RETURN(parameters[0], Upload(device_, tensor(0).bytes()));
    NPUKIT_ASSIGN_OR_RETURN(parameters[1], Constant(weight.bytes()));
    NPUKIT_RETURN_IF_ERROR(executable.Execute(parameters, {&output, 1}));
    NPUKIT_RETURN_IF_ERROR(ExpectValue(output, tensor(2), "whole numbers add exactly"));
    return tensor(2);
  }

  absl::Status Adds(const Executable& executable) {
    NPUKIT_ASSIGN_OR_RETURN(const Buffer output, device_.CreateBuffer({.size = type_.bytes()}));
    return Add(executable, output).status();
  }

  absl::Status Works() {
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, Compile());
    return Adds(executable);
  }

  Plugin plugin_;
  Trial trial_;
  Device device_;
  Random random_;
  TensorType type_;
};

constexpr std::pair<std::string_view, absl::Status (Checks::*)()> kChecks[] = {
    {"device/description", &Checks::Description},
    {"buffers/start_as_zeros", &Checks::Zeros},
    {"buffers/ranges", &Checks::Ranges},
    {"buffers/copies", &Checks::Copies},
    {"buffers/overwrites", &Checks::Overwrites},
    {"buffers/shared_parameters", &Checks::SharedParameters},
    {"buffers/guard_bytes", &Checks::GuardBytes},
    {"buffers/repeated_outputs", &Checks::RepeatedOutputs},
    {"errors/out_of_memory", &Checks::OutOfMemory},
    {"errors/unknown_option", &Checks::UnknownOption},
    {"errors/unknown_op", &Checks::UnknownOp},
    {"errors/bad_ranges", &Checks::BadRanges},
    {"errors/write_to_constant", &Checks::WriteToConstant},
    {"errors/bad_buffers", &Checks::BadBuffers},
    {"serialization/round_trip", &Checks::RoundTrip},
    {"serialization/damaged", &Checks::DamagedExecutable},
    {"lifetimes/executables", &Checks::ExecutableLifetimes},
    {"lifetimes/devices", &Checks::DeviceLifetimes},
    {"lifetimes/after_another_closes", &Checks::AfterAnotherCloses},
    {"threads/any_thread", &Checks::AnyThread},
    {"threads/between_threads", &Checks::BetweenThreads},
    {"threads/overlapping_devices", &Checks::OverlappingDevices},
};

}  // namespace

std::vector<Case> AbiCases() {
  std::vector<Case> cases;
  for (const auto& [name, check] : kChecks) {
    cases.push_back(
        {.name = absl::StrCat("abi/", name),
         .run = [check](const Plugin& plugin, const Trial& trial) -> absl::StatusOr<TensorMap> {
           NPUKIT_ASSIGN_OR_RETURN(Checks checks, Checks::Open(plugin, trial));
           NPUKIT_RETURN_IF_ERROR((checks.*check)());
           return TensorMap{};
         }});
  }
  return cases;
}

}  // namespace npukit::conformance
