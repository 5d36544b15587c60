#include "conformance/judge/conditions.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "conformance/judge/interposer.h"
#include "conformance/judge/op_problem.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

struct Wording {
  Condition condition;
  std::string_view prefix;  // Of its outputs' names.
  std::string_view phrase;  // Before its failures.
};

constexpr Wording kWordings[] = {
    {Condition::kReloaded, "reloaded/", "after serializing and loading"},
    {Condition::kDisturbed, "disturbed/", "after other inputs and another program"},
    {Condition::kFresh, "fresh/", "with a new executable for each execution"}};

// Of each executable. Later executions follow one another, which is disturbance enough.
constexpr int kDisturbedExecutions = 2;

// A graph of more nodes has one neighbour, with a change in each node, as compiling it takes long.
constexpr size_t kSmallGraph = 16;

using MadeExecutable = absl::StatusOr<std::unique_ptr<BackendExecutable>>;

class Forwarded : public BackendExecutable {
 public:
  explicit Forwarded(std::function<absl::StatusOr<Executable>()> get) : get_(std::move(get)) {}

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, get_());
    return executable.Execute(Unwrap(parameters), Unwrap(outputs));
  }

 private:
  std::function<absl::StatusOr<Executable>()> get_;
};

absl::StatusOr<std::string> Serialized(const Plugin& plugin, const Graph& graph) {
  NPUKIT_ASSIGN_OR_RETURN(const Device compiler, Device::Open(plugin));
  NPUKIT_ASSIGN_OR_RETURN(const Executable executable, compiler.Compile(graph));
  NPUKIT_ASSIGN_OR_RETURN(const std::string bytes, executable.Serialize());
  // One that was loaded serializes as well as one that was compiled.
  NPUKIT_ASSIGN_OR_RETURN(const Executable loaded, compiler.Load(bytes));
  return loaded.Serialize();
}

MadeExecutable Reload(const Plugin& plugin, const Device& device, const Graph& graph) {
  NPUKIT_ASSIGN_OR_RETURN(std::string bytes, Serialized(plugin, graph));
  NPUKIT_ASSIGN_OR_RETURN(Executable loaded, device.Load(bytes));
  std::ranges::fill(bytes, '\xff');
  return std::make_unique<Forwarded>(
      [loaded = std::move(loaded)] { return absl::StatusOr<Executable>(loaded); });
}

MadeExecutable Refresh(const Plugin&, const Device& device, const Graph& graph) {
  NPUKIT_RETURN_IF_ERROR(device.Compile(graph).status());
  return std::make_unique<Forwarded>([&device, &graph] { return device.Compile(graph); });
}

// Values that an attribute might have in place of its own.
std::vector<Attribute> OtherValues(const AttributeDefinition& attribute, const Attribute& value) {
  std::vector<Attribute> others;
  if (const auto* number = std::get_if<double>(&value)) others = {2 * *number + 0.5};
  if (const auto* number = std::get_if<int64_t>(&value))
    others = {*number > 0 ? *number - 1 : 1, *number + 1};
  if (const auto* list = std::get_if<Shape>(&value)) {
    for (size_t i = 1; i < list->size(); ++i) {
      Shape swapped = *list;
      std::swap(swapped[i - 1], swapped[i]);
      others.emplace_back(swapped);
    }
  }
  if (const auto& choices = attribute.choices; !choices.empty()) {
    const auto at = std::ranges::find(choices, std::get<std::string>(value)) - choices.begin();
    others = {std::string(choices[(at + 1) % choices.size()])};
  }
  return others;
}

// Graphs of the same ops on the same types, which a cache of kernels must not take for this one.
// Each differs in the attributes of one name, or in the order of its nodes' first two operands.
std::vector<Graph> NeighboursOf(const Graph& graph) {
  std::map<std::string, Graph> neighbours;
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (!Computes(node.op) || IsCollective(node.op)) continue;
    const auto offer = [&](std::string_view kind, const Node& other) {
      if (other == node || InferType(graph, other).value_or(TensorType()) != node.type) return;
      neighbours.try_emplace(graph.nodes.size() > kSmallGraph ? "" : std::string(kind), graph)
          .first->second.nodes[id] = other;
    };
    if (node.operands.size() == 2 && node.op != Op::kGather) {
      Node swapped = node;
      std::swap(swapped.operands[0], swapped.operands[1]);
      offer("operands", swapped);
    }
    for (const AttributeDefinition& attribute : DefinitionOf(node.op).attributes) {
      if (attribute.op_set > 1) continue;
      for (const Attribute& value :
           OtherValues(attribute, node.attributes.find(attribute.name)->second)) {
        Node other = node;
        other.attributes.find(attribute.name)->second = value;
        offer(attribute.name, other);
      }
    }
  }
  std::vector<Graph> all;
  all.reserve(neighbours.size());
  for (auto& [kind, neighbour] : neighbours) all.push_back(std::move(neighbour));
  return all;
}

// Floats in reverse order, and anything else with its first axis reversed, which for indices is
// the batch. That leaves spans and slots as valid as they were.
Tensor Reversed(const Tensor& x) {
  const int64_t pieces = IsFloat(x.dtype()) || x.rank() == 0 ? x.elements() : x.dim(0);
  const int64_t size = x.type().bytes() / pieces;
  Tensor reversed = Tensor::Uninitialized(x.type());
  const std::byte* source = x.bytes().data();
  std::byte* target = reversed.mutable_bytes().data();
  for (int64_t i = 0; i < pieces; ++i)
    std::copy_n(source + i * size, size, target + (pieces - 1 - i) * size);
  return reversed;
}

// The runs on other values are not judged, and may even be refused.
class Disturbed : public BackendExecutable {
 public:
  Disturbed(const Device& device, const Graph& graph) : device_(device), graph_(graph) {}

  static MadeExecutable Create(const Plugin&, const Device& device, const Graph& graph) {
    auto made = std::make_unique<Disturbed>(device, graph);
    for (const Graph& neighbour : NeighboursOf(graph)) {
      NPUKIT_ASSIGN_OR_RETURN(made->neighbours_.emplace_back(), device.Compile(neighbour));
    }
    NPUKIT_ASSIGN_OR_RETURN(made->executable_, device.Compile(graph));
    return made;
  }

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    if (executions_++ < kDisturbedExecutions)
      NPUKIT_RETURN_IF_ERROR(Disturb(parameters, Unwrap(outputs)));
    return executable_.Execute(Unwrap(parameters), Unwrap(outputs));
  }

 private:
  absl::Status Disturb(std::span<BackendBuffer* const> parameters,
                       std::span<const Buffer> outputs) const {
    const std::vector<ValueId> ids = graph_.Parameters();
    const std::vector<Buffer> own = Unwrap(parameters);
    std::vector<Tensor> values(ids.size());
    std::vector<Tensor> decoys(ids.size());
    std::vector<Buffer> others(ids.size());
    const auto is_weight = [&](size_t i) {
      return ForwardedBuffer::Of(parameters[i]).options.constant_data != nullptr;
    };
    for (size_t i = 0; i < ids.size(); ++i) {
      const ForwardedBuffer& given = ForwardedBuffer::Of(parameters[i]);
      NPUKIT_ASSIGN_OR_RETURN(values[i], given.Snapshot(graph_.BufferType(ids[i])));
      decoys[i] = Reversed(values[i]);
      NPUKIT_ASSIGN_OR_RETURN(
          others[i], device_.CreateBuffer({decoys[i].type().bytes(), given.options.sharded,
                                           is_weight(i) ? decoys[i].bytes().data() : nullptr}));
      if (!is_weight(i)) NPUKIT_RETURN_IF_ERROR(others[i].Write(0, decoys[i].bytes()));
    }
    executable_.Execute(others, outputs).IgnoreError();
    bool indices_moved = false;
    for (size_t i = 0; i < ids.size(); ++i) {
      indices_moved |= values[i].dtype() == DType::kI32 &&
                       !std::ranges::equal(values[i].bytes(), decoys[i].bytes());
    }
    for (size_t i = 0; i < ids.size(); ++i) {
      if (is_weight(i)) continue;
      // As an index, -1 is no row, no slot, no block and an empty span.
      if (decoys[i].dtype() == DType::kI32 && !indices_moved)
        std::ranges::fill(decoys[i].mutable_values<int32_t>(), -1);
      NPUKIT_RETURN_IF_ERROR(own[i].Write(0, decoys[i].bytes()));
    }
    executable_.Execute(own, outputs).IgnoreError();
    for (const Executable& neighbour : neighbours_)
      neighbour.Execute(others, outputs).IgnoreError();
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!is_weight(i)) NPUKIT_RETURN_IF_ERROR(own[i].Write(0, values[i].bytes()));
    }
    return absl::OkStatus();
  }

  const Device& device_;
  const Graph& graph_;
  std::vector<Executable> neighbours_;
  Executable executable_;
  int executions_ = 0;
};

}  // namespace

absl::StatusOr<TensorMap> RunUnder(Condition condition, const Plugin& plugin,
                                   const Workload& workload) {
  const Interposer interposer = condition == Condition::kReloaded ? Reload
                                : condition == Condition::kFresh  ? Refresh
                                                                  : Disturbed::Create;
  return WithContext(RunThrough(interposer, plugin, workload),
                     kWordings[static_cast<int>(condition)].phrase);
}

absl::StatusOr<TensorMap> RunUnderEach(std::span<const Condition> conditions, const Plugin& plugin,
                                       const Workload& workload) {
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap first, workload(plugin));
  TensorMap outputs = first;
  for (const Condition condition : conditions) {
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap again, RunUnder(condition, plugin, workload));
    if (SameBits(again, first)) continue;
    for (const auto& [name, tensor] : again)
      outputs[absl::StrCat(kWordings[static_cast<int>(condition)].prefix, name)] = tensor;
  }
  return outputs;
}

absl::StatusOr<Judgement> JudgeEachRun(
    const TensorMap& outputs,
    absl::FunctionRef<absl::StatusOr<Judgement>(const TensorMap&)> judge) {
  NPUKIT_ASSIGN_OR_RETURN(Judgement first, judge(outputs));
  for (const Wording& wording : kWordings) {
    TensorMap run;
    for (const auto& [name, tensor] : outputs) {
      if (name.starts_with(wording.prefix)) run[name.substr(wording.prefix.size())] = tensor;
    }
    if (run.empty()) continue;
    NPUKIT_ASSIGN_OR_RETURN(Judgement again, judge(run));
    if (again.passed()) continue;
    if (first.passed()) {
      first = again;
      first.failure = absl::StrCat(wording.phrase, ": ", again.failure);
    }
    // A waiver must cover the worst run. A failure within its bounds is not one of size.
    first.ratio = std::max(first.ratio, again.ratio > 1 ? again.ratio : INFINITY);
  }
  return first;
}

std::optional<Condition> ConditionOf(std::string_view failure) {
  for (const Wording& wording : kWordings) {
    if (failure.starts_with(wording.phrase)) return wording.condition;
  }
  return std::nullopt;
}

bool SameBits(const TensorMap& a, const TensorMap& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.type() == y.second.type() &&
           std::memcmp(x.second.bytes().data(), y.second.bytes().data(), x.second.bytes().size()) ==
               0;
  });
}

}  // namespace npukit::conformance
