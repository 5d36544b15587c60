/* A complete npukit device in plain C: every required op of docs/ops.md, in fp32, on the host.
 * It is meant to be read and copied, and makes no attempt at speed.
 *
 *   cc -O2 -shared -fPIC -I. conformance/example/example_device.c -lm -o libexample.so
 *   npukit certify --device ./libexample.so --precision fp32 -o out */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sdk/device/npukit_device.h"

#define MEMORY_BYTES ((uint64_t)1 << 34)
#define MAX_RANK 8
#define MAX_OPERANDS 64
#define MAX_ATTRIBUTES 3
#define FAIL(code, ...) (snprintf(error->message, sizeof(error->message), __VA_ARGS__), code)

/* ---- Programs ---- */

/* Holds no pointer, so a program is its own serialized form. */
typedef struct Step {
  int64_t op; /* An index into kOps. */
  int64_t rank, shape[MAX_RANK], count;
  int64_t num_operands, operands[MAX_OPERANDS];
  int64_t axis, start, before, transpose_b, activation, perm[MAX_RANK];
  float scale, shift, epsilon, softcap;
} Step;

/* The graph's nodes, then one step for each output. */
struct NpukitExecutable {
  uint64_t checksum; /* Of all that follows. */
  uint64_t num_nodes, num_parameters, num_outputs;
  Step steps[];
};

/* Both element types that this device takes, f32 and i32, have four bytes. */
typedef struct Value {
  const Step* step;
  union {
    float* f;
    int32_t* i; /* Also for moving floats, since it keeps their bits. */
  };
} Value;

/* ---- Kernels. `y` starts as zeros, and an absent operand has no elements. ---- */

static int64_t Dim(Value v, int64_t axis) {
  return v.step->shape[axis < 0 ? axis + v.step->rank : axis];
}

/* The distance between neighbours along `axis`. */
static int64_t Stride(Value v, int64_t axis) {
  int64_t stride = 1;
  while (++axis < v.step->rank) stride *= Dim(v, axis);
  return stride;
}

static float Dot(const float* a, const float* b, int64_t b_stride, int64_t n) {
  float sum = 0;
  for (int64_t k = 0; k < n; ++k) sum += a[k] * b[k * b_stride];
  return sum;
}

enum { NONE, RELU, GELU, GELU_TANH, QUICK_GELU, SILU, TANH, SIGMOID, NUM_ACTIVATIONS };
static const char* const kActivations[NUM_ACTIVATIONS] = {"none",       "relu", "gelu", "gelu_tanh",
                                                          "quick_gelu", "silu", "tanh", "sigmoid"};

static float Activate(Value y, float x) {
  switch (y.step->activation) {
    case RELU:
      return x < 0 ? 0 : x;
    case GELU:
      return x * (1 + erff(x * 0.70710678F)) / 2;
    case GELU_TANH:
      return x * (1 + tanhf(0.79788456F * (x + 0.044715F * x * x * x))) / 2;
    case QUICK_GELU:
      return x / (1 + expf(-1.702F * x));
    case SILU:
      return x / (1 + expf(-x));
    case TANH:
      return tanhf(x);
    case SIGMOID:
      return 1 / (1 + expf(-x));
    default:
      return x;
  }
}

static void Copy(Value y, const Value* in) { memcpy(y.i, in[0].i, y.step->count * 4); }

static void Transpose(Value y, const Value* in) {
  for (int64_t i = 0; i < y.step->count; ++i) {
    int64_t from = 0;
    for (int64_t axis = y.step->rank - 1, rest = i; axis >= 0; rest /= Dim(y, axis--)) {
      from += rest % Dim(y, axis) * Stride(in[0], y.step->perm[axis]);
    }
    y.i[i] = in[0].i[from];
  }
}

/* Copies `size` entries along the step's axis, from `from` in `x` to `to` in `y`. */
static void CopyAlongAxis(Value y, int64_t to, Value x, int64_t from, int64_t size) {
  const int64_t axis = y.step->axis, inner = Stride(y, axis);
  for (int64_t outer = 0; outer < y.step->count / inner / Dim(y, axis); ++outer) {
    memcpy(y.i + (outer * Dim(y, axis) + to) * inner, x.i + (outer * Dim(x, axis) + from) * inner,
           size * inner * 4);
  }
}

static void Slice(Value y, const Value* in) {
  CopyAlongAxis(y, 0, in[0], y.step->start, Dim(y, y.step->axis));
}

/* pad is concat of one operand that starts late. */
static void Concat(Value y, const Value* in) {
  for (int64_t n = 0, to = y.step->before; n < y.step->num_operands; ++n) {
    CopyAlongAxis(y, to, in[n], 0, Dim(in[n], y.step->axis));
    to += Dim(in[n], y.step->axis);
  }
}

static void Gather(Value y, const Value* in) {
  const int64_t width = Stride(in[0], 0);
  for (int64_t n = 0; n < in[1].step->count; ++n) {
    const int64_t row = in[1].i[n];
    if (row >= 0 && row < Dim(in[0], 0)) memcpy(y.i + n * width, in[0].i + row * width, width * 4);
  }
}

/* The element of `x` that broadcasts to element `i` of `y`. */
static float Broadcast(Value x, Value y, int64_t i) {
  if (x.step->count == y.step->count) return x.f[i];
  int64_t from = 0, stride = 1;
  for (int64_t axis = -1; axis >= -x.step->rank; i /= Dim(y, axis), stride *= Dim(x, axis--)) {
    from += i % Dim(x, axis) * stride;
  }
  return x.f[from];
}

#define ELEMENTWISE(name, expression)                                  \
  static void name(Value y, const Value* in) {                         \
    for (int64_t i = 0; i < y.step->count; ++i) y.f[i] = (expression); \
  }
ELEMENTWISE(Add, Broadcast(in[0], y, i) + Broadcast(in[1], y, i))
ELEMENTWISE(Sub, Broadcast(in[0], y, i) - Broadcast(in[1], y, i))
ELEMENTWISE(Mul, Broadcast(in[0], y, i) * Broadcast(in[1], y, i))
ELEMENTWISE(Div, Broadcast(in[0], y, i) / Broadcast(in[1], y, i))
ELEMENTWISE(Affine, in[0].f[i] * y.step->scale + y.step->shift)
ELEMENTWISE(Activation, Activate(y, in[0].f[i]))
ELEMENTWISE(Gated, Activate(y, in[0].f[i]) * in[1].f[i])

static void Mean(Value y, const Value* in) {
  const int64_t n = Dim(in[0], y.step->axis), inner = Stride(in[0], y.step->axis);
  for (int64_t i = 0; i < y.step->count; ++i) {
    for (int64_t k = 0; k < n; ++k) y.f[i] += in[0].f[(i / inner * n + k) * inner + i % inner];
    y.f[i] /= n;
  }
}

static void Softmax(Value y, const Value* in) {
  for (int64_t n = Dim(y, -1), row = 0; row < y.step->count; row += n) {
    float top = -INFINITY, sum = 0;
    for (int64_t i = row; i < row + n; ++i) top = fmaxf(top, in[0].f[i]);
    for (int64_t i = row; i < row + n; ++i) sum += y.f[i] = expf(in[0].f[i] - top);
    for (int64_t i = row; i < row + n; ++i) y.f[i] /= sum;
  }
}

static void RmsNorm(Value y, const Value* in) {
  for (int64_t n = Dim(y, -1), row = 0; row < y.step->count; row += n) {
    const float* x = in[0].f + row;
    const float root = sqrtf(Dot(x, x, 1, n) / n + y.step->epsilon);
    for (int64_t i = 0; i < n; ++i) y.f[row + i] = x[i] / root * in[1].f[i];
  }
}

static void LayerNorm(Value y, const Value* in) {
  const int64_t n = Dim(y, -1);
  for (int64_t row = 0; row < y.step->count; row += n) {
    float sum = 0;
    for (int64_t i = row; i < row + n; ++i) sum += in[0].f[i];
    for (int64_t i = row; i < row + n; ++i) y.f[i] = in[0].f[i] - sum / n;
  }
  RmsNorm(y, (Value[]){y, in[1]});
  for (int64_t i = 0; in[2].f && i < y.step->count; ++i) y.f[i] += in[2].f[i % n];
}

static void Linear(Value y, const Value* in) {
  const int64_t n = Dim(y, -1), k = Dim(in[0], -1);
  for (int64_t i = 0; i < y.step->count; ++i) {
    const float sum = Dot(in[0].f + i / n * k, in[1].f + i % n * k, 1, k);
    y.f[i] = Activate(y, sum + (in[2].f ? in[2].f[i % n] : 0)) + (in[3].f ? in[3].f[i] : 0);
  }
}

static void Matmul(Value y, const Value* in) {
  const int64_t m = Dim(y, -2), n = Dim(y, -1), k = Dim(in[0], -1);
  for (int64_t i = 0; i < y.step->count; ++i) {
    const float *a = in[0].f + i / n * k, *b = in[1].f + i / (m * n) * k * n;
    y.f[i] = y.step->transpose_b ? Dot(a, b + i % n * k, 1, k) : Dot(a, b + i % n, n, k);
  }
}

static void RopeTable(Value y, const Value* in) {
  const int64_t half = Dim(y, 3);
  for (int64_t token = 0; token < in[0].step->count; ++token) {
    const float* frequencies = in[1].f + token / Dim(y, 1) % Dim(in[1], 0) * half;
    for (int64_t f = 0; f < half; ++f) {
      const float angle = (float)in[0].i[token] * frequencies[f];
      y.f[2 * token * half + f] = y.step->scale * cosf(angle);
      y.f[(2 * token + 1) * half + f] = y.step->scale * sinf(angle);
    }
  }
}

static void Rope(Value y, const Value* in) {
  const int64_t half = Dim(in[1], 3);
  Copy(y, in);
  for (int64_t head = 0; head < y.step->count; head += Dim(y, 3)) {
    const float *x = in[0].f + head, *table = in[1].f + head / Stride(y, 1) * 2 * half;
    for (int64_t f = 0; f < half; ++f) {
      y.f[head + f] = x[f] * table[f] - x[f + half] * table[f + half];
      y.f[head + f + half] = x[f + half] * table[f] + x[f] * table[f + half];
    }
  }
}

/* Works in place: `y` is the pool. */
static void KvWrite(Value y, const Value* in) {
  const int64_t heads = Dim(y, 1), length = Dim(y, 2), depth = Dim(y, 3);
  for (int64_t n = 0; n < in[2].step->count * heads; ++n) {
    const int64_t slot = in[2].i[n / heads];
    if (slot < 0 || slot >= Dim(y, 0) * length) continue;
    memcpy(y.f + ((slot / length * heads + n % heads) * length + slot % length) * depth,
           in[1].f + n * depth, depth * 4);
  }
}

/* Where key `j` of row `b` starts for query head `h`, or -1 if its block is not in the pool. */
static int64_t KeyOffset(Value y, const Value* in, int64_t b, int64_t h, int64_t j) {
  const Value k = in[1], table = in[5];
  const int64_t heads = Dim(k, table.i ? 1 : 2), g = h / (Dim(y, 2) / heads);
  if (!table.i) return ((b * Dim(k, 1) + j) * heads + g) * Dim(k, 3);
  const int64_t block = table.i[b * Dim(table, 1) + j / Dim(k, 2) % Dim(table, 1)];
  if (block < 0 || block >= Dim(k, 0)) return -1;
  return ((block * heads + g) * Dim(k, 2) + j % Dim(k, 2)) * Dim(k, 3);
}

/* Both kinds of attention, with a running softmax that needs no scratch memory. */
static void Attention(Value y, const Value* in) {
  const int64_t queries = Dim(y, 1), heads = Dim(y, 2), depth = Dim(y, 3);
  const Value spans = in[3], bias = in[4];
  const int64_t limit = bias.f ? Dim(bias, 3) : in[5].i ? INT32_MAX : Dim(in[1], 1);
  const float cap = y.step->softcap;
  for (int64_t n = 0; n < y.step->count / depth; ++n) {
    const int64_t token = n / heads, b = token / queries, h = n % heads;
    const int64_t start = spans.i && spans.i[2 * token] > 0 ? spans.i[2 * token] : 0;
    const int64_t end = spans.i && spans.i[2 * token + 1] < limit ? spans.i[2 * token + 1] : limit;
    float *out = y.f + n * depth, top = -INFINITY, sum = 0;
    for (int64_t j = start, at; j < end && (at = KeyOffset(y, in, b, h, j)) >= 0; ++j) {
      float score = y.step->scale * Dot(in[0].f + n * depth, in[1].f + at, 1, depth);
      if (cap > 0) score = cap * tanhf(score / cap);
      if (bias.f) {
        score += bias.f[((b % Dim(bias, 0) * heads + h) * queries + token % queries) * limit + j];
      }
      const float new_top = fmaxf(top, score);
      const float decay = expf(top - new_top), weight = expf(score - new_top);
      for (int64_t d = 0; d < depth; ++d) out[d] = out[d] * decay + weight * in[2].f[at + d];
      sum = sum * decay + weight;
      top = new_top;
    }
    for (int64_t d = 0; sum != 0 && d < depth; ++d) out[d] /= sum;
  }
}

/* Parameters have no kernel. Each op lists the attributes that this device knows it to have. Some
 * change nothing here: `shape`, `size` and `after` follow from the result's shape, `sharded` means
 * nothing on one chip, and `partition` is a hint. */
static const struct {
  const char* name;
  void (*kernel)(Value y, const Value* in);
  const char* attributes[MAX_ATTRIBUTES];
} kOps[] = {{"input", NULL},
            {"weight", NULL, {"sharded"}},
            {"state", NULL, {"sharded"}},
            {"reshape", Copy, {"shape"}},
            {"transpose", Transpose, {"perm"}},
            {"slice", Slice, {"axis", "start", "size"}},
            {"concat", Concat, {"axis"}},
            {"pad", Concat, {"axis", "before", "after"}},
            {"gather", Gather},
            {"cast", Copy},
            {"add", Add},
            {"sub", Sub},
            {"mul", Mul},
            {"div", Div},
            {"affine", Affine, {"scale", "shift"}},
            {"activation", Activation, {"activation"}},
            {"gated", Gated, {"activation"}},
            {"mean", Mean, {"axis"}},
            {"softmax", Softmax},
            {"rms_norm", RmsNorm, {"epsilon"}},
            {"layer_norm", LayerNorm, {"epsilon"}},
            {"linear", Linear, {"activation"}},
            {"matmul", Matmul, {"transpose_b"}},
            {"rope_table", RopeTable, {"scale"}},
            {"rope", Rope},
            {"attention", Attention, {"scale", "softcap"}},
            {"kv_write", KvWrite},
            {"paged_attention", Attention, {"scale", "softcap", "partition"}}};
#define NUM_OPS ((int64_t)(sizeof(kOps) / sizeof(kOps[0])))

/* ---- Devices and buffers ---- */

/* A real device keeps its driver's handle here. */
struct NpukitDevice {
  int32_t chip_id;
};

struct NpukitBuffer {
  char* data;
  uint64_t size;
  int constant;
};

static NpukitStatus Open(const NpukitOpenArgs* args, NpukitDevice** device, NpukitError* error) {
  if (args->num_chips != 1) return FAIL(NPUKIT_UNSUPPORTED, "this device has one chip");
  if (args->num_options > 0) return FAIL(NPUKIT_UNSUPPORTED, "no option %s", args->option_keys[0]);
  NpukitDevice* opened = malloc(sizeof(*opened));
  if (!opened) return FAIL(NPUKIT_OUT_OF_MEMORY, "no memory for a device");
  opened->chip_id = args->chip_ids[0];
  *device = opened;
  return NPUKIT_OK;
}

static void Close(NpukitDevice* device) { free(device); }

static void Describe(NpukitDevice* device, NpukitDeviceInfo* info) {
  info->name = "example";
  info->vendor = "npukit";
  info->version = "1";
  info->fingerprint = "npukit-example-1";
  info->precisions = "fp32";
  info->features = "";
  info->memory_bytes = MEMORY_BYTES;
  if (info->struct_size > offsetof(NpukitDeviceInfo, op_set)) info->op_set = 1;
}

static NpukitStatus CreateBuffer(NpukitDevice* device, const NpukitBufferArgs* args,
                                 NpukitBuffer** buffer, NpukitError* error) {
  const int constant = args->constant_data != NULL;
  NpukitBuffer* created =
      args->size > MEMORY_BYTES ? NULL : calloc(1, sizeof(*created) + (constant ? 0 : args->size));
  if (!created) return FAIL(NPUKIT_OUT_OF_MEMORY, "no room for %zu bytes", (size_t)args->size);
  *created = (NpukitBuffer){constant ? (char*)args->constant_data : (char*)(created + 1),
                            args->size, constant};
  *buffer = created;
  return NPUKIT_OK;
}

static void DestroyBuffer(NpukitBuffer* buffer) { free(buffer); }

/* Written so that offset + size cannot wrap around. */
static int Holds(const NpukitBuffer* buffer, uint64_t offset, uint64_t size) {
  return offset <= buffer->size && size <= buffer->size - offset;
}

static NpukitStatus Write(NpukitBuffer* buffer, uint64_t offset, const void* data, uint64_t size,
                          NpukitError* error) {
  if (buffer->constant) return FAIL(NPUKIT_INVALID_ARGUMENT, "the buffer is constant");
  if (!Holds(buffer, offset, size)) return FAIL(NPUKIT_INVALID_ARGUMENT, "a write past the end");
  memcpy(buffer->data + offset, data, size);
  return NPUKIT_OK;
}

static NpukitStatus Read(NpukitBuffer* buffer, uint64_t offset, void* data, uint64_t size,
                         NpukitError* error) {
  if (!Holds(buffer, offset, size)) return FAIL(NPUKIT_INVALID_ARGUMENT, "a read past the end");
  memcpy(data, buffer->data + offset, size);
  return NPUKIT_OK;
}

static NpukitStatus CopyBuffer(NpukitBuffer* target, uint64_t target_offset, NpukitBuffer* source,
                               uint64_t source_offset, uint64_t size, NpukitError* error) {
  if (!Holds(source, source_offset, size)) {
    return FAIL(NPUKIT_INVALID_ARGUMENT, "a copy from past the end");
  }
  return Write(target, target_offset, source->data + source_offset, size, error);
}

/* ---- Executables ---- */

static size_t SizeOf(uint64_t steps) { return sizeof(NpukitExecutable) + steps * sizeof(Step); }

/* FNV-1a, over all but the checksum itself. */
static uint64_t Checksum(const void* program, size_t size) {
  uint64_t hash = 0xCBF29CE484222325;
  for (size_t i = sizeof(hash); i < size; ++i) {
    hash = (hash ^ ((const unsigned char*)program)[i]) * 0x100000001B3;
  }
  return hash;
}

static int KnowsAttribute(int64_t op, const char* key) {
  for (int i = 0; i < MAX_ATTRIBUTES && kOps[op].attributes[i]; ++i) {
    if (strcmp(kOps[op].attributes[i], key) == 0) return 1;
  }
  return 0;
}

static NpukitStatus Lower(const NpukitGraph* graph, const NpukitNode* node, Step* step,
                          NpukitError* error) {
  while (step->op < NUM_OPS && strcmp(kOps[step->op].name, node->op) != 0) ++step->op;
  if (step->op == NUM_OPS) return FAIL(NPUKIT_UNSUPPORTED, "no op %s", node->op);
  if (node->dtype != NPUKIT_F32 && node->dtype != NPUKIT_I32) {
    return FAIL(NPUKIT_UNSUPPORTED, "%s \"%s\" is neither f32 nor i32", node->op, node->name);
  }
  if (strcmp(node->op, "cast") == 0 && graph->nodes[node->operands[0]]->dtype != NPUKIT_F32) {
    return FAIL(NPUKIT_UNSUPPORTED, "no cast from i32, which is of the feature scalar_math");
  }
  if (node->num_operands > MAX_OPERANDS) {
    return FAIL(NPUKIT_UNSUPPORTED, "%s has more than %d operands", node->op, MAX_OPERANDS);
  }
  step->rank = node->rank;
  step->count = 1;
  for (size_t i = 0; i < node->rank; ++i) step->count *= step->shape[i] = node->shape[i];
  step->num_operands = node->num_operands;
  for (size_t i = 0; i < node->num_operands; ++i) step->operands[i] = node->operands[i];
  for (size_t i = 0; i < node->num_attributes; ++i) {
    const NpukitAttribute* attribute = node->attributes[i];
    const char* key = attribute->key;
    if (!KnowsAttribute(step->op, key)) {
      return FAIL(NPUKIT_UNSUPPORTED, "%s has no attribute %s", node->op, key);
    }
    if (strcmp(key, "axis") == 0) step->axis = attribute->int_value;
    if (strcmp(key, "start") == 0) step->start = attribute->int_value;
    if (strcmp(key, "before") == 0) step->before = attribute->int_value;
    if (strcmp(key, "transpose_b") == 0) step->transpose_b = attribute->int_value;
    if (strcmp(key, "scale") == 0) step->scale = attribute->float_value;
    if (strcmp(key, "shift") == 0) step->shift = attribute->float_value;
    if (strcmp(key, "epsilon") == 0) step->epsilon = attribute->float_value;
    if (strcmp(key, "softcap") == 0) step->softcap = attribute->float_value;
    for (size_t n = 0; strcmp(key, "perm") == 0 && n < attribute->num_ints; ++n) {
      step->perm[n] = attribute->ints[n];
    }
    if (strcmp(key, "activation") != 0) continue;
    while (strcmp(kActivations[step->activation], attribute->string_value) != 0) {
      if (++step->activation < NUM_ACTIVATIONS) continue;
      return FAIL(NPUKIT_UNSUPPORTED, "no activation %s", attribute->string_value);
    }
  }
  return NPUKIT_OK;
}

static NpukitStatus Compile(NpukitDevice* device, const NpukitGraph* graph,
                            NpukitExecutable** executable, NpukitError* error) {
  const size_t size = SizeOf(graph->num_nodes + graph->num_outputs);
  NpukitExecutable* program = calloc(1, size);
  if (!program) return FAIL(NPUKIT_OUT_OF_MEMORY, "no memory for graph %s", graph->name);
  program->num_nodes = graph->num_nodes;
  program->num_outputs = graph->num_outputs;
  for (size_t i = 0; i < graph->num_nodes; ++i) {
    const NpukitStatus status = Lower(graph, graph->nodes[i], &program->steps[i], error);
    if (status != NPUKIT_OK) {
      free(program);
      return status;
    }
    program->num_parameters += !kOps[program->steps[i].op].kernel;
  }
  for (size_t i = 0; i < graph->num_outputs; ++i) {
    program->steps[graph->num_nodes + i].operands[0] = graph->outputs[i];
  }
  program->checksum = Checksum(program, size);
  *executable = program;
  return NPUKIT_OK;
}

static NpukitStatus Serialize(NpukitExecutable* program, const NpukitSink* sink,
                              NpukitError* error) {
  sink->write(sink->context, program, SizeOf(program->num_nodes + program->num_outputs));
  return NPUKIT_OK;
}

static NpukitStatus Load(NpukitDevice* device, const void* data, size_t size,
                         NpukitExecutable** executable, NpukitError* error) {
  const uint64_t checksum = Checksum(data, size);
  if (size < SizeOf(0) || memcmp(data, &checksum, sizeof(checksum)) != 0) {
    return FAIL(NPUKIT_INVALID_ARGUMENT, "these bytes are not a program of this device");
  }
  NpukitExecutable* program = malloc(size);
  if (!program) return FAIL(NPUKIT_OUT_OF_MEMORY, "no memory for a program of %zu bytes", size);
  *executable = memcpy(program, data, size);
  return NPUKIT_OK;
}

static void DestroyExecutable(NpukitExecutable* program) { free(program); }

/* Gives every value its memory: a parameter's buffer, the pool that it updates, or new zeros. */
static NpukitStatus Bind(const NpukitExecutable* program, const NpukitExecuteArgs* args,
                         Value* values, NpukitError* error) {
  for (uint64_t i = 0, parameter = 0; i < program->num_nodes; ++i) {
    const Step* step = values[i].step = &program->steps[i];
    if (kOps[step->op].kernel) {
      values[i].f =
          kOps[step->op].kernel == KvWrite ? values[step->operands[0]].f : calloc(step->count, 4);
      if (!values[i].f) return FAIL(NPUKIT_OUT_OF_MEMORY, "no memory for a value");
    } else if (Holds(args->parameters[parameter], 0, step->count * 4)) {
      values[i].f = (float*)args->parameters[parameter++]->data;
    } else {
      return FAIL(NPUKIT_INVALID_ARGUMENT, "parameter %zu is too small", (size_t)parameter);
    }
  }
  for (size_t i = 0; i < args->num_outputs; ++i) {
    const Step* source = &program->steps[program->steps[program->num_nodes + i].operands[0]];
    if (Holds(args->outputs[i], 0, source->count * 4)) continue;
    return FAIL(NPUKIT_INVALID_ARGUMENT, "output %zu is too small", i);
  }
  return NPUKIT_OK;
}

static NpukitStatus Execute(NpukitExecutable* program, const NpukitExecuteArgs* args,
                            NpukitError* error) {
  if (args->num_parameters != program->num_parameters ||
      args->num_outputs != program->num_outputs) {
    return FAIL(NPUKIT_INVALID_ARGUMENT, "the graph takes %zu parameters and %zu outputs",
                (size_t)program->num_parameters, (size_t)program->num_outputs);
  }
  Value* values = calloc(program->num_nodes + 1, sizeof(Value));
  if (!values) return FAIL(NPUKIT_OUT_OF_MEMORY, "no memory to run the graph");
  const NpukitStatus status = Bind(program, args, values, error);
  for (uint64_t i = 0; status == NPUKIT_OK && i < program->num_nodes + args->num_outputs; ++i) {
    const Step* step = &program->steps[i];
    if (i >= program->num_nodes) {
      const Value source = values[step->operands[0]];
      memcpy(args->outputs[i - program->num_nodes]->data, source.f, source.step->count * 4);
      continue;
    }
    Value in[MAX_OPERANDS] = {0};
    for (int64_t n = 0; n < step->num_operands; ++n) {
      if (step->operands[n] >= 0) in[n] = values[step->operands[n]];
    }
    if (kOps[step->op].kernel) kOps[step->op].kernel(values[i], in);
  }
  for (const Value* value = values; value->step; ++value) {
    if (kOps[value->step->op].kernel && kOps[value->step->op].kernel != KvWrite) free(value->f);
  }
  free(values);
  return status;
}

const NpukitDeviceApi* npukit_get_device_api(void) {
  static const NpukitDeviceApi api = {.struct_size = sizeof(NpukitDeviceApi),
                                      .abi_major = NPUKIT_ABI_MAJOR,
                                      .abi_minor = NPUKIT_ABI_MINOR,
                                      .open = Open,
                                      .close = Close,
                                      .describe = Describe,
                                      .buffer_create = CreateBuffer,
                                      .buffer_destroy = DestroyBuffer,
                                      .buffer_write = Write,
                                      .buffer_read = Read,
                                      .buffer_copy = CopyBuffer,
                                      .compile = Compile,
                                      .serialize = Serialize,
                                      .load = Load,
                                      .executable_destroy = DestroyExecutable,
                                      .execute = Execute};
  return &api;
}
