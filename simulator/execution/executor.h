#ifndef NPUKIT_SIMULATOR_EXECUTION_EXECUTOR_H_
#define NPUKIT_SIMULATOR_EXECUTION_EXECUTOR_H_

#include <cstdint>
#include <vector>

#include "sdk/device/numerics.h"
#include "simulator/execution/functions.h"
#include "simulator/execution/thread_pool.h"
#include "simulator/execution/weight_fetcher.h"
#include "simulator/execution/zeroed_memory.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/isa/sequencer.h"
#include "simulator/kernels/gemm.h"

namespace npukit::sim {

// Kernels of one program, in order.
struct ExecutionPlan {
  // Those that compute indices; all the others; or of those, the ones that group tokens by expert.
  enum class Part : uint8_t { kIndices, kValues, kGrouping };
  ExecutionPlan(const Program& program, Part part);

  struct Step {
    const Kernel* kernel;

    // What the next matrix product reads, which idle host threads fetch into their caches.
    Region next_weights;
  };

  std::vector<Step> steps;
  int chips;
};

// Computes values by running each core's commands in program order, within the tiles that the
// program declares. Cores run on different host threads, and no result depends on which.
class Executor {
 public:
  Executor(int threads, const Numerics& numerics);

  // Runs one kernel after another to its end on every core of every chip.
  void Run(const ExecutionPlan& plan, const AddressMap& memory);

  // Runs each kernel on the chip that `chip_of` names, or on all if that is negative.
  void RunOn(const ExecutionPlan& plan, const AddressMap& memory,
             absl::FunctionRef<int(const Kernel&)> chip_of);

  // As Run, while one of the threads first does `aside`.
  void RunBeside(const ExecutionPlan& plan, const AddressMap& memory,
                 absl::FunctionRef<void()> aside) {
    pool_.Overlap([&] { Run(plan, memory); }, aside);
  }

 private:
  // No tile outlives its kernel, so each host thread has one of these for all the cores it plays.
  struct alignas(64) Core {
    Sequencer sequencer;
    ZeroedMemory scratchpad;
    std::vector<MatrixView> slots;  // Where each slot's values are.
    const Kernel* last_kernel = nullptr;
  };

  void RunCore(const Kernel& kernel, const AddressMap& memory, int chips, int64_t index,
               int thread);

  const Numerics numerics_;
  const bool narrows_storage_;
  const bool narrows_products_;
  const Functions functions_;
  WeightFetcher fetcher_;
  ThreadPool pool_;
  std::vector<Core> cores_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_EXECUTOR_H_
