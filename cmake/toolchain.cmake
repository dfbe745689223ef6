# How everything is compiled and linked.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# -O3 costs build time and buys nothing here: the time goes to system calls.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# With sanitizers, -Og compiles as quickly as -O0, and the tests run much faster.
set(CMAKE_CXX_FLAGS_DEBUG "-Og -g1")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # When optimising, g++ 12 raises these inside std::string, std::optional and std::variant for correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  # g++ takes a source that is included in a folder's translation unit for a header, where this warning would be right.
  add_compile_options(-Wno-subobject-linkage)
endif()
if(GRINDER_SANITIZE)
  add_compile_options(-fsanitize=${GRINDER_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${GRINDER_SANITIZE})
  # The sanitizers' tables hold millions of pointers, which every start of a program would have to relocate and scan.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-pie> -ffunction-sections -fdata-sections)
  add_link_options($<$<LINK_LANGUAGE:CXX>:-no-pie> -Wl,--gc-sections)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base directory, another checkout of the same sources hits the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
if(HAVE_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(-Wl,--as-needed)
