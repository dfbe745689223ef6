grinder_folder(link USES model)
grinder_folder(process USES base)

# A run's peak memory starts from that of the process that starts it, so the supervisor is a small program of its own,
# never built with sanitizers, which the agent carries within it.
set(base ${PROJECT_SOURCE_DIR}/schema/base)
file(GLOB supervisor CONFIGURE_DEPENDS supervisor/*.cpp)
add_executable(grinder-supervisor)
grinder_compile_together(grinder-supervisor supervisor ${supervisor} ${CMAKE_CURRENT_SOURCE_DIR}/process/process_tree.cpp
  ${base}/clock.cpp ${base}/files.cpp ${base}/remove_tree.cpp ${base}/text.cpp)
target_include_directories(grinder-supervisor PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(grinder-supervisor PRIVATE -fno-sanitize=all -O2 -ffunction-sections)
target_link_options(grinder-supervisor PRIVATE -fno-sanitize=all -s -Wl,--gc-sections)
target_link_libraries(grinder-supervisor PRIVATE Boost::headers fmt::fmt)
set_target_properties(grinder-supervisor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
grinder_embed(grinder_process supervisor_program $<TARGET_FILE:grinder-supervisor>)

grinder_folder(causes USES reports)
# Nothing refers to a runner by name. The linker keeps them all because a folder is one object file.
grinder_folder(test_runners USES causes)
grinder_folder(cases USES reports)
file(GLOB plugins CONFIGURE_DEPENDS cases/plugins/*.py cases/plugins/*.cjs)
grinder_embed(grinder_cases runner_plugins ${plugins})
grinder_folder(verdict USES test_runners cases)
grinder_folder(tools USES reports)
grinder_folder(workspace USES model wire archive process)
add_subdirectory(preload)
grinder_folder(chaos USES model process causes preload)
grinder_embed(grinder_chaos chaos_library $<TARGET_FILE:grinder-chaos>)
grinder_folder(runner USES link workspace verdict tools chaos)
grinder_folder(daemon USES runner config LINKS CLI11::CLI11)

add_executable(grinder-agent main.cpp)
target_link_libraries(grinder-agent PRIVATE grinder_daemon)
install(TARGETS grinder-agent COMPONENT agent)
if(GRINDER_STATIC_LIBRARIES)
  target_link_libraries(grinder-agent PRIVATE static_host_system)
endif()
