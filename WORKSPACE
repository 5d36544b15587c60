workspace(name = "npukit")

load("//conformance/stacks/onnxruntime:repository.bzl", "onnxruntime_repository")
load("//third_party:libfuzzer.bzl", "libfuzzer_repository")
load("//third_party:nanobind.bzl", "nanobind_repository")
load("//third_party:workspace.bzl", "npukit_repositories")

npukit_repositories()

libfuzzer_repository(name = "libfuzzer")

onnxruntime_repository(name = "onnxruntime")

nanobind_repository(
    name = "python311",
    version = "3.11",
)

nanobind_repository(
    name = "python312",
    defines = ["Py_LIMITED_API=0x030C0000"],
    version = "3.12",
)
