"""The arithmetic of real chips, as the simulator's numerics. docs/declarations.md has the sources."""

# For each chip, a profile in which its arithmetic departs from docs/ops.md, and its declaration.
CHIPS = {
    "neuron": {
        "precision": "fp32",
        "numerics": [
            "log_range=5.43e-20:1.84e19 sqrt_range=1.21e-35:3.32e35",
            "exp_error=0.0001 log_error=0.0001 sqrt_error=0.0001 sin_error=0.0001",
            "tanh_error=0.0001 sigmoid_error=0.0001 silu_error=0.0001",
            "gelu_error=0.0001 gelu_tanh_error=0.0001 quick_gelu_error=0.0001",
        ],
    },
    "nvidia_fp8_sums": {
        "precision": "fp16",
        "numerics": ["accumulator_bits=13 accumulate_every=16"],
    },
    "nvidia_tf32": {
        "precision": "fp32",
        "numerics": ["operand_bits=10 rounding=toward_zero"],
    },
    "rebellions": {
        "precision": "fp16",
        "numerics": ["f16_bits=9"],
    },
    "tpu": {
        "precision": "fp32",
        "numerics": [
            "operand_bits=7 subnormals=flush",
            "exp_error=0.000014 log_error=0.00049 tanh_error=0.00017 sigmoid_error=0.000029",
        ],
    },
    "wormhole": {
        "precision": "bf16",
        "numerics": [
            "subnormals=flush nan=none operand_bits=6 block_size=16",
            "accumulator_bits=7 accumulate_every=16 accumulator_rounding=nearest",
            "tanh_error=0.02 sigmoid_error=0.01 gelu_error=0.01 silu_error=0.01",
        ],
    },
    "xdna2": {
        "precision": "bf16",
        "numerics": ["operand_bits=6 block_size=8"],
    },
}
