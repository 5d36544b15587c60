#include "conformance/suites/pin.h"

#include <cmath>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sdk/base/checksum.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

constexpr std::array kPrecisions = {DType::kF32, DType::kBF16, DType::kF16};

// In log2 of a bound. Hosts differ in the last bits of the reference's float64, which moves a bound
// by far less than the first. A model's fp32 bound is the exception: among its millions of values
// one may round to the other fp32 neighbour, and all the rounding noise after it is then drawn
// anew.
constexpr double kTolerance = 1e-4;
constexpr double kFp32ModelTolerance = 0.15;

bool IsModel(std::string_view name) { return name.starts_with("model/"); }

// What a case has sent. The order is left out, since some cases call from several threads.
struct Traffic {
  std::multiset<std::string> calls;
  std::set<std::string> vocabulary;  // Each op with its element type and its attributes' keys.
};

// The functions of the ABI carry no context of the caller's, so this is global.
struct Recorder {
  std::mutex mutex;
  NpukitDeviceApi inner = {};
  Traffic traffic;
} recorder;

template <typename... Parts>
void Record(const Parts&... parts) {
  const std::scoped_lock lock(recorder.mutex);
  recorder.traffic.calls.insert(absl::StrCat(parts...));
}

uint64_t DigestOf(const void* data, uint64_t size) {
  return data == nullptr ? 0 : Checksum({static_cast<const std::byte*>(data), size});
}

std::string Spell(const NpukitAttribute& attribute) {
  switch (attribute.kind) {
    case NPUKIT_ATTRIBUTE_INT:
      return absl::StrCat(attribute.int_value);
    case NPUKIT_ATTRIBUTE_FLOAT:
      return absl::StrFormat("%.9e", attribute.float_value);
    case NPUKIT_ATTRIBUTE_STRING:
      return attribute.string_value;
    default:
      return absl::StrJoin(std::span(attribute.ints, attribute.num_ints), ",");
  }
}

void RecordGraph(const NpukitGraph& graph) {
  std::string text;
  for (const NpukitNode* node : std::span(graph.nodes, graph.num_nodes)) {
    std::string word = absl::StrCat(node->op, " ", node->dtype, " ", node->num_operands);
    std::string values;
    for (const NpukitAttribute* attribute : std::span(node->attributes, node->num_attributes)) {
      absl::StrAppend(&word, " ", attribute->key);
      absl::StrAppend(&values, " ", Spell(*attribute));
    }
    absl::StrAppend(&text, word, values, " [",
                    absl::StrJoin(std::span(node->shape, node->rank), ","), "] ",
                    absl::StrJoin(std::span(node->operands, node->num_operands), ","), "\n");
    const std::scoped_lock lock(recorder.mutex);
    recorder.traffic.vocabulary.insert(word);
  }
  Record("compile ", graph.num_chips, "\n", text,
         absl::StrJoin(std::span(graph.outputs, graph.num_outputs), ","));
}

// The table of `inner`, with the calls that carry a case's questions recorded on their way.
NpukitDeviceApi StartRecording(const NpukitDeviceApi& inner) {
  recorder.inner = inner;
  recorder.traffic = {};
  NpukitDeviceApi api = inner;
  api.open = [](const NpukitOpenArgs* args, NpukitDevice** device, NpukitError* error) {
    Record("open ", args->num_chips, " ", args->host_threads, " ", args->num_options);
    return recorder.inner.open(args, device, error);
  };
  api.buffer_create = [](NpukitDevice* device, const NpukitBufferArgs* args, NpukitBuffer** buffer,
                         NpukitError* error) {
    const NpukitStatus status = recorder.inner.buffer_create(device, args, buffer, error);
    // A size that is meant to be refused follows from the device's memory.
    Record("create ", status == NPUKIT_OK ? args->size : 0, " ", args->sharded, " ",
           DigestOf(args->constant_data, args->size));
    return status;
  };
  api.buffer_write = [](NpukitBuffer* buffer, uint64_t offset, const void* data, uint64_t size,
                        NpukitError* error) {
    Record("write ", offset, " ", DigestOf(data, size));
    return recorder.inner.buffer_write(buffer, offset, data, size, error);
  };
  api.buffer_read = [](NpukitBuffer* buffer, uint64_t offset, void* data, uint64_t size,
                       NpukitError* error) {
    Record("read ", offset, " ", size);
    return recorder.inner.buffer_read(buffer, offset, data, size, error);
  };
  api.buffer_copy = [](NpukitBuffer* target, uint64_t target_offset, NpukitBuffer* source,
                       uint64_t source_offset, uint64_t size, NpukitError* error) {
    Record("copy ", target_offset, " ", source_offset, " ", size);
    return recorder.inner.buffer_copy(target, target_offset, source, source_offset, size, error);
  };
  api.compile = [](NpukitDevice* device, const NpukitGraph* graph, NpukitExecutable** executable,
                   NpukitError* error) {
    RecordGraph(*graph);
    return recorder.inner.compile(device, graph, executable, error);
  };
  api.load = [](NpukitDevice* device, const void* data, size_t size, NpukitExecutable** executable,
                NpukitError* error) {
    Record("load");
    return recorder.inner.load(device, data, size, executable, error);
  };
  api.execute = [](NpukitExecutable* executable, const NpukitExecuteArgs* args,
                   NpukitError* error) {
    Record("execute ", args->num_parameters, " ", args->num_outputs);
    return recorder.inner.execute(executable, args, error);
  };
  return api;
}

double MeanLog2(const std::vector<double>& bounds) {
  double sum = 0;
  for (const double bound : bounds) sum += bound > 0 ? std::log2(bound) / bounds.size() : 0;
  return sum;
}

}  // namespace

absl::StatusOr<Pin> Pin::Parse(std::string_view line) {
  const std::vector<std::string> words = absl::StrSplit(line, ' ');
  Pin pin;
  bool valid = words.size() == 2 + pin.log_bounds.size();
  for (size_t i = 0; valid && i < pin.log_bounds.size(); ++i) {
    valid = absl::SimpleAtod(words[2 + i], &pin.log_bounds[i]);
  }
  if (!valid) return InvalidArgument("\"", line, "\" is not a name, a digest and three numbers");
  pin.name = words[0];
  pin.traffic = words[1];
  return pin;
}

std::string Pin::Line() const {
  return absl::StrFormat("%s %s %.5f %.5f %.5f", name, traffic, log_bounds[0], log_bounds[1],
                         log_bounds[2]);
}

absl::StatusOr<Pin> MeasurePin(const Case& test, int64_t suite, const Plugin& reference) {
  Pin pin{.name = test.name};
  const NpukitDeviceApi api = StartRecording(*reference.api);
  for (size_t i = 0; i < kPrecisions.size(); ++i) {
    const Trial trial{kPrecisions[i], Checksum(test.name, i), {.suite = suite}};
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, test.run({&api, reference.options}, trial));
    if (!test.judge) continue;
    NPUKIT_ASSIGN_OR_RETURN(const Judgement judgement, test.judge(reference, trial, outputs));
    pin.log_bounds[i] = MeanLog2(judgement.bounds);
  }
  const Traffic& sent = recorder.traffic;
  pin.traffic =
      absl::StrFormat("%016x", Checksum(IsModel(test.name) ? absl::StrJoin(sent.vocabulary, "\n")
                                                           : absl::StrJoin(sent.calls, "\n")));
  return pin;
}

absl::Status CheckPin(const Pin& found, const Pin& pinned) {
  if (found.name != pinned.name) return InvalidArgument("the pin is of ", pinned.name);
  if (found.traffic != pinned.traffic) {
    return InvalidArgument(IsModel(found.name) ? "it asks a device for other ops or attributes"
                                               : "it sends a device other graphs or values");
  }
  for (size_t i = 0; i < kPrecisions.size(); ++i) {
    const bool noisy = IsModel(found.name) && kPrecisions[i] == DType::kF32;
    const double change = found.log_bounds[i] - pinned.log_bounds[i];
    if (std::abs(change) <= (noisy ? kFp32ModelTolerance : kTolerance)) continue;
    return InvalidArgument("its bounds for ", NameOf(kPrecisions[i]), " are ", std::exp2(change),
                           " times what they were");
  }
  return absl::OkStatus();
}

}  // namespace npukit::conformance
