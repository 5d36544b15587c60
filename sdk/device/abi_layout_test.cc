// Plug-ins are built apart from npukit, so within a major version no number here may change. The
// offsets follow from the System V rules for 64-bit hosts. A minor version adds lines.
#include <cstddef>
#include <initializer_list>

#include "gtest/gtest.h"
#include "sdk/device/npukit_device.h"

namespace {

void ExpectAt(const char* field, size_t offset, size_t size, size_t want_offset, size_t want_size) {
  EXPECT_EQ(offset, want_offset) << field;
  EXPECT_EQ(size, want_size) << field;
}

#define EXPECT_AT(type, field, offset, size)                                                     \
  ExpectAt(#field, offsetof(Npukit##type, field), sizeof(decltype(Npukit##type::field)), offset, \
           size)

TEST(AbiLayoutTest, Constants) {
  EXPECT_EQ(NPUKIT_ABI_MAJOR, 1);
  const auto count_from = [](int first, std::initializer_list<int> values) {
    for (const int value : values) EXPECT_EQ(value, first++);
  };
  count_from(0, {NPUKIT_OK, NPUKIT_INVALID_ARGUMENT, NPUKIT_UNSUPPORTED, NPUKIT_OUT_OF_MEMORY,
                 NPUKIT_INTERNAL, NPUKIT_DEVICE_LOST});
  count_from(1, {NPUKIT_F32, NPUKIT_BF16, NPUKIT_F16, NPUKIT_I32, NPUKIT_U8});
  count_from(11, {NPUKIT_F8_E4M3, NPUKIT_F8_E5M2, NPUKIT_F8_E8M0});
  count_from(0, {NPUKIT_ATTRIBUTE_INT, NPUKIT_ATTRIBUTE_FLOAT, NPUKIT_ATTRIBUTE_STRING,
                 NPUKIT_ATTRIBUTE_INTS});
}

TEST(AbiLayoutTest, Error) {
  EXPECT_AT(Error, struct_size, 0, 8);
  EXPECT_AT(Error, message, 8, 1024);
}

TEST(AbiLayoutTest, Sink) {
  EXPECT_AT(Sink, struct_size, 0, 8);
  EXPECT_AT(Sink, context, 8, 8);
  EXPECT_AT(Sink, write, 16, 8);
}

TEST(AbiLayoutTest, Attribute) {
  EXPECT_AT(Attribute, struct_size, 0, 8);
  EXPECT_AT(Attribute, key, 8, 8);
  EXPECT_AT(Attribute, kind, 16, 4);
  EXPECT_AT(Attribute, int_value, 24, 8);
  EXPECT_AT(Attribute, float_value, 32, 8);
  EXPECT_AT(Attribute, string_value, 40, 8);
  EXPECT_AT(Attribute, ints, 48, 8);
  EXPECT_AT(Attribute, num_ints, 56, 8);
}

TEST(AbiLayoutTest, Node) {
  EXPECT_AT(Node, struct_size, 0, 8);
  EXPECT_AT(Node, op, 8, 8);
  EXPECT_AT(Node, name, 16, 8);
  EXPECT_AT(Node, dtype, 24, 4);
  EXPECT_AT(Node, shape, 32, 8);
  EXPECT_AT(Node, rank, 40, 8);
  EXPECT_AT(Node, operands, 48, 8);
  EXPECT_AT(Node, num_operands, 56, 8);
  EXPECT_AT(Node, attributes, 64, 8);
  EXPECT_AT(Node, num_attributes, 72, 8);
}

TEST(AbiLayoutTest, Graph) {
  EXPECT_AT(Graph, struct_size, 0, 8);
  EXPECT_AT(Graph, name, 8, 8);
  EXPECT_AT(Graph, num_chips, 16, 4);
  EXPECT_AT(Graph, nodes, 24, 8);
  EXPECT_AT(Graph, num_nodes, 32, 8);
  EXPECT_AT(Graph, outputs, 40, 8);
  EXPECT_AT(Graph, output_names, 48, 8);
  EXPECT_AT(Graph, num_outputs, 56, 8);
  EXPECT_AT(Graph, op_set, 64, 4);
}

TEST(AbiLayoutTest, OpenArgs) {
  EXPECT_AT(OpenArgs, struct_size, 0, 8);
  EXPECT_AT(OpenArgs, chip_ids, 8, 8);
  EXPECT_AT(OpenArgs, num_chips, 16, 8);
  EXPECT_AT(OpenArgs, host_threads, 24, 4);
  EXPECT_AT(OpenArgs, option_keys, 32, 8);
  EXPECT_AT(OpenArgs, option_values, 40, 8);
  EXPECT_AT(OpenArgs, num_options, 48, 8);
}

TEST(AbiLayoutTest, DeviceInfo) {
  EXPECT_AT(DeviceInfo, struct_size, 0, 8);
  EXPECT_AT(DeviceInfo, name, 8, 8);
  EXPECT_AT(DeviceInfo, vendor, 16, 8);
  EXPECT_AT(DeviceInfo, version, 24, 8);
  EXPECT_AT(DeviceInfo, fingerprint, 32, 8);
  EXPECT_AT(DeviceInfo, precisions, 40, 8);
  EXPECT_AT(DeviceInfo, features, 48, 8);
  EXPECT_AT(DeviceInfo, memory_bytes, 56, 8);
  EXPECT_AT(DeviceInfo, op_set, 64, 4);
  EXPECT_AT(DeviceInfo, limits, 72, 8);
  EXPECT_AT(DeviceInfo, numerics, 80, 8);
  EXPECT_AT(DeviceInfo, driver_version, 88, 8);
  EXPECT_AT(DeviceInfo, firmware_version, 96, 8);
}

TEST(AbiLayoutTest, BufferArgs) {
  EXPECT_AT(BufferArgs, struct_size, 0, 8);
  EXPECT_AT(BufferArgs, size, 8, 8);
  EXPECT_AT(BufferArgs, sharded, 16, 4);
  EXPECT_AT(BufferArgs, constant_data, 24, 8);
}

TEST(AbiLayoutTest, ExecuteArgs) {
  EXPECT_AT(ExecuteArgs, struct_size, 0, 8);
  EXPECT_AT(ExecuteArgs, parameters, 8, 8);
  EXPECT_AT(ExecuteArgs, num_parameters, 16, 8);
  EXPECT_AT(ExecuteArgs, outputs, 24, 8);
  EXPECT_AT(ExecuteArgs, num_outputs, 32, 8);
}

TEST(AbiLayoutTest, CounterSink) {
  EXPECT_AT(CounterSink, struct_size, 0, 8);
  EXPECT_AT(CounterSink, context, 8, 8);
  EXPECT_AT(CounterSink, add, 16, 8);
}

TEST(AbiLayoutTest, DeviceApi) {
  EXPECT_AT(DeviceApi, struct_size, 0, 8);
  EXPECT_AT(DeviceApi, abi_major, 8, 4);
  EXPECT_AT(DeviceApi, abi_minor, 12, 4);
  EXPECT_AT(DeviceApi, open, 16, 8);
  EXPECT_AT(DeviceApi, close, 24, 8);
  EXPECT_AT(DeviceApi, describe, 32, 8);
  EXPECT_AT(DeviceApi, buffer_create, 40, 8);
  EXPECT_AT(DeviceApi, buffer_destroy, 48, 8);
  EXPECT_AT(DeviceApi, buffer_write, 56, 8);
  EXPECT_AT(DeviceApi, buffer_read, 64, 8);
  EXPECT_AT(DeviceApi, buffer_copy, 72, 8);
  EXPECT_AT(DeviceApi, compile, 80, 8);
  EXPECT_AT(DeviceApi, serialize, 88, 8);
  EXPECT_AT(DeviceApi, load, 96, 8);
  EXPECT_AT(DeviceApi, executable_destroy, 104, 8);
  EXPECT_AT(DeviceApi, execute, 112, 8);
  EXPECT_AT(DeviceApi, counters, 120, 8);
  EXPECT_AT(DeviceApi, disassemble, 128, 8);
  EXPECT_AT(DeviceApi, report, 136, 8);
  EXPECT_AT(DeviceApi, submit, 144, 8);
  EXPECT_AT(DeviceApi, event_done, 152, 8);
  EXPECT_AT(DeviceApi, event_wait, 160, 8);
  EXPECT_AT(DeviceApi, event_destroy, 168, 8);
  EXPECT_AT(DeviceApi, lose, 176, 8);
  EXPECT_AT(DeviceApi, memory_in_use, 184, 8);
}

}  // namespace
