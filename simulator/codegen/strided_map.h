// Kernels whose result maps element by element onto strided views of their operands.
#ifndef NPUKIT_SIMULATOR_CODEGEN_STRIDED_MAP_H_
#define NPUKIT_SIMULATOR_CODEGEN_STRIDED_MAP_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "simulator/codegen/lowering.h"

namespace npukit::sim {

struct View {
  Region region;
  Shape strides;
  int64_t offset = 0;
};

// An operand, broadcast to the rank of the result.
View OperandView(const Lowering& op, int operand);

// The result from `start` along `axis` on.
View ResultView(const Lowering& op, int64_t axis = 0, int64_t start = 0);

// Writes views[0] from the other views, through `compute` if there is one. `inputs` says which of
// its tiles they are. Without inputs, `compute` fills tiles of the result's own type.
void Map(Lowering& op, Shape shape, std::vector<View> views, std::optional<Command> compute = {},
         const std::vector<int>& inputs = {1, 2, 3});

// Map over the result and all the operands.
void MapOperands(Lowering& op, const Command& compute, const std::vector<int>& inputs = {1, 2, 3});

// Copies the first operand to the result, and rounds it if their types differ.
void LowerCopy(Lowering& op);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_STRIDED_MAP_H_
