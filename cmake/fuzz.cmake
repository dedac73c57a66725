# The build that scripts/fuzz uses: the code that reads users' files, with libFuzzer's coverage, AddressSanitizer and
# UndefinedBehaviorSanitizer. None of it needs LLVM.

set(sanitizers -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_compile_options(tilec_options INTERFACE ${sanitizers} -gline-tables-only -D_GLIBCXX_ASSERTIONS)
target_link_options(tilec_options INTERFACE ${sanitizers})

foreach(folder src/support src/ir src/stdlib src/frontend/syntax src/frontend tools/tilec/npy tests/fuzz)
  add_subdirectory(${folder})
endforeach()
