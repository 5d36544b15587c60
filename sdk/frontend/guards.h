// Outputs that tell the runtime when a run cannot have given PyTorch's result. Each is a number
// that is 0 if all is well. sdk/package/guard_names.h has their names.
#ifndef NPUKIT_SDK_FRONTEND_GUARDS_H_
#define NPUKIT_SDK_FRONTEND_GUARDS_H_

#include "sdk/frontend/aten_graph.h"
#include "sdk/frontend/translate.h"

namespace npukit::frontend {

// Adds the guards that a program needs: against arithmetic on integers too large for fp32, in which
// devices hold them, and against an index outside its axis, which PyTorch refuses. What is known at
// compile time to be small enough is not checked.
void AddGuards(const AtenGraph& program, Translation& translation);

}  // namespace npukit::frontend

#endif  // NPUKIT_SDK_FRONTEND_GUARDS_H_
