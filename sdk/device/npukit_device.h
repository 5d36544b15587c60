/* The npukit device ABI. Public API.
 *
 * A device is a shared library that exports npukit_get_device_api and needs nothing but this
 * header. It receives static graphs of the ops in docs/ops.md, and runs them over buffers that it
 * owns.
 *
 * Versions. Every struct starts with its size as its writer knew it. A minor version only appends
 * fields and functions, so a reader checks struct_size before it touches a later one. For the same
 * reason, lists of structs are lists of pointers.
 *
 * Op sets. docs/ops.md has versions of its own. A device says which is the newest that it knows,
 * and is never sent an op, an attribute or an element type of a later one.
 *
 * Lifetimes. What a caller passes is valid for that call only, unless a comment says otherwise. The
 * caller destroys every buffer, executable and event before it closes their device.
 *
 * Threads. Calls on different devices may overlap. Calls on one device, its buffers and its
 * executables do not overlap, but may come from any thread. Every call but `submit` is complete
 * when it returns.
 *
 * Failure. A function that fails writes a message to `error`, leaves its outputs unset and leaves
 * the device usable, unless it says that the device is lost. It never aborts, and no exception or
 * longjmp crosses the boundary. */
#ifndef NPUKIT_SDK_DEVICE_NPUKIT_DEVICE_H_
#define NPUKIT_SDK_DEVICE_NPUKIT_DEVICE_H_

/* NOLINTBEGIN: this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NPUKIT_ABI_MAJOR 1
#define NPUKIT_ABI_MINOR 1

typedef int32_t NpukitStatus;
enum {
  NPUKIT_OK = 0,
  NPUKIT_INVALID_ARGUMENT = 1,
  NPUKIT_UNSUPPORTED = 2, /* An op, a type or an option that the device lacks. Name it. */
  NPUKIT_OUT_OF_MEMORY = 3,
  NPUKIT_INTERNAL = 4,

  /* From ABI 1.1. The device was reset or removed. Every later call on it, or on what it made, that
   * returns a status returns this one. Destroying and closing still work, and so may a new open. */
  NPUKIT_DEVICE_LOST = 5
};

typedef struct NpukitError {
  size_t struct_size;
  char message[1024]; /* NUL-terminated. */
} NpukitError;

/* Receives a result of any length, in one or more pieces. */
typedef struct NpukitSink {
  size_t struct_size;
  void* context;
  void (*write)(void* context, const void* data, size_t size);
} NpukitSink;

/* ---- Graphs ---- */

/* Elements are little-endian, and tensors are dense and row-major. */
enum { NPUKIT_F32 = 1, NPUKIT_BF16 = 2, NPUKIT_F16 = 3, NPUKIT_I32 = 4, NPUKIT_U8 = 5 };

/* From op set 2. */
enum { NPUKIT_F8_E4M3 = 11, NPUKIT_F8_E5M2 = 12, NPUKIT_F8_E8M0 = 13 };

enum {
  NPUKIT_ATTRIBUTE_INT = 0,
  NPUKIT_ATTRIBUTE_FLOAT = 1,
  NPUKIT_ATTRIBUTE_STRING = 2,
  NPUKIT_ATTRIBUTE_INTS = 3
};

typedef struct NpukitAttribute {
  size_t struct_size;
  const char* key;
  int32_t kind; /* Says which of the values below is set. */
  int64_t int_value;
  double float_value;
  const char* string_value;
  const int64_t* ints;
  size_t num_ints;
} NpukitAttribute;

/* A node defines one value, which later nodes refer to by the node's index. An op with several
 * results is followed by a "result" node for each but the first.
 *
 * A node lists every operand and attribute that its op has in the graph's op set. A device refuses
 * an attribute that it does not know, since the attribute may change the result. */
typedef struct NpukitNode {
  size_t struct_size;
  const char* op;
  const char* name; /* A parameter's name, or a label for reports. */
  int32_t dtype;
  const int64_t* shape;
  size_t rank;
  const int32_t* operands; /* -1 for an optional operand that is absent. */
  size_t num_operands;
  const NpukitAttribute* const* attributes;
  size_t num_attributes;
} NpukitNode;

typedef struct NpukitGraph {
  size_t struct_size;
  const char* name;
  int32_t num_chips;
  const NpukitNode* const* nodes; /* In an order in which they can run. */
  size_t num_nodes;
  const int32_t* outputs;
  const char* const* output_names;
  size_t num_outputs;

  int32_t op_set; /* From ABI 1.1; before that, 1. */
} NpukitGraph;

/* ---- Devices ---- */

typedef struct NpukitDevice NpukitDevice;
typedef struct NpukitBuffer NpukitBuffer;
typedef struct NpukitExecutable NpukitExecutable;
typedef struct NpukitEvent NpukitEvent;

typedef struct NpukitOpenArgs {
  size_t struct_size;

  /* The chips that act as this device. Its graphs have exactly this many. */
  const int32_t* chip_ids;
  size_t num_chips;

  int32_t host_threads; /* A hint; 0 means all cores. Results must not depend on it. */

  /* Settings of the device's own. One that it does not know is NPUKIT_UNSUPPORTED. */
  const char* const* option_keys;
  const char* const* option_values;
  size_t num_options;
} NpukitOpenArgs;

/* The strings live as long as the device. Lists are words with one space between them. */
typedef struct NpukitDeviceInfo {
  size_t struct_size;
  const char* name;
  const char* vendor;
  const char* version;

  /* Devices with equal fingerprints can load each other's serialized executables. */
  const char* fingerprint;

  const char* precisions; /* Of: fp32 bf16 fp16. */
  const char* features;   /* Such as: w4a16 lora. docs/ops.md and the vendor guide have them. */
  uint64_t memory_bytes;  /* Of one chip. */

  /* The rest is from ABI 1.1. Write a field only if struct_size reaches it; any may be left out. */

  /* The newest op set that the device knows; it takes the older ones too. 0 means 1. */
  int32_t op_set;

  /* Lists of KEY=VALUE, which docs/declarations.md defines. Past a limit, a device refuses with
   * NPUKIT_UNSUPPORTED and names the key. Without numerics, it is held to docs/ops.md. */
  const char* limits;   /* Such as: head_size=256 buffer_bytes=4294967295 */
  const char* numerics; /* Such as: operand_bits=7 subnormals=flush */

  const char* driver_version;
  const char* firmware_version;
} NpukitDeviceInfo;

typedef struct NpukitBufferArgs {
  size_t struct_size;
  uint64_t size;

  /* If set, chip i holds the i-th of num_chips equal parts. Otherwise every chip holds it all. */
  int32_t sharded;

  /* NULL for a buffer that starts as zeros. Otherwise its contents, which are never written and
   * stay valid until the buffer is destroyed, so the device may use them in place. */
  const void* constant_data;
} NpukitBufferArgs;

typedef struct NpukitExecuteArgs {
  size_t struct_size;

  /* One for each input, weight and state node, in node order. */
  NpukitBuffer* const* parameters;
  size_t num_parameters;

  /* One for each output; none of them is also a parameter. A buffer may be larger than its value,
   * which then lies at its start, and the rest is left untouched. */
  NpukitBuffer* const* outputs;
  size_t num_outputs;
} NpukitExecuteArgs;

/* Receives totals since the device was opened. A device reports those that it has:
 *   cycles, seconds                        time on the device, transfers included
 *   matrix_flops, peak_matrix_flops        work done, and what the same time could have held
 *   dram_bytes, peak_dram_bytes            likewise */
typedef struct NpukitCounterSink {
  size_t struct_size;
  void* context;
  void (*add)(void* context, const char* name, double value);
} NpukitCounterSink;

typedef struct NpukitDeviceApi {
  size_t struct_size;
  uint32_t abi_major;
  uint32_t abi_minor;

  NpukitStatus (*open)(const NpukitOpenArgs* args, NpukitDevice** device, NpukitError* error);
  void (*close)(NpukitDevice* device);
  void (*describe)(NpukitDevice* device, NpukitDeviceInfo* info);

  NpukitStatus (*buffer_create)(NpukitDevice* device, const NpukitBufferArgs* args,
                                NpukitBuffer** buffer, NpukitError* error);
  void (*buffer_destroy)(NpukitBuffer* buffer);

  /* A range past the end of a buffer, or a write to a constant one, is NPUKIT_INVALID_ARGUMENT.
   * The ranges of a copy do not overlap. */
  NpukitStatus (*buffer_write)(NpukitBuffer* buffer, uint64_t offset, const void* data,
                               uint64_t size, NpukitError* error);
  NpukitStatus (*buffer_read)(NpukitBuffer* buffer, uint64_t offset, void* data, uint64_t size,
                              NpukitError* error);
  NpukitStatus (*buffer_copy)(NpukitBuffer* target, uint64_t target_offset, NpukitBuffer* source,
                              uint64_t source_offset, uint64_t size, NpukitError* error);

  NpukitStatus (*compile)(NpukitDevice* device, const NpukitGraph* graph,
                          NpukitExecutable** executable, NpukitError* error);
  NpukitStatus (*serialize)(NpukitExecutable* executable, const NpukitSink* sink,
                            NpukitError* error);

  /* Bytes that this device cannot have serialized are NPUKIT_INVALID_ARGUMENT. */
  NpukitStatus (*load)(NpukitDevice* device, const void* data, size_t size,
                       NpukitExecutable** executable, NpukitError* error);
  void (*executable_destroy)(NpukitExecutable* executable);

  /* A wrong number of buffers, or one that is too small, is NPUKIT_INVALID_ARGUMENT. */
  NpukitStatus (*execute)(NpukitExecutable* executable, const NpukitExecuteArgs* args,
                          NpukitError* error);

  /* The rest may be NULL. */

  void (*counters)(NpukitDevice* device, const NpukitCounterSink* sink);

  /* The compiled program, as text for people. */
  NpukitStatus (*disassemble)(NpukitExecutable* executable, const NpukitSink* sink,
                              NpukitError* error);

  /* A document about the work done so far, such as a profile or a trace. Kinds are the device's. */
  NpukitStatus (*report)(NpukitDevice* device, const char* kind, const NpukitSink* sink,
                         NpukitError* error);

  /* The rest is from ABI 1.1. Each part is NULL unless the device declares its feature. */

  /* The feature `events`. `submit` is `execute`, but may return before the work is done. A device
   * keeps its calls in order: a later one, be it a write, a read or the destruction of a buffer,
   * acts as if the work were done. Wrong arguments fail at once, and other failures in
   * `event_wait`. `event_done` never blocks, and gives 1 in the end without any other call. */
  NpukitStatus (*submit)(NpukitExecutable* executable, const NpukitExecuteArgs* args,
                         NpukitEvent** event, NpukitError* error);
  int32_t (*event_done)(NpukitEvent* event);
  NpukitStatus (*event_wait)(NpukitEvent* event, NpukitError* error);
  void (*event_destroy)(NpukitEvent* event); /* The work is not cancelled. */

  /* The feature `device_loss`. Loses this device as a reset would, so that recovery can be tested.
   * Other devices that are open may be lost with it. */
  void (*lose)(NpukitDevice* device);

  /* The feature `memory_in_use`. The bytes that this device holds on its fullest chip, for buffers,
   * executables and workspace. Memory that is kept only to be handed out again does not count. */
  uint64_t (*memory_in_use)(NpukitDevice* device);
} NpukitDeviceApi;

/* The table lives as long as the library is loaded. */
__attribute__((visibility("default"))) const NpukitDeviceApi* npukit_get_device_api(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif /* NPUKIT_SDK_DEVICE_NPUKIT_DEVICE_H_ */
