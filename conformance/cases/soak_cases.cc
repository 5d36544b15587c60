#include "conformance/cases/soak_cases.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "conformance/cases/expectations.h"
#include "conformance/cases/growth_watch.h"
#include "conformance/cases/op_case.h"
#include "conformance/cases/shift_program.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

// Past the end of a 16-bit counter.
constexpr int64_t kManyRounds = 66'000;

// For the ops of an optional feature, and for what is slower than an execution.
constexpr int64_t kFewerRounds = 4'400;

// Two sets of buffers take turns, and are now and then rewritten with the next set of values. The
// last set comes only late, and has the longest spans, as a sequence that has grown does.
constexpr int kBufferSets = 2;
constexpr int kValueSets = 3;
constexpr int kRewriteEvery = 16;
constexpr int64_t kSteadyRounds = 5000;

std::string PromiseOf(Op op) {
  return absl::StrCat("the op ", NameOf(op),
                      " repeats the bits of its first execution on these values");
}

// Small problems of the given ops. Every set of values has the weights of the first.
std::vector<OpProblem> ProblemsOf(const Spaces& spaces, const Trial& trial, int value_set) {
  std::vector<OpProblem> problems;
  for (const OpSpace& space : spaces) {
    const auto draw = [&](int set) {
      Trial own = trial;
      own.seed += problems.size() * kValueSets + set;
      Point point = space.PointAt(&Dimension::lean);
      point.seed = own.seed;
      // A sum in another order shows only if it is long enough, and is not rounded to 16 bits.
      for (const auto& [dimension, size] : {std::pair{"depth", 36}, {"columns", 5}}) {
        if (point.sizes.contains(dimension)) point.sizes[dimension] = size;
      }
      if (point.sizes.contains("depth")) point.levels[kTypes] = kWideResult;
      return DrawProblem(space.RecipeAt(point), own);
    };
    OpProblem problem = draw(value_set);
    const OpProblem first = draw(0);
    for (size_t i = 0; i < problem.operands.size(); ++i) {
      if (problem.operands[i].kind == Op::kWeight) problem.operands[i] = first.operands[i];
    }
    if (problem.attributes.contains("softcap") && value_set < kValueSets - 1) {
      const std::span<int32_t> spans = problem.operands[3].value.mutable_values<int32_t>();
      for (size_t i = 0; i < spans.size(); i += 2)
        spans[i + 1] = std::min(spans[i + 1], spans[i] + 2 + value_set);
    }
    problems.push_back(std::move(problem));
  }
  return problems;
}

// Runs one graph of all the ops again and again. Its outputs are those of the first execution on
// each set of values, as "SET/PROBLEM.RESULT".
class Repeater {
 public:
  Repeater(const Spaces& spaces, const Trial& trial) : spaces_(spaces), trial_(trial) {}

  absl::StatusOr<TensorMap> Run(const Plugin& plugin, int64_t rounds) {
    NPUKIT_RETURN_IF_ERROR(Prepare(plugin));
    GrowthWatch watch(device_, rounds);
    std::array<int, kBufferSets> held = {};
    for (int64_t round = 0; round < rounds; ++round) {
      // For a while nothing changes, which a device must not come to rely on.
      const bool steady =
          round >= rounds / 2 && round < rounds / 2 + std::min(rounds / 4, kSteadyRounds);
      const int buffers = steady ? 0 : round % kBufferSets;
      const bool renews = !steady && round % kRewriteEvery < kBufferSets;
      if (renews)
        held[buffers] = (round / kRewriteEvery + buffers) % (kValueSets - (round < rounds / 4 * 3));
      NPUKIT_RETURN_IF_ERROR(Rewrite(buffers, held[buffers], renews));
      NPUKIT_RETURN_IF_ERROR(
          WithContext(Repeat(buffers, held[buffers]), absl::StrCat("execution ", round + 1)));
      NPUKIT_RETURN_IF_ERROR(watch.Note(round, "executions"));
    }
    TensorMap outputs;
    for (int set = 0; set < kValueSets; ++set) {
      for (size_t i = 0; i < results_.size(); ++i)
        outputs[absl::StrCat(set, "/", results_[i].name)] = first_[set][i];
    }
    return outputs;
  }

 private:
  struct Result {
    std::string name;
    ValueId value;
    std::string promise;
    std::array<Buffer, kBufferSets> buffers;
  };

  absl::Status Prepare(const Plugin& plugin) {
    for (int set = 0; set < kValueSets; ++set) {
      NPUKIT_ASSIGN_OR_RETURN(programs_[set], JoinProblems(ProblemsOf(spaces_, trial_, set)));
    }
    NPUKIT_ASSIGN_OR_RETURN(device_, OpenChips(plugin, graph_.chips));
    NPUKIT_ASSIGN_OR_RETURN(executable_, device_.Compile(graph_));
    const std::vector<ValueId> ids = graph_.Parameters();
    for (const ValueId id : ids) {
      const Node& node = graph_.nodes[id];
      const auto bytes = programs_[0].parameters.at(node.name).bytes();
      for (std::vector<Buffer>& set : parameters_) {
        NPUKIT_ASSIGN_OR_RETURN(
            set.emplace_back(),
            device_.CreateBuffer({std::ssize(bytes), node.is_sharded(),
                                  node.op == Op::kWeight ? bytes.data() : nullptr}));
      }
    }
    const auto add = [&](std::string name, ValueId id, const Buffer& a, const Buffer& b) {
      const OpSpace& space = spaces_[std::stoi(name)];
      results_.push_back({std::move(name), id, PromiseOf(space.op), {a, b}});
    };
    for (const Output& output : graph_.outputs) {
      NPUKIT_ASSIGN_OR_RETURN(outputs_.emplace_back(),
                              device_.CreateBuffer({.size = graph_.type(output.value).bytes()}));
      add(output.name, output.value, outputs_.back(), outputs_.back());
    }
    for (const Node& node : graph_.nodes) {
      if (!UpdatesState(node.op)) continue;
      const size_t i = std::ranges::find(ids, node.operands[0]) - ids.begin();
      add(absl::StrCat(std::stoi(graph_.nodes[ids[i]].name), ".", kFirstResult), ids[i],
          parameters_[0][i], parameters_[1][i]);
    }
    return absl::OkStatus();
  }

  // The states every time, so that each execution has something to write.
  absl::Status Rewrite(int buffers, int values, bool inputs_too) const {
    auto buffer = parameters_[buffers].begin();
    for (const Node& node : graph_.nodes) {
      if ((node.op == Op::kInput && inputs_too) || node.op == Op::kState) {
        NPUKIT_RETURN_IF_ERROR(
            buffer->Write(0, programs_[values].parameters.at(node.name).bytes()));
      }
      buffer += node.is_parameter();
    }
    return absl::OkStatus();
  }

  absl::Status Repeat(int buffers, int values) {
    NPUKIT_RETURN_IF_ERROR(executable_.Execute(parameters_[buffers], outputs_));
    std::vector<Tensor>& first = first_[values];
    for (size_t i = 0; i < results_.size(); ++i) {
      const Buffer& buffer = results_[i].buffers[buffers];
      if (i < first.size()) {
        NPUKIT_RETURN_IF_ERROR(ExpectValue(buffer, first[i], results_[i].promise));
      } else {
        NPUKIT_ASSIGN_OR_RETURN(first.emplace_back(),
                                buffer.ReadTensor(graph_.type(results_[i].value)));
      }
    }
    return absl::OkStatus();
  }

  const Spaces& spaces_;
  const Trial& trial_;
  std::array<FilledGraph, kValueSets> programs_;
  const Graph& graph_ = programs_[0].graph;
  Device device_;
  Executable executable_;
  std::array<std::vector<Buffer>, kBufferSets> parameters_;
  std::vector<Buffer> outputs_;
  std::vector<Result> results_;
  std::array<std::vector<Tensor>, kValueSets> first_;
};

absl::StatusOr<Judgement> JudgeFirstExecutions(const Spaces& spaces, const Plugin& reference,
                                               const Trial& trial, const TensorMap& outputs) {
  for (int set = 0; set < kValueSets; ++set) {
    const std::vector<OpProblem> problems = ProblemsOf(spaces, trial, set);
    for (size_t i = 0; i < problems.size(); ++i) {
      const std::string prefix = absl::StrCat(set, "/", i, ".");
      TensorMap own;
      for (const auto& [name, tensor] : outputs) {
        if (name.starts_with(prefix)) own[name.substr(prefix.size())] = tensor;
      }
      NPUKIT_ASSIGN_OR_RETURN(Judgement judgement,
                              JudgeOp(reference, problems[i], own, trial.rules));
      // The op's own cases are the ones to waive.
      if (!judgement.passed()) return Judgement{judgement.failure};
    }
  }
  return Judgement();
}

Case MakeExecutionsCase(const std::string& feature, const Spaces& spaces) {
  const int64_t rounds = feature.empty() ? kManyRounds : kFewerRounds;
  return {.name = absl::StrCat("soak/executions/", feature.empty() ? "required" : feature),
          .feature = feature,
          .run = [=](const Plugin& plugin,
                     const Trial& trial) { return Repeater(spaces, trial).Run(plugin, rounds); },
          .judge = [=](const Plugin& reference, const Trial& trial,
                       const TensorMap& outputs) -> absl::StatusOr<Judgement> {
            NPUKIT_ASSIGN_OR_RETURN(Judgement judgement,
                                    JudgeFirstExecutions(spaces, reference, trial, outputs));
            judgement.sizes = {{"executions", rounds}};
            return judgement;
          }};
}

// Each buffer keeps its own bytes while others come and go. The first few live throughout.
absl::Status SmallBuffers(const Plugin&, const ShiftProgram& program, const Trial& trial) {
  constexpr int64_t kLasting = 8;
  constexpr int64_t kAlive = 1100;
  Random random(trial.seed);
  const Bytes noise = Noise(random, 4096);
  const Bytes zeros(noise.size());
  std::vector<std::pair<Buffer, std::span<const std::byte>>> alive(kAlive);
  const auto check = [](const auto& entry) {
    return ExpectContents(entry.first, entry.second, "a buffer keeps its bytes");
  };
  GrowthWatch watch(program.device(), kManyRounds);
  for (int64_t round = 0; round < kManyRounds; ++round) {
    const int64_t slot = round < kAlive ? round : kLasting + random.Below(kAlive - kLasting);
    const auto replace = [&] {
      auto& [buffer, bytes] = alive[slot];
      if (round >= kAlive) NPUKIT_RETURN_IF_ERROR(check(alive[slot]));
      // A slot keeps its size, so that the memory in use is steady.
      bytes = std::span(noise).subspan(random.Below(2048), 1 + slot * 37 % 2048);
      buffer = {};
      NPUKIT_ASSIGN_OR_RETURN(buffer, program.device().CreateBuffer({.size = std::ssize(bytes)}));
      NPUKIT_RETURN_IF_ERROR(
          ExpectContents(buffer, std::span(zeros).first(bytes.size()), "a new buffer holds zeros"));
      NPUKIT_RETURN_IF_ERROR(buffer.Write(0, bytes));
      NPUKIT_ASSIGN_OR_RETURN(const Buffer constant,
                              program.device().CreateBuffer(
                                  {.size = std::ssize(bytes), .constant_data = bytes.data()}));
      NPUKIT_RETURN_IF_ERROR(ExpectContents(constant, bytes, "a constant buffer holds its data"));
      auto& [lasting, held] = alive[std::min(round, kLasting - 1)];
      held = std::span(noise).subspan(random.Below(2048), held.size());
      NPUKIT_RETURN_IF_ERROR(lasting.Write(0, held));
      return ExpectContents(lasting, held,
                            "a buffer that is written again and again holds the last");
    };
    NPUKIT_RETURN_IF_ERROR(WithContext(replace(), absl::StrCat("buffer ", round + 1)));
    NPUKIT_RETURN_IF_ERROR(watch.Note(round, "buffers"));
  }
  for (const auto& entry : alive) NPUKIT_RETURN_IF_ERROR(check(entry));
  return absl::OkStatus();
}

// Constant ones and others in turn, which together pass the memory of most devices.
absl::Status LargeBuffers(const Plugin&, const ShiftProgram& program, const Trial& trial) {
  constexpr int64_t kRounds = 600;
  int64_t size = std::min<int64_t>(32 << 20, trial.memory_bytes / 8);
  if (!trial.limits.Check({{"buffer_bytes", size}}).ok())
    size = trial.limits.values().at("buffer_bytes");
  Random random(trial.seed);
  Tensor data = UntouchedZeros({DType::kU8, {size}});
  GrowthWatch watch(program.device(), kRounds);
  const auto use = [&](bool constant) {
    // The same address holds other data each time.
    const Bytes tail = Noise(random, std::min<int64_t>(size, 16 << 10));
    const int64_t offset = size - std::ssize(tail);
    std::ranges::copy(tail, &data.mutable_bytes()[offset]);
    NPUKIT_ASSIGN_OR_RETURN(
        const Buffer buffer,
        program.device().CreateBuffer(
            {.size = size, .constant_data = constant ? data.bytes().data() : nullptr}));
    if (!constant) {
      NPUKIT_RETURN_IF_ERROR(
          ExpectContents(buffer, Bytes(tail.size()), "a new buffer holds zeros", offset));
      NPUKIT_RETURN_IF_ERROR(buffer.Write(offset, tail));
    }
    return ExpectContents(buffer, tail, "a buffer holds its own data", offset);
  };
  for (int64_t round = 0; round < kRounds; ++round) {
    NPUKIT_RETURN_IF_ERROR(WithContext(use(round % 8 > 5), absl::StrCat("buffer ", round + 1)));
    NPUKIT_RETURN_IF_ERROR(watch.Note(round, "buffers"));
  }
  return absl::OkStatus();
}

// A few hundred stay alive, while many more are loaded. Compiling can be slow, so as many more are
// compiled as there is time for.
absl::Status Executables(const Plugin&, const ShiftProgram& program, const Trial&) {
  constexpr int kCompiled = 300;
  const auto shift = [](int64_t i) { return static_cast<int>(i % kCompiled) - kCompiled / 2; };
  std::vector<Executable> compiled;
  std::vector<std::string> serialized;
  for (int i = 0; i < kCompiled; ++i) {
    NPUKIT_ASSIGN_OR_RETURN(
        compiled.emplace_back(),
        WithContext(program.Compile(shift(i)), absl::StrCat("executable ", i + 1)));
    NPUKIT_ASSIGN_OR_RETURN(serialized.emplace_back(), compiled.back().Serialize());
  }
  GrowthWatch watch(program.device(), kFewerRounds);
  const absl::Time deadline = absl::Now() + absl::Seconds(20);
  const auto load = [&](int64_t round) {
    NPUKIT_ASSIGN_OR_RETURN(const Executable loaded,
                            program.device().Load(serialized[round % kCompiled]));
    NPUKIT_RETURN_IF_ERROR(program.Check(loaded, shift(round)));
    if (absl::Now() < deadline) {
      NPUKIT_ASSIGN_OR_RETURN(compiled[round % kCompiled], program.Compile(shift(round)));
    }
    return program.Check(compiled[round * 7 % kCompiled], shift(round * 7));
  };
  for (int64_t round = 0; round < kFewerRounds; ++round) {
    NPUKIT_RETURN_IF_ERROR(WithContext(load(round), absl::StrCat("load ", round + 1)));
    NPUKIT_RETURN_IF_ERROR(watch.Note(round, "loads"));
  }
  return absl::OkStatus();
}

absl::Status Devices(const Plugin& plugin, const ShiftProgram& lasting, const Trial& trial) {
  constexpr int kRounds = 72;
  GrowthWatch watch(lasting.device(), kRounds);
  const auto use = [&](int shift) {
    NPUKIT_ASSIGN_OR_RETURN(Device device, OpenChips(plugin, 1));
    const ShiftProgram program(std::move(device), trial.precision);
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, program.Compile(shift));
    return program.Check(executable, shift);
  };
  for (int round = 0; round < kRounds; ++round) {
    NPUKIT_RETURN_IF_ERROR(WithContext(use(round), absl::StrCat("device ", round + 1)));
    NPUKIT_RETURN_IF_ERROR(watch.Note(round, "devices"));
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<Op> OpThatStoppedRepeating(std::string_view failure) {
  for (const OpDefinition& definition : AllOps()) {
    if (absl::StrContains(failure, PromiseOf(definition.op))) return definition.op;
  }
  return std::nullopt;
}

std::vector<Case> SoakCases() {
  std::map<std::string, Spaces> by_feature;
  for (const OpSpace& space : OpSpaces())
    by_feature[FeatureOf(space.RecipeAt(space.PointAt()))].push_back(space);
  std::vector<Case> cases;
  cases.reserve(by_feature.size());
  for (const auto& [feature, spaces] : by_feature)
    cases.push_back(MakeExecutionsCase(feature, spaces));
  for (const auto& entry : {std::pair{"buffers/small", &SmallBuffers},
                            {"buffers/large", &LargeBuffers},
                            {"executables", &Executables},
                            {"devices", &Devices}}) {
    cases.push_back({.name = absl::StrCat("soak/", entry.first),
                     .run = [soak = entry.second](const Plugin& plugin,
                                                  const Trial& trial) -> absl::StatusOr<TensorMap> {
                       NPUKIT_ASSIGN_OR_RETURN(Device device, OpenChips(plugin, 1));
                       NPUKIT_RETURN_IF_ERROR(
                           soak(plugin, {std::move(device), trial.precision}, trial));
                       return TensorMap();
                     }});
  }
  for (Case& each : cases) each.is_long = true;
  return cases;
}

}  // namespace npukit::conformance
