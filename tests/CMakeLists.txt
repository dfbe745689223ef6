find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

add_executable(grinder-tests EXCLUDE_FROM_ALL)
foreach(folder unit simulation)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  grinder_compile_together(grinder-tests ${folder} ${sources})
endforeach()
target_link_libraries(grinder-tests PRIVATE grinder_cli grinder_daemon GTest::gtest GTest::gmock rapidcheck)

# A program of its own, so that the optimised build need not compile the other tests.
add_executable(grinder-error-rates EXCLUDE_FROM_ALL)
file(GLOB sources CONFIGURE_DEPENDS error_rates/*.cpp)
grinder_compile_together(grinder-error-rates error_rates ${sources})
target_link_libraries(grinder-error-rates PRIVATE grinder_hunting grinder_triage grinder_search GTest::gtest_main)

# `./dev fuzz` builds these with clang. They are here so that they keep compiling, and so that the linter sees them.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(grinder-fuzzers OBJECT EXCLUDE_FROM_ALL ${fuzzers})
target_link_libraries(grinder-fuzzers PRIVATE grinder_base)
