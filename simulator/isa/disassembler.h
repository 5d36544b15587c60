#ifndef NPUKIT_SIMULATOR_ISA_DISASSEMBLER_H_
#define NPUKIT_SIMULATOR_ISA_DISASSEMBLER_H_

#include <string>

#include "simulator/isa/program.h"

namespace npukit::sim {

// A listing for people. docs/simulator.md explains it.
std::string Disassemble(const Program& program);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_ISA_DISASSEMBLER_H_
