#!/usr/bin/env bash
# Writes the archive that archive.bzl describes. Each line of MANIFEST is KIND SOURCE DESTINATION.
set -euo pipefail

manifest=$1 archive=$2 version=$3 patchelf=$4 sources=$5
prefix=$(dirname "$(dirname "$(realpath "$patchelf")")")
work=$(mktemp -d "$archive.XXXXXX")
trap 'rm -rf "$work"' EXIT
root=$work/$(basename "$archive" .tar.gz)

# Other projects' libraries have a folder to themselves, so that they shadow none of the system's.
bundled=$root/lib/npukit
mkdir -p "$bundled"

fail() {
  echo "pack.sh: $*" >&2
  exit 1
}

add_needs_of() {
  local name
  for name in $("$prefix/bin/x86_64-conda-linux-gnu-readelf" --dynamic "$1" |
    sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
    add_library "$name"
  done
}

# Libraries go in unchanged: they already look for each other in their own folder.
add_library() {
  local name=$1 file
  case $name in
    ld-linux-x86-64.so.2 | lib[cm].so.6 | libmvec.so.1 | libdl.so.2 | libpthread.so.0) return ;;
    libresolv.so.2 | librt.so.1 | libutil.so.1) return ;;
  esac
  [[ -e $bundled/$name ]] && return
  file=$(realpath -e "$prefix/lib/$name") || fail "$name is not in $prefix"
  if [[ ${file##*/} != "$name" ]]; then
    ln -s "${file##*/}" "$bundled/$name"
    add_library "${file##*/}"
    return
  fi
  ln "$file" "$bundled/$name" 2>/dev/null || cp "$file" "$bundled/$name"
  echo "\"lib/$name\"" >>"$work/owned"
  add_needs_of "$file"
}

add_binary() {
  install -D "$1" "$root/$2"
  # shellcheck disable=SC2016 # The loader expands it.
  "$patchelf" --force-rpath --set-rpath '$ORIGIN/../lib/npukit' "$root/$2"
  add_needs_of "$root/$2"
}

add_file() {
  local target=$root/${2%.in}
  install -D -m 644 "$1" "$target"
  if [[ $2 == *.in ]]; then sed -i "s/@VERSION@/$version/g" "$target"; fi
}

add_header() {
  local name=${1#"$sources/"} included
  [[ -e $root/$2/$name ]] && return
  add_file "$1" "$2/$name"
  for included in $(sed -n 's/^#include "\(.*\)".*/\1/p' "$1"); do
    if [[ -f $sources/$included ]]; then add_header "$sources/$included" "$2"; fi
  done
}

# Linkers read a text file in the place of a library. This one adds what the headers' inline code
# calls, and the C++ library that npukit was built with, which may be newer than the compiler's.
add_linker_script() {
  echo "INPUT(libnpukit.so.0 libstdc++.so.6 AS_NEEDED(libgcc_s.so.1" \
    "$(cd "$bundled" && echo libabsl_*)))" >"$root/lib/libnpukit.so"
}

field() { sed -n "s/^ *\"$2\": \"\(.*\)\",\?$/\1/p" "$1" | head -n 1; }

# A conda client keeps a package's licences where it unpacked it, and not in the environment.
licences_of() { echo "$(field "$1" extracted_package_dir)/info/licenses"; }

add_notices() {
  local notices=$root/share/licenses/npukit record name
  mkdir -p "$notices"
  printf '%s\n' "Other projects' code in this archive. Each has its licence in the folder of its name." \
    "The shared libraries in lib/npukit are unchanged conda-forge builds, and may be replaced." \
    "Each package's recipe, which names its source, is in the conda-forge package of this build." \
    "" >"$notices/NOTICES"
  # These two are headers alone, and are compiled in.
  printf '%s\n' '"include/CLI/CLI.hpp"' '"include/nlohmann/json.hpp"' >>"$work/owned"
  grep -lFf "$work/owned" "$prefix"/conda-meta/*.json | while read -r record; do
    name=$(field "$record" name)
    mkdir "$notices/$name"
    if [[ $(field "$record" license) == *GCC-exception* ]]; then
      # GCC's libraries come with the exception alone. binutils has the text that it amends.
      cp "$prefix/share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION" \
        "$(licences_of "$prefix"/conda-meta/binutils_impl_*.json)/COPYING3" "$notices/$name"
    else
      cp -rT "$(licences_of "$record")" "$notices/$name"
    fi || fail "the conda client's cache has lost the licence of $name; delete $prefix and build again"
    echo "$(basename "$record" .json): $(field "$record" license)" >>"$notices/NOTICES"
  done
}

while read -r kind source destination; do "add_$kind" "$source" "$destination"; done <"$manifest"
# MKL opens its kernels for the processor that it finds.
for kernels in "$prefix"/lib/libmkl_{,vml_}{def,mc3,avx2,avx512}.so.? "$prefix"/lib/libmkl_vml_cmpt.so.?; do
  add_library "${kernels##*/}"
done
add_notices
if (($# > 5)); then
  "${@:6}" "$root" "$archive" "$patchelf"
  exit
fi
cp -r "$prefix/include/absl" "$root/include/npukit"
add_linker_script

tar --create --directory="$work" --sort=name --mtime=2000-01-01 --owner=0 --group=0 --numeric-owner \
  --mode=u+w,go-w,a+rX "${root##*/}" | gzip -1 --no-name >"$archive"
