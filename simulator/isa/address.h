// From a program's regions and accesses to the host memory that backs them.
#ifndef NPUKIT_SIMULATOR_ISA_ADDRESS_H_
#define NPUKIT_SIMULATOR_ISA_ADDRESS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "simulator/isa/program.h"

namespace npukit::sim {

struct Binding {
  std::byte* data = nullptr;

  // Zero where the chips hold equal copies, for which the host keeps one.
  int64_t chip_stride = 0;
};

inline int32_t ReadIndex(const std::byte* data, int64_t position) {
  int32_t value;
  std::memcpy(&value, data + position * sizeof(value), sizeof(value));
  return value;
}

struct AddressMap {
  std::vector<Binding> buffers;
  Binding arena;
  Binding shared;

  const Binding& BindingOf(const Region& region) const {
    if (region.space == Space::kBuffer) return buffers[region.buffer];
    return region.space == Space::kArena ? arena : shared;
  }

  std::byte* Resolve(const Region& region, int chip) const {
    const Binding& binding = BindingOf(region);
    return binding.data + chip * binding.chip_stride + region.offset;
  }

  // The element of the region at which a row of a tile starts, or -1 if the table rules it out.
  int64_t RowStart(const Access& access, const Arguments<int64_t>& arguments, int64_t row,
                   int chip) const {
    row += arguments.first_row;
    if (access.table.present()) {
      const int64_t entry = arguments.table_offset + row / access.run % access.wrap;
      row = ReadIndex(Resolve(access.table, chip), entry) * access.run + row % access.run;
      if (row < 0 || row >= access.row_limit) return -1;
    }
    if (row < access.block_rows) return arguments.offset + row * access.row_stride;
    return arguments.offset + row / access.block_rows * access.block_stride +
           row % access.block_rows * access.row_stride;
  }
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_ISA_ADDRESS_H_
