load("//models/families:family.bzl", "npukit_family")

npukit_family(
    name = "deepseek_v3",
    deps = [
        "//models/blocks:latent_attention",
        "//models/families:expert_fields",
        "//models/families/llama",
    ],
)
