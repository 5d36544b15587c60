"""The rule behind //tools/install:archive and //tools/python:wheel. pack.sh does the work."""

# Debian's rules_cc predates the file that newer Bazel loads this from.
_CcInfo = CcInfo  # buildifier: disable=native-cc-info,name-conventions

def _archive(ctx):
    archive = ctx.actions.declare_file(ctx.attr.output)
    inputs = list(ctx.files.finisher)
    lines = []
    for kind, placed in [("binary", ctx.attr.binaries), ("file", ctx.attr.files)]:
        for target, folder in placed.items():
            for file in target.files.to_list():
                inputs.append(file)
                lines.append("%s %s %s/%s" % (kind, file.path, folder, file.basename))
    contexts = [library[_CcInfo].compilation_context for library in ctx.attr.public_libraries]
    for context in contexts:
        for header in context.direct_public_headers:
            lines.append("header %s include/npukit" % header.path)
    manifest = ctx.actions.declare_file(ctx.label.name + ".manifest")
    ctx.actions.write(manifest, "\n".join(lines) + "\n")

    ctx.actions.run(
        arguments = [
            manifest.path,
            archive.path,
            ctx.attr.version,
            ctx.file._patchelf.path,
            ctx.label.workspace_root or ".",
        ] + [file.path for file in ctx.files.finisher],
        executable = ctx.file._pack,
        # It reads the build environment, and its result is too large to be worth a cache's room.
        execution_requirements = {"local": "1", "no-cache": "1"},
        inputs = depset(
            inputs + [manifest, ctx.file._patchelf],
            transitive = [context.headers for context in contexts],
        ),
        mnemonic = "Pack",
        outputs = [archive],
        progress_message = "Packing %{output}",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([archive]))]

archive = rule(
    implementation = _archive,
    doc = "A relocatable .tar.gz, with every shared library that its binaries need but glibc.",
    attrs = {
        "binaries": attr.label_keyed_string_dict(doc = "The folder of each program and library."),
        "files": attr.label_keyed_string_dict(
            allow_files = True,
            doc = "The folder of each other file. NAME.in becomes NAME, with @VERSION@ filled in.",
        ),
        "finisher": attr.label_list(
            allow_files = True,
            doc = "A command that packs the folder in the place of tar, and without what C++ needs.",
        ),
        "output": attr.string(),
        "public_libraries": attr.label_list(
            doc = "Their headers are installed, with those that they include.",
            providers = [_CcInfo],
        ),
        "version": attr.string(),
        "_pack": attr.label(allow_single_file = True, default = "pack.sh"),
        "_patchelf": attr.label(allow_single_file = True, default = "@conda//:patchelf"),
    },
)
