find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp simulation/*.cpp)
add_executable(grinder-tests ${sources})
target_link_libraries(grinder-tests PRIVATE grinder_cli grinder_daemon
  GTest::gtest GTest::gmock rapidcheck)

# `./dev fuzz` builds these with clang. They are here so that they keep compiling, and so that the linter sees them.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(grinder-fuzzers OBJECT ${fuzzers})
target_link_libraries(grinder-fuzzers PRIVATE grinder_base)
