// The values that the DMA and matrix units of a core compute for one command. Those of the vector
// unit are its routines'.
#ifndef NPUKIT_SIMULATOR_EXECUTION_UNITS_H_
#define NPUKIT_SIMULATOR_EXECUTION_UNITS_H_

#include <cstdint>
#include <optional>
#include <span>

#include "sdk/device/numerics.h"
#include "simulator/execution/operation.h"
#include "simulator/execution/thread_pool.h"
#include "simulator/isa/address.h"
#include "simulator/isa/program.h"
#include "simulator/kernels/gemm.h"

namespace npukit::sim {

// Returns where the first tile's values now are. Nothing writes a loaded tile or its source while
// its kernel runs, so where the layout allows, a load returns its source instead of copying it.
MatrixView RunTransfer(const Operation& operation, const AddressMap& memory, int chip, int chips);

// Steps along the depth of one product run as one where their operands adjoin in memory, which the
// host then reads in whole rows. So a product may wait until Finish.
class MatrixUnit {
 public:
  // `narrowing` is null unless the spec's numerics narrow products.
  MatrixUnit(ThreadPool& pool, int thread, std::span<const std::byte> scratchpad,
             const Numerics* narrowing)
      : pool_(pool), thread_(thread), scratchpad_(scratchpad), narrowing_(narrowing) {}

  void Start(const Operation& operation);
  void Finish();

  // Whether the product that waits will write this tile.
  bool Writes(const MatrixView& tile) const { return waiting_ && waiting_->c.data == tile.data; }

 private:
  // Whether the tile lies in the scratchpad, and so is no view of memory that stays as it is.
  bool IsCopy(const MatrixView& tile) const;

  ThreadPool& pool_;
  int thread_;
  std::span<const std::byte> scratchpad_;
  const Numerics* narrowing_;
  std::optional<Gemm> waiting_;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_EXECUTION_UNITS_H_
