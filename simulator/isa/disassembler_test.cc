#include "simulator/isa/disassembler.h"

#include <string_view>
#include <type_traits>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace npukit::sim {
namespace {

void Nothing(const VectorRow& row) {}
constexpr VectorRoutine kRoutine("blend", Fixed<InstructionMix{.arithmetic = 1}>, Nothing);

static_assert(!std::is_constructible_v<VectorRoutine, std::string_view, decltype(Nothing)&> &&
                  !std::is_constructible_v<VectorRoutine, std::string_view, std::nullptr_t,
                                           decltype(Nothing)&>,
              "a routine must state its cost");

TEST(DisassemblerTest, ListsRingsWaitsAndCommands) {
  Kernel kernel{
      .label = "mask",
      .op = "select",
      .scratchpad_base = 64,
      .rings = {{.name = "x", .dtype = DType::kBF16, .rows = 2, .columns = 8}},
      .registers = {0, 0, 0, 2, 0},
      .code = {{ScalarOp::kMul, 4, kCoreRegister, 3}, {ScalarOp::kRotate}, {ScalarOp::kIssue}},
      .commands = {
          {.routine = &kRoutine, .tiles = {{{0}}}, .arguments = {.rows = 3, .columns = 4}}}};
  kernel.await[kLoad] = 3;
  EXPECT_EQ(Disassemble({.name = "g", .kernels = {kernel}}),
            R"(program "g": 1 chips, arena 0 B, shared memory 0 B

kernel 0: select "mask" on 1 cores from 0
  tile x0: 2 x bf16[2,8] at 64
  sync: load awaits kernel 2
    0  r4 = core * 2
    1  rotate x0
    2  vector: blend x0 [2 x r4]
)");
}

}  // namespace
}  // namespace npukit::sim
