#include "simulator/isa/program.h"

namespace npukit::sim {

std::string_view NameOf(Queue queue) {
  static constexpr std::array<std::string_view, kQueues> kNames = {"prefetch", "load",   "store",
                                                                   "matrix",   "vector", "link"};
  return kNames[queue];
}

// An opcode that the switch lacks must not compile.
#pragma GCC diagnostic error "-Wswitch"

std::string_view NameOf(const Command& command) {
  switch (command.opcode) {
    case Opcode::kLoad:
      return "load";
    case Opcode::kStore:
      return "store";
    case Opcode::kStage:
      return "stage";
    case Opcode::kLinkLoad:
      return "link_load";
    case Opcode::kLinkReduce:
      return "link_reduce";
    case Opcode::kMatmul:
      return "matmul";
    case Opcode::kVector:
      break;
  }
  return command.routine->name;
}

}  // namespace npukit::sim
