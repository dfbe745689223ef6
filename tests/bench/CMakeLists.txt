file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(grinder-bench EXCLUDE_FROM_ALL)
grinder_compile_together(grinder-bench bench ${sources})
target_link_libraries(grinder-bench PRIVATE grinder_store grinder_wire grinder_verdict grinder_tools)
# The simulated agents share the cores with the coordinator that they measure, so they should take little.
if(NOT GRINDER_SANITIZE)
  target_link_libraries(grinder-bench PRIVATE ${MIMALLOC_LIBRARY})
endif()
