#include "conformance/cases/reuse_cases.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "conformance/cases/expectations.h"
#include "conformance/cases/op_recipe.h"
#include "conformance/cases/shift_program.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

// Every pairing of two inputs and two outputs follows every other, and no buffer comes or goes.
absl::Status Bindings(const ShiftProgram& program, const Trial&) {
  NPUKIT_ASSIGN_OR_RETURN(const Executable executable, program.Compile(3));
  std::vector<Buffer> buffers;
  for (const int first : {10, 20, 0, 0}) {
    NPUKIT_ASSIGN_OR_RETURN(buffers.emplace_back(), program.BufferOf(first));
  }
  for (const int pairing : {0, 0, 1, 0, 2, 0, 3, 1, 1, 2, 1, 3, 2, 2, 3, 3, 0}) {
    const int input = pairing / 2;
    const Buffer& output = buffers[2 + pairing % 2];
    const Buffer& other = buffers[3 - pairing % 2];
    for (const Buffer& each : {output, other})
      NPUKIT_RETURN_IF_ERROR(each.Write(0, program.Value(0).bytes()));
    NPUKIT_RETURN_IF_ERROR(executable.Execute({&buffers[input], 1}, {&output, 1}));
    NPUKIT_RETURN_IF_ERROR(ExpectValue(output, program.Value(13 + 10 * input),
                                       "an execution uses the buffers that it is given"));
    NPUKIT_RETURN_IF_ERROR(
        ExpectValue(other, program.Value(0), "an execution leaves an earlier one's output alone"));
  }
  return absl::OkStatus();
}

// Executables of one graph, compiled and loaded, each outlive the others.
absl::Status Twins(const ShiftProgram& program, const Trial&) {
  constexpr int kTwins = 4;
  for (int survivor = 0; survivor < kTwins; ++survivor) {
    std::vector<Executable> twins(kTwins);
    NPUKIT_ASSIGN_OR_RETURN(twins[0], program.Compile(5));
    NPUKIT_ASSIGN_OR_RETURN(twins[1], program.Compile(5));
    NPUKIT_ASSIGN_OR_RETURN(const std::string bytes, twins[0].Serialize());
    NPUKIT_ASSIGN_OR_RETURN(twins[2], program.device().Load(bytes));
    NPUKIT_ASSIGN_OR_RETURN(twins[3], program.device().Load(bytes));
    const Executable kept = twins[survivor];
    twins.clear();
    NPUKIT_RETURN_IF_ERROR(WithContext(program.Check(kept, 5), "after its twins were destroyed"));
  }
  return absl::OkStatus();
}

// A table of RoPE has the same bits whether its position was counted up to, as in a generation, or
// came out of the blue.
absl::Status Positions(const ShiftProgram& program, const Trial& trial) {
  constexpr int kLast = 2100;
  const OpRecipe recipe{Op::kRopeTable,
                        "counted",
                        {Indices({1, 1}, {kLast}), Weight({1, 8}, 0.01, 0.1).As(DType::kF32)},
                        {},
                        DType::kF32};
  const OpProblem problem = DrawProblem(recipe, trial);
  NPUKIT_ASSIGN_OR_RETURN(const Graph graph, GraphOf(problem));
  const TensorType& type = graph.type(graph.outputs[0].value);
  const Device& device = program.device();
  NPUKIT_ASSIGN_OR_RETURN(const Executable executable, device.Compile(graph));
  std::vector<Buffer> parameters(2);
  NPUKIT_ASSIGN_OR_RETURN(parameters[0], Upload(device, problem[0].bytes()));
  NPUKIT_ASSIGN_OR_RETURN(parameters[1],
                          device.CreateBuffer({.size = problem[1].type().bytes(),
                                               .constant_data = problem[1].bytes().data()}));
  NPUKIT_ASSIGN_OR_RETURN(const Buffer table, device.CreateBuffer({.size = type.bytes()}));
  NPUKIT_RETURN_IF_ERROR(executable.Execute(parameters, {&table, 1}));
  NPUKIT_ASSIGN_OR_RETURN(const Tensor first, table.ReadTensor(type));
  for (int32_t position = 0; position <= kLast; ++position) {
    NPUKIT_RETURN_IF_ERROR(parameters[0].Write(0, std::as_bytes(std::span(&position, 1))));
    NPUKIT_RETURN_IF_ERROR(executable.Execute(parameters, {&table, 1}));
  }
  return ExpectValue(table, first, "rope_table does not depend on the positions that came before");
}

}  // namespace

std::vector<Case> ReuseCases() {
  std::vector<Case> cases;
  for (const auto& entry :
       {std::pair{"bindings", &Bindings}, {"twins", &Twins}, {"positions", &Positions}}) {
    cases.push_back({.name = absl::StrCat("abi/reuse/", entry.first),
                     .run = [check = entry.second](const Plugin& plugin, const Trial& trial)
                         -> absl::StatusOr<TensorMap> {
                       NPUKIT_ASSIGN_OR_RETURN(Device device, OpenChips(plugin, 1));
                       NPUKIT_RETURN_IF_ERROR(check({std::move(device), trial.precision}, trial));
                       return TensorMap();
                     }});
  }
  return cases;
}

}  // namespace npukit::conformance
