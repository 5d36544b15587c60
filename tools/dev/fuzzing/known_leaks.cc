// What LeakSanitizer leaves out: a block that libtorch's OpenMP runtime allocates once and keeps.

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:___kmp_allocate_align\n"; }
