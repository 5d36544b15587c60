# The layers, from the bottom up. A target lists in `visibility` the layers that may use it, and no
# target lists a layer beneath its own.

package_group(
    name = "sdk_users",
    includes = [
        ":conformance_users",
        ":models_users",
        ":simulator_users",
    ],
    packages = ["//sdk/..."],
)

package_group(
    name = "simulator_users",
    includes = [":tools"],
    packages = ["//simulator/..."],
)

package_group(
    name = "models_users",
    includes = [":conformance_users"],
    packages = ["//models/..."],
)

package_group(
    name = "conformance_users",
    includes = [":tools"],
    packages = ["//conformance/..."],
)

package_group(
    name = "tools",
    packages = ["//tools/..."],
)

exports_files(
    ["README.md"],
    visibility = ["//tools/install:__pkg__"],
)

filegroup(
    name = "docs",
    srcs = glob(["docs/*"]),
    visibility = ["//tools/install:__pkg__"],
)

# The program finds the reference device in ../lib, in Bazel's output as in the archive.
genrule(
    name = "reference_in_lib",
    srcs = ["//conformance/reference:libnpukit_reference.so"],
    outs = ["lib/libnpukit_reference.so"],
    cmd = "cp $< $@",
    visibility = ["//tools:__subpackages__"],
)
