// The elementwise routines, which other families of ops build on too. t0 to t4 are a command's
// tiles, and those in brackets may be absent.
#ifndef NPUKIT_SIMULATOR_CODEGEN_OPS_ELEMENTWISE_H_
#define NPUKIT_SIMULATOR_CODEGEN_OPS_ELEMENTWISE_H_

#include "simulator/isa/program.h"

namespace npukit::sim::routines {

extern const VectorRoutine kZero;      // t0 = 0
extern const VectorRoutine kAffine;    // t0 = t1 * scale + shift
extern const VectorRoutine kActivate;  // t0 = f(t1 [+ t2]) [* t3] [+ t4], where t2 is one row
extern const VectorRoutine kUnary;     // t0 = function(t1)
extern const VectorRoutine kAdd;       // t0 = t1 + t2, and likewise the rest
extern const VectorRoutine kSub;
extern const VectorRoutine kMul;
extern const VectorRoutine kDiv;
extern const VectorRoutine kMax;

}  // namespace npukit::sim::routines

#endif  // NPUKIT_SIMULATOR_CODEGEN_OPS_ELEMENTWISE_H_
